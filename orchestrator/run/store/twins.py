"""Finds a step's twins: other steps that ran the same commands on inputs with the same contents.

A step's directory is named after the steps that it reads, so mending a test set gives every training a new
one. The training then takes over the outputs of its twin, unless its data really has changed.
The current directory is the work directory.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from orchestrator.files import remove, short_hash, write_text
from orchestrator.locks import LOCK, locked
from orchestrator.messages import UserError
from orchestrator.plan.plan import SCRATCH
from orchestrator.plan.step import Step
from orchestrator.run.store import marks
from orchestrator.run.store.failures import FAILED, JOB
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.workdir import ATTIC

OWN_FILES = {"run.sh", marks.STEP_FILE, LOCK, "log", JOB}  # in a step's directory, and kept across attempts
REGISTER = "twins.jsonl"  # in a work directory: a line for each step that has begun, with its keys


def key_by_results(step: Step, inputs: Mapping[str, str]) -> str:
    """Hash a step's form with the whole result of each step that it needs. Any mark has those results."""
    return short_hash(step.form, *(inputs[need[-12:]] for need in step.needs))


def key_by_files(step: Step, needs: Mapping[str, Mark]) -> str:
    """Hash a step's form with only the files that it reads."""
    parts = [path.split("/", 2) for path in step.reads]
    contents = [needs[f"{top}/{name}"].content(*rest) for top, name, *rest in parts]
    # A step that is needed, though none of its files is named, may be read in any way.
    named = {f"{top}/{name}" for top, name, *_ in parts}
    return short_hash(step.form, *contents, *(needs[need].result for need in needs if need not in named))


def register(root: Path, step: Step, keys: list[str], inputs: Mapping[str, str]) -> None:
    """Record that a step has these keys for as long as it is made from these inputs."""
    line = json.dumps({"keys": keys, "dir": step.dir, "inputs": inputs})
    with locked(root / REGISTER) as file:
        os.write(file, f"\n{line}".encode())


def find(keys: list[str]) -> Iterator[tuple[Path, dict[str, str]]]:
    """List the steps that were registered under one of these keys, with their inputs then, newest first."""
    for line in reversed(Path(REGISTER).read_text("utf-8").splitlines()):
        # Most lines are not worth parsing, and one with another end was cut short by a kill.
        if any(key in line for key in keys) and line.endswith("}}"):
            entry = json.loads(line)
            if set(keys) & set(entry["keys"]):
                yield Path(entry["dir"]), entry["inputs"]


def claim(step: Step, keys: list[str], inputs: dict[str, str]) -> Step | None:
    """Register a step as begun. For a training with no checkpoints, return instead a twin that has begun.

    The lock makes sure that, of two twins which start at once, one sees the other.
    """
    began = Path(step.dir, marks.BEGAN_WITH)
    with locked(Path("locks", "twins")):
        register(Path(), step, keys, inputs)
        for directory, its_inputs in find(keys) if step.traits.trains and not began.exists() else ():
            with suppress(UserError):  # what it reads is gone
                if marks.can_resume(directory, its_inputs):
                    needs = marks.marks_of_needs(twin := marks.read_step(directory))
                    if [mark.result for mark in needs.values()] == list(its_inputs.values()):
                        return twin
        write_text(began, repr(inputs))
    return None


def take_over(step: Step, keys: list[str]) -> Mark | None:
    """Link to the outputs of a finished twin whose files are intact, and return its mark."""
    for directory, inputs in find(keys):
        for place in [directory, *Path(ATTIC).glob(f"{directory.name}.*")]:
            mark = Mark.read(place)
            if not mark or mark.inputs != inputs or mark.damage(place):
                continue
            names = {p.name for p in place.iterdir()} - {*OWN_FILES, SCRATCH, marks.DONE, marks.SPARE, FAILED}
            for name in names:
                share(place / name, Path(step.dir, name))
            # Our own links are checked, since the twin's files may be replaced at any time.
            with suppress(UserError):  # it lacks an output
                digests = marks.seal(Path(step.dir), step.makes)
                if step.traits.opaque or marks.result_of(digests) == mark.result:
                    return replace(mark, digests=digests, linked={}, taken_from=str(place))
            for name in names:
                remove(Path(step.dir, name))
    return None


def share(origin: Path, place: Path) -> None:
    """Give a file or folder a second name, which takes no room and outlives the first."""
    if origin.is_dir():
        place.mkdir()
        for path in origin.iterdir():
            share(path, place / path.name)
        return
    try:
        place.hardlink_to(origin.resolve())
    except OSError:  # some clusters' file systems have no hard links
        shutil.copy(origin, place)
