"""`orch step`: all that happens around a step's commands, whoever started them."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator import __version__
from orchestrator.files import digest, read_json, short_hash, tail, write_text
from orchestrator.locks import LOCK, acquire, locked
from orchestrator.messages import NOTE, UserError
from orchestrator.plan import script
from orchestrator.plan.plan import SCRATCH
from orchestrator.plan.step import Step
from orchestrator.run.environments.environment import Environment
from orchestrator.run.environments.shell import shell_variables
from orchestrator.run.store import twins
from orchestrator.run.store.failures import FAILED, JOB, Failure
from orchestrator.run.store.marks import BEGAN_WITH, DONE, SPARE, STEP_FILE, Mark, result_of, seal, stamp
from orchestrator.run.store.workdir import ATTIC, Workdir, shelve

OWN_FILES = {"run.sh", STEP_FILE, LOCK, "log", JOB}
BUSY = os.EX_TEMPFAIL  # tells the local executor, which has better to do than wait, that another has the step


def described(directory: Path) -> Step:
    """The step that is planned for a directory."""
    if not (directory / STEP_FILE).exists():
        Workdir(Path()).migrate()
    return Step(**read_json(directory / STEP_FILE))


@dataclass(frozen=True)
class Attempt:
    """One try at a step. The current directory is the work directory."""

    step: Step
    commands: str  # the definition of a shell function of that name
    log: Path

    @property
    def dir(self) -> Path:
        return Path(self.step.dir)

    @property
    def executor(self) -> str | None:
        return os.environ.get("ORCH_EXECUTOR")

    @property
    def given_gpus(self) -> int:
        return self.step.gpus if os.environ.get("ORCH_GPUS", "0") != "0" else 0

    def run(self, wait: bool = False) -> int:
        """Bring the step to done if it is not, and return an exit status."""
        if (lock := acquire(self.dir / LOCK, wait=wait or self.executor != "local")) is None:
            return BUSY
        with lock:
            lock.truncate(0)
            if self.executor == "local":  # the process group is then this step's alone, for `orch cancel`
                os.write(lock.fileno(), f"{socket.gethostname()} {os.getpgrp()}".encode())
            # The commands hold the lock too, so that nothing starts beside them if this process is killed.
            os.set_inheritable(lock.fileno(), True)
            (self.dir / FAILED).unlink(missing_ok=True)
            if self.executor != "slurm":
                (self.dir / JOB).unlink(missing_ok=True)
            offset = self.log.stat().st_size if self.log.exists() else 0
            environments: list[Environment] = []
            try:
                environments = [Environment.copied_to(Path(folder)) for folder in self.step.toolkits]
                status = self.attempt(environments, offset)
            except (UserError, OSError) as error:
                self.record(f"error: {error}")
                status = 1
            if status:
                return self.fail(status, environments, offset)
            (self.dir / JOB).unlink(missing_ok=True)
            shutil.rmtree(self.dir / SCRATCH, ignore_errors=True)
            return 0

    def attempt(self, environments: list[Environment], offset: int) -> int:
        needs = marks_of_needs(self.step)
        inputs = {need[-12:]: mark.result for need, mark in needs.items()}
        mark = Mark.read(self.dir)
        if mark and mark.inputs == inputs and not mark.damage(self.dir):
            if not (self.dir / DONE).exists():
                mark.write(self.dir / DONE)
            return 0
        self.clear(inputs)
        self.say(f"{time.strftime('%H:%M:%S')} {self.dir}")
        keys = [twins.key_by_files(self.step, needs), twins.key_by_results(self.step, inputs)]
        # Of two twins that start at once, one must see that the other has begun. Unfinished twins are looked
        # for first, so that one which ends meanwhile is found among the finished.
        with locked(Path("locks", "twins")):
            twin = self.unfinished_twin(keys)
            twins.register(Path(), self.step, keys, inputs)
            if not twin:
                write_text(self.dir / BEGAN_WITH, repr(inputs))
        mark = self.take_over(keys)
        if not mark and twin:
            if status := self.finish(twin):
                return status
            mark = self.take_over(keys)
        if not mark:
            write_text(self.dir / BEGAN_WITH, repr(inputs))
            started = time.time()
            if status := self.execute(environments):
                return status
            self.check_files()
            mark = self.mark(environments, started, offset)
        mark = replace(mark, inputs=inputs)
        if self.step.traits.opaque:
            mark = replace(
                mark, result=short_hash(*inputs.values()), digests=dict.fromkeys(mark.digests, keys[0])
            )
        mark.write(self.dir / DONE)
        if self.executor == "snakemake":
            mark.write(self.dir / SPARE)
        for note in mark.notes:
            self.say(f"  {note}")
        return 0

    def say(self, message: str) -> None:
        """Our own executors report on their steps themselves."""
        if self.executor not in ("local", "slurm"):
            print(message, file=sys.stderr)

    def record(self, line: str) -> None:
        with self.log.open("a") as file:
            print(line, file=file)

    def clear(self, inputs: dict[str, str]) -> None:
        """Remove old outputs. The scratch folder stays, to resume from, if it comes from the same inputs."""
        resumes = can_resume(self.dir, inputs)
        keep = OWN_FILES | ({SCRATCH} if resumes else set())
        # The mark goes last: until then, an attempt that follows a killed one comes this way too.
        old = sorted(
            (p for p in self.dir.iterdir() if p.name not in keep), key=lambda p: p.name in (DONE, SPARE)
        )
        made = any(path.name in self.step.makes and not path.is_symlink() for path in old)
        if self.step.kind == "train" and (made or (self.dir / BEGAN_WITH).exists()) and not resumes:
            shelve(Path(), self.dir.name, old)  # never deleted unasked, not even a stale or damaged one
            self.record(f"{NOTE}what was trained here before was stale or damaged, and is in attic/")
        else:
            for path in old:
                remove(path)

    def take_over(self, keys: list[str]) -> Mark | None:
        """Link to the outputs of a finished twin whose files are intact, and return its mark."""
        for directory, inputs in twins.find(Path(), keys):
            for place in [directory, *Path(ATTIC).glob(f"{directory.name}.*")]:
                mark = Mark.read(place)
                if not mark or mark.inputs != inputs or mark.damage(place):
                    continue
                names = {path.name for path in place.iterdir()} - {*OWN_FILES, SCRATCH, DONE, SPARE, FAILED}
                for name in names:
                    twins.share(place / name, self.dir / name)
                # Our own links are checked, since the twin's files may be replaced at any time.
                with contextlib.suppress(UserError):  # it lacks an output
                    digests = seal(self.dir, self.step.makes)
                    if self.step.traits.opaque or result_of(digests) == mark.result:
                        self.record(
                            f"Took over the outputs of {place}, which ran the same on the same input."
                        )
                        return replace(mark, digests=digests, linked={}, taken_from=str(place))
                for name in names:
                    remove(self.dir / name)
        return None

    def unfinished_twin(self, keys: list[str]) -> Step | None:
        """A twin of a training that is running or has checkpoints, unless this step has its own."""
        if self.step.kind == "train" and not (self.dir / BEGAN_WITH).exists():
            for directory, inputs in twins.find(Path(), keys):
                with contextlib.suppress(UserError):  # what it reads is gone
                    if can_resume(directory, inputs):
                        needs = marks_of_needs(twin := described(directory))
                        if [mark.result for mark in needs.values()] == list(inputs.values()):
                            return twin
        return None

    def finish(self, twin: Step) -> int:
        """Bring a twin to its end in its own directory, since checkpoints hold the paths of their data."""
        self.record(f"Carrying on with {twin.dir}, which has begun the same training.")
        metrics = self.dir / "metrics.jsonl"  # by which the executors follow a training
        metrics.symlink_to(Path("..", "..", twin.dir, metrics.name))
        try:
            return Attempt(twin, script.function(twin), self.log).run(wait=True)
        finally:
            metrics.unlink()

    def execute(self, environments: list[Environment]) -> int:
        scratch = (self.dir / SCRATCH).absolute()
        variables = shell_variables(environments, scratch / "bin", self.step.threads, self.given_gpus)
        for environment in environments if self.given_gpus else ():
            environment.require_gpu()
        write_text(scratch / "commands.sh", f"{self.commands}\ncommands\n")
        command = ["bash", "-euo", "pipefail", str(scratch / "commands.sh")]
        with self.log.open("ab") as log:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables, close_fds=False
            )
        return 128 - status if status < 0 else status

    def check_files(self) -> None:
        """Fail unless the step's local files are as planned, since its outputs are known by their digests."""
        for name, planned in self.step.files.items():
            if not Path(name).is_file() or digest(Path(name)) != planned:
                (self.dir / BEGAN_WITH).unlink(missing_ok=True)  # no later attempt may resume from this one
                raise UserError(
                    f"{name} has changed since the run was planned, so this step's outputs do not count. "
                    "If you edited it, run the recipe again. If the step's own command writes to it, "
                    "list only what the command reads under `files:`."
                )

    def mark(self, environments: list[Environment], start: float, offset: int) -> Mark:
        digests = seal(self.dir, self.step.makes)
        with self.log.open(errors="replace") as file:
            file.seek(offset)
            notes = [line.removeprefix(NOTE).strip() for line in file if line.startswith(NOTE)]
        paths = {name: self.dir / name for name in digests}
        return Mark(
            result=result_of(digests),
            inputs={},
            digests=digests,
            outputs={name: path.stat().st_size for name, path in paths.items()},
            versions={e.name: e.versions(bool(self.given_gpus)) for e in environments}
            | {"orch": [f"orch=={__version__}"]},
            host=socket.gethostname(),
            started=start,
            finished=time.time(),
            notes=notes,
            linked={name: [stamp(path), digests[name]] for name, path in paths.items() if path.is_symlink()},
        )

    def fail(self, status: int, environments: list[Environment], offset: int) -> int:
        known = [failure for environment in environments for failure in environment.failures]
        failure = Failure.diagnose(self.dir, status, tail(self.log, 200, offset), known)
        self.say(
            f"{tail(self.log, 15, offset)}\n{self.dir} failed. {failure}\nIts log is {self.log.absolute()}"
        )
        failure.write(self.dir)
        return 1


def marks_of_needs(step: Step) -> dict[str, Mark]:
    """The mark of each step that this one needs. All must be done and intact."""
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


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
