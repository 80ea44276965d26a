"""Slurm's commands. Its queue is the only record of our jobs, so none is forgotten and sacct is not needed.

A job belongs to the work directory that it was submitted in, and bears the name of its step's directory.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.messages import UserError

FOLDER = "slurm"  # in a work directory: the job scripts
REPORT = "report"  # the name of the last job
ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"),
}
BEGUN = {"RUNNING", "COMPLETING", "RESIZING", "SIGNALING", "STAGE_OUT", "STOPPED", "SUSPENDED"}
FILTERS = ("SQUEUE_", "SCANCEL_", "SINFO_")  # a user's defaults for these commands could hide our jobs


class SlurmError(UserError):
    """Slurm refused, or did not answer."""


@dataclass(frozen=True)
class Job:
    id: str
    state: str = "PENDING"
    reason: str = "None"

    @property
    def begun(self) -> bool:
        return self.state in BEGUN

    @property
    def doomed(self) -> bool:
        """Whether it waits for a job that has failed."""
        return self.reason == "DependencyNeverSatisfied"


def call(*command: str) -> str:
    """Run one of Slurm's commands, and return what it prints."""
    if not shutil.which(command[0]):
        raise UserError(f"there is no `{command[0]}` on PATH. Run this on a Slurm cluster's login node.")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(FILTERS)}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=variables)
    if done.returncode:
        raise SlurmError(f"{command[0]} failed:\n{os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


def queue(root: Path) -> dict[str, Job]:
    """The jobs of a work directory that have not ended, by step directory."""
    if not (root / FOLDER).is_dir() or not shutil.which("squeue"):
        return {}
    listing = call("squeue", "--me", "--all", "--noheader", "--states=all", "--format=%i|%T|%r|%j|%Z")
    jobs, here = {}, str(root.resolve())
    for fields in (line.split("|", 4) for line in listing.splitlines()):
        if fields[4:] == [here] and fields[1] not in ENDED:
            name = fields[3]
            if (root / FOLDER / f"{name}.sh").exists():  # else it is some other job of the user's
                jobs[name if name == REPORT else f"steps/{name}"] = Job(*fields[:3])
    return jobs


def submit(root: Path, script: Path, options: Iterable[str]) -> Job:
    ours = ["--parsable", f"--job-name={script.stem}", f"--chdir={root.resolve()}"]
    # Some sites' wrappers print a banner first, and a cluster's name may follow the id.
    return Job(call("sbatch", *options, *ours, str(script)).split()[-1].partition(";")[0])


def cancel(jobs: Iterable[Job]) -> None:
    if ids := sorted((job.id for job in jobs), key=int, reverse=True):  # dependants first
        call("scancel", "--quiet", *ids)
