"""Why a step's last attempt failed, and what to change."""

import re
import shutil
import signal
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.files import read_json, tail, write_json

FAILED = "failed.json"
JOB = "job"  # holds the id of the Slurm job that last began on the step
FULL_DISK = "The disk is full, or its quota is used up. Make room, for instance with `orch gc`."
KILLED = "It was killed. If memory ran out, lower --jobs or training.batch_words."
# Patterns to look for in a log, each with its advice.
ANY_TOOLKIT = {
    "No space left on device|Disk quota exceeded": FULL_DISK,
    "File too large|File size limit": "A file reached the size limit (`ulimit -f`).",
}
SLURM = {
    "(?i)oom.kill|exceeded job memory": "Out of memory. Raise `memory` in the site file.",
    "DUE TO TIME LIMIT": "It reached its time limit. Raise `time` in the site file, or else lower "
    "training.checkpoint_every for a training, or raise shards for a translation.",
}
NO_ROOM = 1 << 16  # free bytes below which a write has surely failed


@dataclass(frozen=True)
class Failure:
    status: int | None  # that of its commands, if they got to end
    advice: str | None

    @staticmethod
    def read(directory: Path) -> Failure | None:
        """Read why a step failed, if it did. It must be neither running nor queued."""
        try:
            recorded = Failure(**read_json(directory / FAILED))
        except FileNotFoundError, ValueError:
            recorded = None
        if not (directory / JOB).exists():
            return recorded
        if advice := matching(SLURM, tail(directory / "log", 3)):
            return Failure(None, advice)
        job = (directory / JOB).read_text().strip()
        return recorded or Failure(None, f"Slurm job {job} ended before the step did.")

    @staticmethod
    def diagnose(directory: Path, status: int, text: str, known: Iterable[dict[str, str]] = ()) -> Failure:
        """Find advice from an exit status, the end of the log, and the failures that the toolkits know."""
        if shutil.disk_usage(directory).free < NO_ROOM:  # then the log may have had no room to say so
            return Failure(status, FULL_DISK)
        killed = KILLED if status in (-signal.SIGKILL, 128 + signal.SIGKILL) else None
        return Failure(
            status, matching(ANY_TOOLKIT | {f["pattern"]: f["advice"] for f in known}, text) or killed
        )

    @staticmethod
    def forget(directory: Path) -> None:
        for name in (FAILED, JOB):
            (directory / name).unlink(missing_ok=True)

    def write(self, directory: Path) -> None:
        write_json(directory / FAILED, vars(self))

    def __str__(self) -> str:
        return self.advice or f"Its commands exited with {self.status}."


def matching(known: dict[str, str], text: str) -> str | None:
    return next((advice for pattern, advice in known.items() if re.search(pattern, text)), None)
