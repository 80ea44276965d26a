"""`orch step`: all that happens around a step's commands, whoever started them."""

import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from orchestrator import __version__
from orchestrator.files import short_hash, tail, write_text
from orchestrator.locks import LOCK, acquire
from orchestrator.messages import NOTE, UserError
from orchestrator.plan import script
from orchestrator.plan.plan import SCRATCH, needs_of
from orchestrator.run.environments import Environment
from orchestrator.run.failures import FAILED, JOB, Failure
from orchestrator.run.marks import DONE, SPARE, Mark, seal, stamp
from orchestrator.run.shell import shell_variables
from orchestrator.run.workdir import shelve

OWN_FILES = {"run.sh", LOCK, "log", JOB}
BUSY = os.EX_TEMPFAIL  # tells the local executor, which has better to do than wait, that another has the step


@dataclass(frozen=True)
class Attempt:
    """One try at a step. The current directory is the work directory."""

    dir: Path
    kind: str
    makes: tuple[str, ...]
    toolkits: tuple[str, ...]
    threads: int
    gpus: int
    commands: str  # the definition of a shell function of that name

    @property
    def executor(self) -> str | None:
        return os.environ.get("ORCH_EXECUTOR")

    @property
    def given_gpus(self) -> int:
        return self.gpus if os.environ.get("ORCH_GPUS", "0") != "0" else 0

    @property
    def log(self) -> Path:
        return self.dir / "log"

    def run(self) -> int:
        """Bring the step to done if it is not, and return an exit status."""
        if (lock := acquire(self.dir / LOCK, wait=self.executor != "local")) is None:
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
                environments = [Environment.copied_to(Path(folder)) for folder in self.toolkits]
                status = self.attempt(environments, offset)
            except (UserError, OSError) as error:
                with self.log.open("a") as file:
                    print(f"error: {error}", file=file)
                status = 1
            if status:
                return self.fail(status, environments, offset)
            (self.dir / JOB).unlink(missing_ok=True)
            shutil.rmtree(self.dir / SCRATCH, ignore_errors=True)
            return 0

    def attempt(self, environments: list[Environment], offset: int) -> int:
        inputs = self.inputs()
        if (self.dir / SPARE).exists() and not (self.dir / DONE).exists():
            write_text(self.dir / DONE, (self.dir / SPARE).read_text("utf-8"))
        mark = Mark.read(self.dir)
        if mark and mark.inputs == inputs and not mark.damage(self.dir):
            return 0
        self.clear(inputs)
        started = time.time()
        self.say(f"{time.strftime('%H:%M:%S')} {self.dir}")
        if status := self.execute(environments):
            return status
        mark = self.mark(inputs, environments, started, offset)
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

    def inputs(self) -> dict[str, str]:
        results = {}
        for need in needs_of(self.commands, str(self.dir)):
            mark = Mark.read(Path(need))
            if problem := "it is not done" if mark is None else mark.damage(Path(need)):
                raise UserError(f"{self.dir} needs {need}, but {problem}.")
            assert mark
            results[need[-12:]] = mark.result
        return results

    def clear(self, inputs: dict[str, str]) -> None:
        """Remove old outputs. The scratch folder stays, to resume from, if it comes from the same inputs."""
        began_with = self.dir / SCRATCH / "inputs"
        same = began_with.exists() and began_with.read_text() == repr(inputs)
        resumes = same and not (self.dir / DONE).exists()
        keep = OWN_FILES | ({SCRATCH} if resumes else set())
        # The mark goes last: until then, an attempt that follows a killed one comes this way too.
        old = sorted((p for p in self.dir.iterdir() if p.name not in keep), key=lambda p: p.name == DONE)
        trained = began_with.exists() or any(path.name in self.makes for path in old)
        if self.kind == "train" and trained and not resumes:
            shelve(Path(), self.dir.name, old)  # never deleted unasked, not even a stale or damaged one
            with self.log.open("a") as file:
                print(f"{NOTE}what was trained here before was stale or damaged, and is in attic/", file=file)
        else:
            for path in old:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        write_text(began_with, repr(inputs))
        if not (self.dir / "run.sh").exists():
            words = script.arguments(
                str(self.dir), self.kind, self.makes, self.toolkits, self.threads, self.gpus
            )
            write_text(self.dir / "run.sh", script.standalone(self.commands, words))

    def execute(self, environments: list[Environment]) -> int:
        scratch = (self.dir / SCRATCH).absolute()
        variables = shell_variables(environments, scratch / "bin", self.threads, self.given_gpus)
        for environment in environments if self.given_gpus else ():
            environment.require_gpu()
        write_text(scratch / "commands.sh", f"{self.commands}\ncommands\n")
        command = ["bash", "-euo", "pipefail", str(scratch / "commands.sh")]
        with self.log.open("ab") as log:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables, close_fds=False
            )
        return 128 - status if status < 0 else status

    def mark(
        self, inputs: dict[str, str], environments: list[Environment], start: float, offset: int
    ) -> Mark:
        digests = seal(self.dir, self.makes)
        with self.log.open(errors="replace") as file:
            file.seek(offset)
            notes = [line.removeprefix(NOTE).strip() for line in file if line.startswith(NOTE)]
        # Binarized data says just what its inputs say, though toolkits write absolute paths into it.
        essence = inputs.values() if self.kind == "binarize" else [*digests, *digests.values()]
        paths = {name: self.dir / name for name in digests}
        return Mark(
            result=short_hash(*essence),
            inputs=inputs,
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
