"""The folder of an exported model."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.files import read_json, write_json, write_text
from orchestrator.messages import UserError, note, suggest
from orchestrator.plan.plan import Export, Plan
from orchestrator.plan.toolkits import PLUMBING, Toolkits
from orchestrator.run.store.status import standing, survey
from orchestrator.run.store.workdir import Workdir

FORMAT = 1
INDEX = "orch-model.json"
SCRIPTS = "scripts"


@dataclass(frozen=True)
class Exported:
    """What a folder's index says."""

    format: int
    model: str
    recipe: str
    profile: str
    options: list[str]
    sources: list[str]
    targets: list[str]
    toolkits: list[str]
    threads: int
    revisions: dict[str, int]  # of the plumbing that its scripts call, as it was in the evaluation
    sizes: dict[str, int]  # of the copied files, to tell a folder that was only partly transferred
    variant: str | None = None  # the first release did not record it
    pivots: list[str] = field(default_factory=list)  # of a chain
    tuned: dict[str, int] = field(default_factory=dict)  # for a route, the N of its script translate.N.sh

    @staticmethod
    def read(folder: Path) -> Exported:
        try:
            index = read_json(folder / INDEX)
        except FileNotFoundError, ValueError:
            raise UserError(
                f"{folder} is no exported model: it has no readable {INDEX}. "
                "Make one with `orch export DIR MODEL -o FOLDER`."
            ) from None
        if index["format"] > FORMAT:
            raise UserError(f"{folder} has format {index['format']}, which needs a newer orch than this one.")
        exported = Exported(**index)
        for name, size in exported.sizes.items():
            if not (path := folder / name).is_file() or path.stat().st_size != size:
                raise UserError(f"{path} is missing or is not as it was exported. Copy the folder again.")
        scripts = (path.read_text("utf-8") for path in folder.glob(f"{SCRIPTS}/*.sh"))
        check_revisions(str(folder), scripts, exported.revisions)
        return exported


def check_revisions(name: str, scripts: Iterable[str], revisions: dict[str, int]) -> None:
    """Refuse scripts that call an `orch corpus` operation which does something else than it did for them."""
    current = Toolkits()[PLUMBING].description.revisions
    for operation in sorted(set(re.findall(r"orch corpus ([\w-]+)", "\n".join(scripts)))):
        if (then := revisions.get(operation, 1)) != (now := current.get(operation, 1)):
            older = "Use the orch that made it, or run the recipe with this one and export again."
            raise UserError(
                f"{name} was made with revision {then} of `orch corpus {operation}`, and this orch has "
                f"revision {now}, which would change its translations. "
                + (older if then < now else "It needs a newer orch.")
            )


def export(workdir: Workdir, model: str, folder: Path, variant: str | None = None) -> Exported:
    """Copy a model of a variant, by default the latest, into a folder that appears only when it is whole."""
    from orchestrator.results.reading import changed_inputs  # slow to import, and of no use to `translate`

    plan = workdir.plan(variant)
    wanted = finished(workdir, plan, model)
    check_revisions(model, wanted.scripts.values(), plan.revisions)
    if os.path.lexists(folder) and (folder.is_symlink() or folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is there already, and an export overwrites nothing. Choose another -o.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".orch-export-", dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        for name, origin in (wanted.copies | {toolkit: toolkit for toolkit in wanted.toolkits}).items():
            copy(workdir.root / origin, draft / name, wanted.left_out.get(name, []))
        copied = sorted(path for path in draft.rglob("*") if path.is_file())
        for name, script in wanted.scripts.items():
            text = f"#!/usr/bin/env bash\nset -euo pipefail\n{script}\n"
            write_text(draft / SCRIPTS / name, text)
        exported = Exported(
            format=FORMAT,
            model=model,
            recipe=plan.name,
            profile=plan.profile,
            options=plan.options,
            sources=wanted.sources,
            targets=wanted.targets,
            toolkits=wanted.toolkits,
            threads=wanted.threads,
            revisions=plan.revisions,
            sizes={str(path.relative_to(draft)): path.stat().st_size for path in copied},
            variant=plan.variant,
            pivots=wanted.pivots,
            tuned={route: read_json(workdir.root / f)["number"] for route, f in wanted.choices.items()},
        )
        write_json(draft / INDEX, vars(exported))
        draft.rename(folder)
    for warning in changed_inputs(workdir, plan, plan.with_needs(wanted.steps)):
        note(warning)
    if languages := ", ".join(wanted.own_tokenizers):
        note(f"the tokenizer for {languages} is your own command. What it calls is not in the folder.")
    return exported


def finished(workdir: Workdir, plan: Plan, model: str) -> Export:
    """What to export, once all of it is sure to be done and intact."""
    if plan.sweep:
        raise UserError(f"this is a sweep. Choose with --variant: {', '.join(plan.sweep['commands'])}.")
    if model not in plan.exports and model in plan.others:
        raise UserError(f"'{model}' cannot be exported, since it is not made of trained models alone.")
    if model not in plan.exports:
        variants = [name for name in plan.exports if name.startswith(f"{model}.")]
        hint = suggest("", variants) if variants else suggest(model, plan.exports)
        raise UserError(f"there is no model '{model}' in {workdir.root}. {hint}")
    statuses = standing(workdir, plan, survey(workdir, plan))
    for directory in plan.exports[model].steps:
        if (status := statuses[directory]).state != "done":
            why = f" ({status.why})" if status.why else ""
            raise UserError(
                f"{model} is not finished: the step {plan.steps[directory].name} is {status.state}{why}. "
                f"Run the recipe again, with `--only {model}` for this model alone."
            )
    return plan.exports[model]


def copy(origin: Path, place: Path, left_out: list[str]) -> None:
    """Copy a file or a folder. Links are followed, since what they point to may not last."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if origin.is_dir():
        shutil.copytree(origin, place, ignore=shutil.ignore_patterns("__pycache__", *left_out))
    else:
        shutil.copy(origin, place)
