"""Runs steps on this machine, side by side, longest chain first."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from graphlib import TopologicalSorter

from orchestrator import machine
from orchestrator.messages import UserError
from orchestrator.plan.plan import Plan, Step, waits
from orchestrator.run.display import Display
from orchestrator.run.status import Status, status_of
from orchestrator.run.workdir import Workdir

GRACE = 5  # seconds between asking a step to end and killing it


@dataclass(frozen=True)
class Job:
    step: Step
    process: subprocess.Popen[bytes]
    cores: int
    gpus: list[str]

    def send(self, number: int) -> bool:
        """Signal all of the step's processes, and say whether there were any."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)
            return True
        return False


class LocalExecutor:
    def __init__(
        self, workdir: Workdir, plan: Plan, statuses: dict[str, Status], jobs: int | None, gpus: list[str]
    ) -> None:
        self.workdir = workdir
        self.plan = plan
        self.statuses = statuses
        self.slots = jobs or max(machine.cores(), len(gpus))
        self.free_cores = max(machine.cores(), self.slots)
        self.gpus = gpus
        self.free_gpus = list(gpus)
        self.running: dict[str, Job] = {}
        self.ended: queue.SimpleQueue[str] = queue.SimpleQueue()

    def run(self, steps: list[Step]) -> list[Step]:
        """Run all that can be run, and return the steps that failed."""
        for step in steps:
            if 0 < len(self.gpus) < step.gpus:
                raise UserError(
                    f"{step.name} is set to train on {step.gpus} GPUs (training.gpus), but there are {len(self.gpus)}."
                )
        waiting = waits(steps)
        urgency = chain_lengths(steps, waiting)
        order = TopologicalSorter(waiting)
        order.prepare()
        ready: list[Step] = []
        failed: list[Step] = []
        with Display(self.workdir, len(steps)) as display:
            try:
                while True:
                    while fresh := order.get_ready():
                        for step in (self.plan.steps[directory] for directory in fresh):
                            if self.is_done(step):  # what it needs came out as before, or another orch ran it
                                display.skipped()
                                order.done(step.dir)
                            else:
                                ready.append(step)
                    ready.sort(key=lambda step: -urgency[step.dir])
                    for step in self.start_some(ready):
                        display.started(step)
                    if not self.running:
                        return failed
                    step = self.next_ended(display)
                    if self.is_done(step):
                        display.done(step, self.statuses[step.dir])
                        order.done(step.dir)
                    else:
                        display.failed(step)
                        failed.append(step)
            finally:
                self.stop_all()

    def is_done(self, step: Step) -> bool:
        self.statuses[step.dir] = status_of(self.workdir, self.plan, step, self.statuses)
        return self.statuses[step.dir].state == "done"

    def start_some(self, ready: list[Step]) -> list[Step]:
        """Start the most urgent steps that fit. None takes the cores or GPUs that a more urgent one waits for."""
        started, gpus_wanted = [], False
        for step in list(ready):
            gpus = step.gpus if self.gpus else 0
            if gpus and (gpus_wanted or gpus > len(self.free_gpus)):
                gpus_wanted = True
                continue
            share = max(1, self.free_cores // min(len(ready), max(1, self.slots - len(self.running))))
            cores = 1 if gpus else min(step.threads or share, machine.cores())
            if len(self.running) == self.slots or cores > self.free_cores:
                break
            self.start(step, cores, [self.free_gpus.pop(0) for _ in range(gpus)])
            ready.remove(step)
            started.append(step)
        return started

    def start(self, step: Step, cores: int, gpus: list[str]) -> None:
        variables = os.environ | {
            "PATH": os.pathsep.join([machine.scripts(), os.environ["PATH"]]),
            "CUDA_VISIBLE_DEVICES": ",".join(gpus),
            "ORCH_GPUS": str(len(gpus)),
            "ORCH_THREADS": str(cores),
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
            )
        self.running[step.dir] = Job(step, process, cores, gpus)
        self.free_cores -= cores

        def wait() -> None:
            process.wait()
            self.ended.put(step.dir)

        threading.Thread(target=wait, daemon=True).start()

    def next_ended(self, display: Display) -> Step:
        while True:
            with contextlib.suppress(queue.Empty):
                job = self.running.pop(self.ended.get(timeout=0.5))
                job.send(signal.SIGKILL)  # whatever it left behind
                self.free_cores += job.cores
                self.free_gpus += job.gpus
                return job.step
            display.refresh()

    def stop_all(self) -> None:
        jobs, deadline = list(self.running.values()), time.monotonic() + GRACE
        try:
            for job in jobs:
                job.send(signal.SIGTERM)
            while time.monotonic() < deadline and any(job.send(0) for job in jobs):
                time.sleep(0.05)
        finally:
            for job in jobs:
                job.send(signal.SIGKILL)


def chain_lengths(steps: list[Step], waiting: dict[str, list[str]]) -> dict[str, float]:
    """For each step, the cost of the longest chain that begins with it."""
    lengths = dict.fromkeys(waiting, 0.0)
    for step in reversed(steps):
        lengths[step.dir] += step.cost
        for need in waiting[step.dir]:
            lengths[need] = max(lengths[need], lengths[step.dir])
    return lengths
