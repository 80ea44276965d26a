"""The mark that says a step is done, and whether it still holds."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.files import digest, read_json, short_hash, write_json
from orchestrator.messages import UserError
from orchestrator.plan.step import Step

STEP_FILE = "step.json"  # the step as it was planned
BEGAN_WITH = "work/inputs"  # what the checkpoints in a step's scratch folder were made from
DONE = "done.json"
REPORT = "report.json"
SPARE = "done.spare"  # a mark kept from Snakemake, which trusts and deletes its outputs by rules of its own


@dataclass(frozen=True)
class Mark:
    result: str  # a digest of the outputs, so a step that is made again the same disturbs nothing after it
    inputs: dict[str, str]  # the result of each step that it used, by that step's hash
    outputs: dict[str, int]  # the size of each file
    versions: dict[str, list[str]]
    host: str
    started: float
    finished: float
    notes: list[str]
    linked: dict[str, list[str]] = field(default_factory=dict)  # the stamp and digest of files kept elsewhere
    digests: dict[str, str] = field(default_factory=dict)  # of each file; marks of format 1 have none
    taken_from: str | None = None  # the step whose outputs this one took over
    cpu_seconds: float | None = None  # of the last attempt, like the times
    gpus: int = 0
    resumed_at: int = 0  # the updates that a training had when its last attempt began

    @staticmethod
    def read(directory: Path) -> Mark | None:
        """Read a step's mark, or its spare copy if the mark was hidden from Snakemake or deleted by it."""
        for name in (DONE, SPARE):
            with suppress(FileNotFoundError, ValueError):
                return Mark(**read_json(directory / name))
        return None

    def write(self, path: Path) -> None:
        write_json(path, vars(self))
        flush(path)

    def content(self, name: str = "") -> str:
        """Hash the content of one of the step's files or folders. Reports inside a folder do not count."""
        inside = (n for n in self.digests if n.startswith(f"{name}/".lstrip("/")) and Path(n).name != REPORT)
        found = [self.digests[name]] if name in self.digests else [f"{n} {self.digests[n]}" for n in inside]
        return short_hash(*found or [self.result])

    def damage(self, directory: Path, digest: Callable[[Path], str] = digest) -> str | None:
        """Say why the step's files are no longer as this mark records them, if they are not."""
        return self.lost_output(directory) or self.changed_link(directory, digest)

    def lost_output(self, directory: Path) -> str | None:
        for name, size in self.outputs.items():
            try:
                found = (directory / name).stat().st_size
            except FileNotFoundError, NotADirectoryError:
                return f"its output {name} is missing"
            if found != size and name not in self.linked:
                return f"its output {name} has {found:,} bytes, not {size:,}"
        return None

    def changed_link(self, directory: Path, digest: Callable[[Path], str]) -> str | None:
        for name, (was, content) in self.linked.items():
            if (path := directory / name).exists() and stamp(path) != was and digest(path) != content:
                return f"{path.resolve()} has changed"
        return None


def read_step(directory: Path) -> Step:
    return Step(**read_json(directory / STEP_FILE))


def marks_of_needs(step: Step) -> dict[str, Mark]:
    """Read the mark of each step that this one needs. All must be done and intact."""
    marks = {}
    for need in step.needs:
        mark = Mark.read(Path(need))
        if problem := "it is not done" if mark is None else mark.damage(Path(need)):
            raise UserError(f"{step.dir} needs {need}, but {problem}.")
        assert mark
        marks[need] = mark
    return marks


def can_resume(directory: Path, inputs: dict[str, str]) -> bool:
    """Whether a step has begun on these inputs, and not ended."""
    began = directory / BEGAN_WITH
    return began.exists() and began.read_text() == repr(inputs) and not Mark.read(directory)


def result_of(digests: dict[str, str]) -> str:
    return short_hash(*digests, *digests.values())


def stamp(path: Path) -> str:
    """A file's inode, size and times, which show cheaply that it has not been written to."""
    stat = path.stat()
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def seal(directory: Path, makes: Iterable[str]) -> dict[str, str]:
    """Check that a step made all it should, flush that to disk, and return the digest of each file."""
    digests = {}
    for name in makes:
        made = directory / name
        files = sorted(
            p for p in (made.rglob("*") if made.is_dir() else directory.glob(name)) if not p.is_dir()
        )
        if not files or not all(path.exists() for path in files):
            raise UserError(f"the commands succeeded, but did not make {made}.")
        for path in files:
            flush(path)
            digests[str(path.relative_to(directory))] = digest(path)
    return digests
