"""`orch step`: all that happens around a step's commands, whoever started them."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from orchestrator import machine
from orchestrator.files import read_json, tail, write_json, write_text
from orchestrator.messages import NOTE, UserError
from orchestrator.plan import script
from orchestrator.plan.plan import SCRATCH, needs_of
from orchestrator.run.environments import Environment
from orchestrator.run.locks import locked
from orchestrator.run.marks import DONE, FAILED, Mark, seal

OWN_FILES = {"run.sh", "lock", "log"}
THREAD_VARIABLES = ("ORCH_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
FULL_DISK = {
    "pattern": "No space left on device|Disk quota exceeded",
    "advice": "The disk is full. Try `orch gc`.",
}


@dataclass(frozen=True)
class Attempt:
    """One try at a step. The current directory is the work directory."""

    dir: Path
    kind: str
    makes: tuple[str, ...]
    toolkits: tuple[str, ...]
    threads: int
    commands: str  # the definition of a shell function of that name

    def run(self) -> int:
        """Bring the step to done if it is not, and return an exit status."""
        with locked(self.dir / "lock") as lock:
            inputs = self.inputs()
            mark = Mark.read(self.dir)
            if mark and mark.inputs == inputs and not mark.damage(self.dir):
                return 0
            self.clear(inputs, finished=(self.dir / DONE).exists())
            log = self.dir / "log"
            start, offset = time.time(), log.stat().st_size if log.exists() else 0
            self.say(f"{time.strftime('%H:%M:%S')} {self.dir}")
            environments: list[Environment] = []
            try:
                environments = [Environment.copied_to(Path(folder)) for folder in self.toolkits]
                status = self.execute(environments, lock)
                if status == 0:
                    result, outputs = seal(self.dir, self.makes)
            except (UserError, OSError) as error:
                with log.open("a") as file:
                    print(f"error: {error}", file=file)
                status = 1
            if status:
                return self.fail(status, environments, offset)
            with log.open(errors="replace") as file:
                file.seek(offset)
                notes = [line.removeprefix(NOTE).strip() for line in file if line.startswith(NOTE)]
            versions = {environment.name: environment.versions() for environment in environments}
            Mark(result, inputs, outputs, versions, socket.gethostname(), start, time.time(), notes).write(
                self.dir
            )
            shutil.rmtree(self.dir / SCRATCH, ignore_errors=True)
            for note in notes:
                self.say(f"  {note}")
            return 0

    def say(self, message: str) -> None:
        """An executor reports on its steps itself."""
        if not os.environ.get("ORCH_EXECUTOR"):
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

    def clear(self, inputs: dict[str, str], finished: bool) -> None:
        """Remove old outputs. The scratch folder stays, to resume from, if it comes from the same inputs."""
        began_with = self.dir / SCRATCH / "inputs"
        resumes = not finished and began_with.exists() and began_with.read_text() == repr(inputs)
        if self.kind == "train" and not resumes and (finished or began_with.exists()):
            # A training is never deleted unasked, not even a stale or damaged one.
            attic = Path("attic") / f"{self.dir.name}.{time.strftime('%Y%m%d-%H%M%S')}.{os.getpid()}"
            attic.mkdir(parents=True)
            # The mark goes last: until then, another attempt also takes this branch.
            for path in sorted(self.dir.iterdir(), key=lambda path: path.name in (DONE, SCRATCH)):
                if path.name not in ("run.sh", "lock"):
                    path.rename(attic / path.name)
        (self.dir / DONE).unlink(missing_ok=True)
        for path in self.dir.iterdir():
            if path.name not in OWN_FILES and not (resumes and path.name == SCRATCH):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        write_text(began_with, repr(inputs))
        if not (self.dir / "run.sh").exists():
            words = script.arguments(str(self.dir), self.kind, self.makes, self.toolkits, self.threads)
            write_text(self.dir / "run.sh", script.standalone(self.commands, words))

    def execute(self, environments: list[Environment], lock: int) -> int:
        scratch = (self.dir / SCRATCH).absolute()
        threads = min(self.threads or machine.cores(), machine.cores())
        variables = {**os.environ, "LC_ALL": "C.UTF-8", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
        variables |= dict.fromkeys(THREAD_VARIABLES, str(threads))
        variables["PATH"] = os.pathsep.join([str(scratch / "bin"), machine.scripts(), os.environ["PATH"]])
        variables.pop("SACREBLEU_SEED", None)
        for environment in environments:
            environment.link_commands(scratch / "bin")
            if os.environ.get("ORCH_GPUS", "0") != "0":
                environment.require_gpu()
        write_text(scratch / "commands.sh", f"{self.commands}\ncommands\n")
        command = ["bash", "-euo", "pipefail", str(scratch / "commands.sh")]
        with (self.dir / "log").open("ab") as log:
            # The commands hold the lock too, so that nothing starts beside them if this process is killed.
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables, pass_fds=[lock]
            )
        return 128 - status if status < 0 else status

    def fail(self, status: int, environments: list[Environment], offset: int) -> int:
        log = self.dir / "log"
        text = tail(log, 200, offset)
        known = [FULL_DISK, *(failure for environment in environments for failure in environment.failures)]
        advice = next((failure["advice"] for failure in known if re.search(failure["pattern"], text)), None)
        if advice is None and status == 128 + signal.SIGKILL:
            advice = "It was killed. If memory ran out, lower --jobs or training.batch_words."
        write_json(self.dir / FAILED, {"status": status, "advice": advice})
        self.say(f"{tail(log, 15, offset)}\n{self.dir} failed. {advice or ''}\nIts log is {log.absolute()}")
        return 1


def failure(directory: Path) -> tuple[int, str | None] | None:
    """The exit status of a step's last attempt, if that failed, and advice on it."""
    try:
        record = read_json(directory / FAILED)
    except (FileNotFoundError, ValueError):
        return None
    return record["status"], record["advice"]
