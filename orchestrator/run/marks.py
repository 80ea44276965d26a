"""The mark that says a step is done, and whether it still holds."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.files import digest, read_json, short_hash, write_json
from orchestrator.messages import UserError

DONE = "done.json"
FAILED = "failed.json"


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

    @staticmethod
    def read(directory: Path) -> "Mark | None":
        try:
            return Mark(**read_json(directory / DONE))
        except (FileNotFoundError, ValueError):
            return None

    def write(self, directory: Path) -> None:
        write_json(directory / DONE, vars(self))

    def damage(self, directory: Path) -> str | None:
        for name, size in self.outputs.items():
            try:
                found = (directory / name).stat().st_size
            except (FileNotFoundError, NotADirectoryError):
                return f"its output {name} is missing"
            if found != size:
                return f"its output {name} has {found:,} bytes, not {size:,}"
        return None


def seal(directory: Path, makes: Iterable[str]) -> tuple[str, dict[str, int]]:
    """Check that a step made all it should, flush that to disk, and return its digest and the files' sizes."""
    sizes, digests = {}, []
    for name in makes:
        made = directory / name
        files = sorted(path for path in made.rglob("*") if not path.is_dir()) if made.is_dir() else [made]
        if not files or not all(path.exists() for path in files):
            raise UserError(f"the commands succeeded, but did not make {made}.")
        for path in files:
            with path.open("rb") as file:
                os.fsync(file.fileno())
            sizes[str(path.relative_to(directory))] = path.stat().st_size
            digests.append(digest(path))
    return short_hash(*sizes, *digests), sizes
