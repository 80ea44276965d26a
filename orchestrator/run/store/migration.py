"""Opens work directories of format 1, whose manifests left much to be read from names and commands."""

import ast
import re
from pathlib import Path
from typing import Any

from orchestrator.files import read_json, write_json
from orchestrator.plan.plan import STANDARD_METRICS, Plan, with_needs
from orchestrator.plan.step import Step, form_of
from orchestrator.plan.toolkits import identity_of, parts_of
from orchestrator.run.environments.environment import DESCRIPTION
from orchestrator.run.store import twins
from orchestrator.run.store.marks import BEGAN_WITH, STEP_FILE, Mark

PATH = re.compile(r"(?<![\w/.-])steps/[\w.-]+\.[0-9a-f]{12}(?:/[\w.-]+)*")


def upgraded(root: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    """A manifest of format 1 in today's form. Nothing is written, so the directory may be read-only."""
    folders = {folder for saved in manifest["steps"] for folder in saved["toolkits"]}
    identities = {folder: identity(root / folder) for folder in folders}
    steps: dict[str, Step] = {}
    for saved in manifest["steps"]:
        own, body = saved["dir"], saved["body"]
        needs = [steps[need] for need in saved["needs"]]
        form = form_of(body, own, needs, {folder: identities[folder] for folder in saved["toolkits"]}, {})
        reads = [path for path in dict.fromkeys(PATH.findall(body)) if not path.startswith(own)]
        steps[own] = Step(**saved, form=form, reads=reads, counted=[])
    scripts = manifest.pop("scripts")
    return manifest | {
        "steps": [vars(step) for step in steps.values()],
        "models": [upgraded_model(model) for model in manifest["models"]],
        "scores": [upgraded_score(score, steps) for score in manifest["scores"]],
        "exports": {name: upgraded_export(export, scripts) for name, export in manifest["exports"].items()},
        "others": {},
        "round_trips": [],
        "metrics": [vars(metric) for metric in STANDARD_METRICS.values()],
    }


def step_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def upgraded_model(model: dict[str, Any]) -> dict[str, Any]:
    data = [[corpus, corpus.split(".")[0], way] for corpus, way in (p.rsplit(".", 1) for p in model["data"])]
    return model | {"family": model["model"].split(".")[0], "data": data}


def upgraded_score(score: dict[str, Any], steps: dict[str, Step]) -> dict[str, Any]:
    """A score's checks are those that ran along with it, and the count of its lines in the training text."""
    used, text = with_needs(steps, [score["step"]]), step_of(score["reference"])
    checks = [step for step in steps.values() if step.traits.checks]
    counts = [step.dir for step in checks if step.name.startswith("overlap.") and step.needs[0] == text]
    return score | {
        "variation": "".join(score["system"].partition(".")[1:]),
        "given": None,
        "texts": [text],
        "checks": [*(step.dir for step in checks if used.issuperset(step.needs)), *counts],
        "overlaps": {"training": counts[0]} if counts else {},
        "statistics": {},
        "measured_by": {},
    }


def upgraded_export(export: dict[str, Any], scripts: dict[str, str]) -> dict[str, Any]:
    return export | {
        "pivots": [],
        "steps": list(dict.fromkeys(map(step_of, export["copies"].values()))),
        "scripts": {file: scripts[name] for file, name in export["scripts"].items()},
    }


def identity(folder: Path) -> str:
    """The identity of a toolkit, from its copy in a work directory."""
    if not (folder / DESCRIPTION).exists():
        return folder.name
    saved = read_json(folder / DESCRIPTION)
    helpers = {p.name: p for p in folder.glob("[!.]*") if p.is_file() and p.name != DESCRIPTION}
    parts = parts_of(saved["pins"], saved["description"]["environment"], helpers)
    return identity_of(saved["name"], parts.values())


def adopt(root: Path, plan: Plan) -> None:
    """Describe and register a plan's steps, so that they can be run by hand, resumed and taken over."""
    for step in plan.steps.values():
        directory = root / step.dir
        if directory.is_dir() and not (directory / STEP_FILE).exists():
            mark, began = Mark.read(directory), directory / BEGAN_WITH
            inputs = mark.inputs if mark else ast.literal_eval(began.read_text()) if began.exists() else None
            if inputs:
                twins.register(root, step, [twins.key_by_results(step, inputs)], inputs)
            write_json(directory / STEP_FILE, vars(step))
