"""The checksums in a variants/ID.yaml, by which it refuses other data, scripts and templates."""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from orchestrator.files import digest, short_hash
from orchestrator.plan.step import Step
from orchestrator.plan.toolkits import BUILT_IN, Toolkits
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.workdir import Workdir

MOST_FILES = 20  # listed for one step; the rest share a checksum, to keep the recipe short
Checksums = dict[str, dict[str, str]]


def checksums(workdir: Workdir, steps: Iterable[Step], folders: list[Path]) -> Checksums:
    """The digests of the user's templates, and of each step's files. A download has one once it is done."""
    paths = (path for files in Toolkits(folders).files.values() for path in files.values())
    own = sorted((p for p in paths if not p.is_relative_to(BUILT_IN)), key=lambda path: path.parts[-2:])
    found = {"templates": {"/".join(path.parts[-3:]): digest(path) for path in own}}
    for step in steps:
        directory = workdir.root / step.dir
        if not step.traits.online:
            found[step.name] = step.files
        elif (mark := Mark.read(directory)) and not mark.changed_link(directory, workdir.digest):
            found[step.name] = {name: stamped[-1] for name, stamped in mark.linked.items()}
    return {name: shortened(files) for name, files in found.items()}


def shortened(files: dict[str, str]) -> dict[str, str]:
    listed, rest = dict(list(files.items())[:MOST_FILES]), list(files)[MOST_FILES:]
    return listed | ({f"{rest[0]} or a later file": short_hash(*(files[f] for f in rest))} if rest else {})


def mismatches(recorded: Checksums, found: Checksums) -> list[str]:
    """Say which files are not the recorded ones. They are paired by order, since they may have moved."""
    problems = []
    for name in (name for name in recorded if name in found):
        old, new = recorded[name], found[name]
        if name == "templates":  # further ones may be for another experiment
            new = {file: new.get(file, "") for file in old}
        for was, now in zip_longest(old, new):
            if not new.get(now):
                problems.append(f"{was} is missing")
            elif old.get(was) != new[now]:
                problems.append(f"{now} has other contents" if was else f"{now} is new")
    return list(dict.fromkeys(problems))
