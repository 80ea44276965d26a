"""Finds a step's twins: other steps that ran the same commands on inputs with the same contents.

A step's directory is named after the steps that it reads, so mending a test set gives every training a new
one. The training then takes over the outputs of its twin, unless its data really has changed.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from orchestrator.files import short_hash
from orchestrator.locks import locked
from orchestrator.plan.step import Step
from orchestrator.run.store.marks import Mark

REGISTER = "twins.jsonl"  # in a work directory: a line for each step that has begun, with its keys


def key_by_results(step: Step, inputs: Mapping[str, str]) -> str:
    """Hash a step's form with the whole result of each step that it needs. Any mark has those results."""
    return short_hash(step.form, *(inputs[need[-12:]] for need in step.needs))


def key_by_files(step: Step, marks: Mapping[str, Mark]) -> str:
    """Hash a step's form with only the files that it reads."""
    parts = [path.split("/", 2) for path in step.reads]
    contents = [marks[f"{top}/{name}"].content(*rest) for top, name, *rest in parts]
    # A step that is needed, though none of its files is named, may be read in any way.
    named = {f"{top}/{name}" for top, name, *_ in parts}
    return short_hash(step.form, *contents, *(marks[need].result for need in step.needs if need not in named))


def register(root: Path, step: Step, keys: list[str], inputs: Mapping[str, str]) -> None:
    """Record that a step has these keys for as long as it is made from these inputs."""
    line = json.dumps({"keys": keys, "dir": step.dir, "inputs": inputs})
    with locked(root / REGISTER) as file:
        os.write(file, f"\n{line}".encode())


def find(root: Path, keys: list[str]) -> Iterator[tuple[Path, dict[str, str]]]:
    """Each step that was registered under one of these keys, with its inputs then. The newest is first."""
    lines = (root / REGISTER).read_text("utf-8").splitlines() if (root / REGISTER).exists() else []
    for line in reversed(lines):
        # Most lines are not worth parsing, and one with another end was cut short by a kill.
        if any(key in line for key in keys) and line.endswith("}}"):
            entry = json.loads(line)
            if set(keys) & set(entry["keys"]):
                yield root / entry["dir"], entry["inputs"]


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
