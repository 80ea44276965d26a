"""Opens work directories of format 1, whose steps had no form and could not be taken over."""

import ast
import re
from pathlib import Path
from typing import Any

from orchestrator.files import read_json, write_json
from orchestrator.plan.plan import Plan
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
        steps[own] = Step(**saved, form=form, reads=reads)
    return manifest | {"steps": [vars(step) for step in steps.values()]}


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
