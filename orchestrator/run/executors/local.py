"""Runs steps on this machine, side by side, longest chain first."""

import contextlib
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from orchestrator import machine
from orchestrator.files import tail
from orchestrator.locks import LOCK, is_locked, locked
from orchestrator.plan.plan import waits
from orchestrator.plan.step import Step
from orchestrator.run.executors.display import Display
from orchestrator.run.executors.gpus import Lease, Pool, release
from orchestrator.run.request import Request
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.status import status_of
from orchestrator.run.wrapper import BUSY

EXECUTORS = "locks/executors"  # each that is at work holds a lock here, by which `orch cancel` finds it
GRACE = 5  # seconds between asking a step to end and killing it
TICK = 0.5  # seconds between looks at progress, and at what other processes hold


@dataclass(frozen=True)
class RunningStep:
    step: Step
    process: subprocess.Popen[bytes]
    cores: int
    gpus: Lease


class LocalExecutor:
    def __init__(self, request: Request, jobs: int | None, gpus: list[str]) -> None:
        self.workdir = request.workdir
        self.plan = request.plan
        self.statuses = dict(request.statuses)
        self.jobs = jobs
        self.slots = jobs or machine.cores() + len(gpus)
        self.free_cores = max(machine.cores(), jobs or 0)
        self.pool = Pool(self.workdir.root, gpus) if gpus else None
        self.ready: list[Step] = []
        self.running: dict[str, RunningStep] = {}
        self.elsewhere: list[Step] = []  # run by another orch, or left running by a killed one
        self.failed: dict[str, Failure] = {}
        self.events = queue.SimpleQueue[RunningStep | None]()  # a step that has ended, or None for Ctrl-C

    def run(self, steps: list[Step]) -> dict[str, Failure]:
        """Run all that can be run, and return the failures by step directory."""
        waiting = waits(steps)
        urgency = chain_lengths(steps, waiting)
        order = TopologicalSorter(waiting)
        order.prepare()
        with Display(self.workdir, len(steps)) as display, self.defer_interrupts():
            while True:
                while fresh := order.get_ready():
                    for step in (self.plan.steps[directory] for directory in fresh):
                        if self.is_done(step):  # what it needs came out as before, or another orch ran it
                            display.count += 1
                            order.done(step.dir)
                        else:
                            self.ready.append(step)
                self.ready.sort(key=lambda step: -urgency[step.dir])
                self.start_some(display)
                if not (self.running or self.elsewhere or self.ready):
                    return self.failed
                for step, status in self.wait_for_ends():
                    if self.is_done(step):
                        display.done(step, self.statuses[step.dir])
                        order.done(step.dir)
                    elif status == BUSY:
                        display.not_running(step)
                        self.ready.append(step)
                    else:
                        self.failed[step.dir] = self.failure(step, status)
                        display.failed(step, self.failed[step.dir])
                display.refresh()

    @contextlib.contextmanager
    def defer_interrupts(self) -> Iterator[None]:
        """Queue Ctrl-C as an event, so that no child goes unrecorded, and stop all children on leaving."""
        numbers = (signal.SIGINT, signal.SIGTERM)
        handlers = {number: signal.signal(number, lambda *_: self.events.put(None)) for number in numbers}
        presence = self.workdir.root / EXECUTORS / f"{os.getpid()}@{socket.gethostname()}"
        try:
            with locked(presence):
                yield
        finally:
            presence.unlink(missing_ok=True)
            stop({child.process.pid: self.workdir.root / d for d, child in self.running.items()})
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def is_done(self, step: Step) -> bool:
        self.statuses[step.dir] = status_of(self.workdir, self.plan, step, self.statuses)
        return self.statuses[step.dir].state == "done"

    def runs_elsewhere(self, step: Step) -> bool:
        return is_locked(self.workdir.root / step.dir / LOCK)

    def runs_aside(self, step: Step) -> bool:
        """Whether a step takes no core or place. One such runs at a time, unless `--jobs` sets a limit."""
        return step.traits.aside and not self.jobs

    def failure(self, step: Step, status: int) -> Failure:
        """Say why a step is not done, though its process has ended."""
        directory = self.workdir.root / step.dir
        if status == 0:
            return Failure(status, f"It ended well, but {self.statuses[step.dir].why}.")
        return Failure.read(directory) or Failure.diagnose(directory, status, tail(directory / "log", 15))

    def start_some(self, display: Display) -> None:
        """Start the most urgent steps that fit. None takes what a more urgent one waits for."""
        gpus_wanted = cores_wanted = False
        for step in list(self.ready):
            aside = sum(self.runs_aside(child.step) for child in self.running.values())
            places = self.slots - len(self.running) + aside
            wanted = gpus_wanted if self.pool and step.gpus else cores_wanted
            if aside if self.runs_aside(step) else wanted or not places:
                continue
            if self.runs_elsewhere(step) or self.is_done(step):
                self.elsewhere.append(step)
            elif self.runs_aside(step):
                self.start(step, 0, {})
            elif self.pool and step.gpus:  # it hardly uses its cores, so its GPUs need not wait for them
                if (lease := self.pool.lease(step.gpus)) is None:
                    gpus_wanted = True
                    continue
                self.start(step, 0, lease)
            else:
                share = max(1, self.free_cores // min(len(self.ready), places))
                if (cores := min(step.threads or share, machine.cores())) > self.free_cores:
                    cores_wanted = True
                    continue
                self.start(step, cores, {})
            self.ready.remove(step)
            display.started(step, elsewhere=step.dir not in self.running)
        if gpus_wanted and not self.running and not self.elsewhere:
            display.waiting_for_gpus()

    def start(self, step: Step, cores: int, gpus: Lease) -> None:
        variables = os.environ | {
            "PATH": os.pathsep.join([machine.scripts(), os.environ["PATH"]]),
            "CUDA_VISIBLE_DEVICES": ",".join(gpus),
            "ORCH_GPUS": str(len(gpus)),
            "ORCH_THREADS": str(cores or 1),
            "ORCH_EXECUTOR": "local",
        }
        script = self.workdir.write_script(step)
        with script.with_name("log").open("ab") as log:
            # In a session of its own, a step can be stopped whole, and finishes if `orch` is killed.
            process = subprocess.Popen(
                ["bash", script],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=variables,
                start_new_session=True,
                pass_fds=[file.fileno() for file in gpus.values()],
            )
        child = self.running[step.dir] = RunningStep(step, process, cores, gpus)
        self.free_cores -= cores

        def wait() -> None:
            process.wait()
            self.events.put(child)

        threading.Thread(target=wait, daemon=True).start()

    def wait_for_ends(self) -> Iterator[tuple[Step, int]]:
        """Wait a moment for steps to end, and give each with its exit status."""
        for step in [step for step in self.elsewhere if not self.runs_elsewhere(step)]:
            self.elsewhere.remove(step)
            yield step, BUSY
        try:
            child = self.events.get(timeout=TICK)
        except queue.Empty:
            return
        if child is None:
            raise KeyboardInterrupt
        signal_group(child.process.pid, signal.SIGKILL)  # whatever it left behind
        del self.running[child.step.dir]
        self.free_cores += child.cores
        release(child.gpus)
        yield child.step, child.process.returncode


def signal_group(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def stop(groups: dict[int, Path]) -> None:
    """End these process groups, each of which runs the step in a directory."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        for group in groups:
            signal_group(group, number)
        deadline = time.monotonic() + GRACE
        while time.monotonic() < deadline and any(is_locked(path / LOCK) for path in groups.values()):
            time.sleep(0.02)


def chain_lengths(steps: list[Step], waiting: dict[str, list[str]]) -> dict[str, float]:
    """For each step, the cost of the longest chain that begins with it."""
    lengths = dict.fromkeys(waiting, 0.0)
    for step in reversed(steps):
        lengths[step.dir] += step.cost
        for need in waiting[step.dir]:
            lengths[need] = max(lengths[need], lengths[step.dir])
    return lengths
