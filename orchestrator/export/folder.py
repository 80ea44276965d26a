"""The folder of an exported model."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.files import read_json, write_json, write_text
from orchestrator.messages import UserError, note, suggest
from orchestrator.plan.plan import Export, Plan, needs_of
from orchestrator.run.status import standing, survey
from orchestrator.run.workdir import Workdir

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

    @staticmethod
    def read(folder: Path) -> "Exported":
        try:
            index = read_json(folder / INDEX)
        except (FileNotFoundError, ValueError):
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
        return exported


def export(workdir: Workdir, model: str, folder: Path, variant: str | None = None) -> Exported:
    """Copy a model of a variant, by default the latest, into a folder that appears only when it is whole."""
    plan = workdir.plan(variant)
    wanted = finished(workdir, plan, model)
    if os.path.lexists(folder) and (folder.is_symlink() or folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is there already, and an export overwrites nothing. Choose another -o.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".orch-export-", dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        for name, origin in (wanted.copies | {toolkit: toolkit for toolkit in wanted.toolkits}).items():
            copy(workdir.root / origin, draft / name)
        copied = sorted(path for path in draft.rglob("*") if path.is_file())
        for name, script in wanted.scripts.items():
            text = f"#!/usr/bin/env bash\nset -euo pipefail\n{plan.scripts[script]}\n"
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
        )
        write_json(draft / INDEX, vars(exported))
        draft.rename(folder)
    if languages := ", ".join(wanted.own_tokenizers):
        note(f"the tokenizer for {languages} is your own command. What it calls is not in the folder.")
    return exported


def finished(workdir: Workdir, plan: Plan, model: str) -> Export:
    """What to export, once all of it is sure to be done and intact."""
    if model not in plan.exports:
        variants = [name for name in plan.exports if name.startswith(f"{model}.")]
        hint = suggest("", variants) if variants else suggest(model, plan.exports)
        raise UserError(f"there is no model '{model}' in {workdir.root}. {hint}")
    statuses = standing(workdir, plan, survey(workdir, plan))
    for directory in needs_of(" ".join(plan.exports[model].copies.values()), ""):
        if (status := statuses[directory]).state != "done":
            why = f" ({status.why})" if status.why else ""
            raise UserError(
                f"{model} is not finished: the step {plan.steps[directory].name} is {status.state}{why}. "
                f"Run the recipe again, with `--only {model}` for this model alone."
            )
    return plan.exports[model]


def copy(origin: Path, place: Path) -> None:
    """Links are followed, since what they point to may not last."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if origin.is_dir():
        shutil.copytree(origin, place, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(origin, place)
