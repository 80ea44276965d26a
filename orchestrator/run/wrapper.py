"""`orch step`: locks a step, runs its commands or takes over a twin, and marks it, under any executor."""

import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from orchestrator import __version__
from orchestrator.files import digest, remove, short_hash, tail, write_text
from orchestrator.locks import LOCK, acquire
from orchestrator.messages import NOTE, UserError
from orchestrator.plan import script
from orchestrator.plan.plan import SCRATCH
from orchestrator.plan.step import Step
from orchestrator.run.environments.environment import Environment
from orchestrator.run.environments.shell import shell_variables
from orchestrator.run.store import links, marks, progress, twins
from orchestrator.run.store.failures import FAILED, JOB, Failure
from orchestrator.run.store.marks import BEGAN_WITH, DONE, SPARE, Mark, stamp
from orchestrator.run.store.workdir import Workdir, shelve

BUSY = os.EX_TEMPFAIL  # the exit status that tells the local executor that another process has the step


def run_step(directory: Path, commands: str) -> int:
    """Run the step that is planned for a directory, unless it is done, and return an exit status."""
    if not (directory / marks.STEP_FILE).exists():
        Workdir(Path()).migrate()
    return Attempt(marks.read_step(directory), commands, directory / "log").run()


class Attempt:
    """One try at a step. The current directory is the work directory."""

    def __init__(self, step: Step, commands: str, log: Path) -> None:
        self.step = step
        self.dir = Path(step.dir)
        self.commands = commands  # the definition of a shell function of that name
        self.log = log
        self.log_start = 0  # where this attempt begins in the log
        self.environments: list[Environment] = []
        self.executor = os.environ.get("ORCH_EXECUTOR")
        self.gpus = step.gpus if os.environ.get("ORCH_GPUS", "0") != "0" else 0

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
            self.log_start = self.log.stat().st_size if self.log.exists() else 0
            try:
                self.environments = [Environment.copied_to(Path(folder)) for folder in self.step.toolkits]
                status = self.make_outputs()
            except (UserError, OSError) as error:
                self.write_log(f"error: {error}")
                status = 1
            if status:
                self.doubt_downloads()
                return self.fail(status)
            links.update(Path(), self.step.dir, done=True)
            (self.dir / JOB).unlink(missing_ok=True)
            shutil.rmtree(self.dir / SCRATCH, ignore_errors=True)
            return 0

    def make_outputs(self) -> int:
        """Keep the outputs if the mark holds, or else take over a twin's, or else run the commands."""
        needs = marks.marks_of_needs(self.step)
        inputs = {need[-12:]: mark.result for need, mark in needs.items()}
        mark = Mark.read(self.dir)
        if mark and mark.inputs == inputs and not mark.damage(self.dir):
            if not (self.dir / DONE).exists():
                mark.write(self.dir / DONE)
            return 0
        links.update(Path(), self.step.dir, done=False)
        resumed_at = progress.updates_in(self.dir) if marks.can_resume(self.dir, inputs) else 0
        self.clear(inputs)
        self.say(f"{time.strftime('%H:%M:%S')} {self.dir}")
        keys = [twins.key_by_files(self.step, needs), twins.key_by_results(self.step, inputs)]
        # Unfinished twins are looked for first, so that one which ends meanwhile is found among the finished.
        unfinished = twins.claim(self.step, keys, inputs)
        mark = twins.take_over(self.step, keys)
        if not mark and unfinished:
            if status := self.finish_twin(unfinished):
                return status
            mark = twins.take_over(self.step, keys)
        if mark:
            self.write_log(
                f"Took over the outputs of {mark.taken_from}, which ran the same on the same input."
            )
        else:
            write_text(self.dir / BEGAN_WITH, repr(inputs))
            write_text(self.dir / progress.RESUMED_AT, str(resumed_at))
            started = time.time()
            if status := self.execute():
                return status
            self.check_files()
            mark = self.new_mark(started, resumed_at)
        mark = replace(mark, inputs=inputs)
        if self.step.traits.opaque:
            digests = dict.fromkeys(mark.digests, keys[0])
            mark = replace(mark, result=short_hash(*inputs.values()), digests=digests)
        mark.write(self.dir / DONE)
        if self.executor == "snakemake":
            mark.write(self.dir / SPARE)
        for note in mark.notes:
            self.say(f"  {note}")
        return 0

    def say(self, message: str) -> None:
        """Print a message, unless one of our own executors is showing the step's progress."""
        if self.executor not in ("local", "slurm"):
            print(message, file=sys.stderr)

    def write_log(self, line: str) -> None:
        with self.log.open("a") as file:
            print(line, file=file)

    def clear(self, inputs: dict[str, str]) -> None:
        """Remove old outputs. The scratch folder stays, to resume from, if it comes from the same inputs."""
        resumes = marks.can_resume(self.dir, inputs)
        keep = twins.OWN_FILES | ({SCRATCH} if resumes else set())
        # The mark goes last: until then, an attempt that follows a killed one comes this way too.
        old = sorted(
            (p for p in self.dir.iterdir() if p.name not in keep), key=lambda p: p.name in (DONE, SPARE)
        )
        made = any(path.name in self.step.makes and not path.is_symlink() for path in old)
        if self.step.traits.trains and (made or (self.dir / BEGAN_WITH).exists()) and not resumes:
            shelve(Path(), self.dir.name, old)  # never deleted unasked, not even a stale or damaged one
            self.write_log(f"{NOTE}what was trained here before was stale or damaged, and is in attic/")
        else:
            for path in old:
                remove(path)

    def finish_twin(self, twin: Step) -> int:
        """Bring a twin to its end in its own directory, since checkpoints hold the paths of their data."""
        self.write_log(f"Carrying on with {twin.dir}, which has begun the same training.")
        metrics = self.dir / "metrics.jsonl"  # by which the executors follow a training
        metrics.symlink_to(Path("..", "..", twin.dir, metrics.name))
        try:
            return Attempt(twin, script.function(twin), self.log).run(wait=True)
        finally:
            metrics.unlink()

    def execute(self) -> int:
        """Run the commands, and return their exit status as a shell would give it."""
        scratch = (self.dir / SCRATCH).absolute()
        variables = shell_variables(self.environments, scratch / "bin", self.step.threads, self.gpus)
        for environment in self.environments if self.gpus else ():
            if fault := environment.gpu_fault():  # it would fall back on the CPU without a word
                raise UserError(fault)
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

    def new_mark(self, start: float, resumed_at: int) -> Mark:
        digests = marks.seal(self.dir, self.step.makes)
        with self.log.open(errors="replace") as file:
            file.seek(self.log_start)
            notes = [line.removeprefix(NOTE).strip() for line in file if line.startswith(NOTE)]
        paths = {name: self.dir / name for name in digests}
        return Mark(
            result=marks.result_of(digests),
            inputs={},
            digests=digests,
            outputs={name: path.stat().st_size for name, path in paths.items()},
            versions={e.name: e.versions(bool(self.gpus)) for e in self.environments}
            | {"orch": [f"orch=={__version__}"]},
            host=socket.gethostname(),
            started=start,
            finished=time.time(),
            cpu_seconds=os.times().children_user + os.times().children_system,
            gpus=self.gpus,
            resumed_at=resumed_at,
            notes=notes,
            linked={name: [stamp(path), digests[name]] for name, path in paths.items() if path.is_symlink()},
        )

    def doubt_downloads(self) -> None:
        """After a failure to read, have any download that is plainly not the file run again."""
        from orchestrator.corpus.read.flaws import flaw

        for need in map(Path, self.step.needs if self.step.traits.judges_input else ()):
            for name in mark.linked if (mark := Mark.read(need)) else ():
                if (file := (need / name).resolve()).exists() and (fault := flaw(file, file.name)):
                    (need / name).unlink(missing_ok=True)
                    self.write_log(f"error: {file} {fault}. The same command fetches it again.")

    def fail(self, status: int) -> int:
        """Record why the step failed."""
        known = [failure for e in self.environments for failure in e.description["failures"]]
        failure = Failure.diagnose(self.dir, status, tail(self.log, 200, self.log_start), known)
        end = tail(self.log, 15, self.log_start)
        self.say(f"{end}\n{self.dir} failed. {failure}\nIts log is {self.log.absolute()}")
        failure.write(self.dir)
        return 1
