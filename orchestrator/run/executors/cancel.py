"""`orch cancel`: stops a work directory's Slurm jobs, and the steps that run in it on this machine."""

import contextlib
import os
import signal
import socket
import time

from orchestrator.locks import LOCK, is_locked, locked
from orchestrator.messages import note
from orchestrator.run.executors import slurm
from orchestrator.run.executors.local import EXECUTORS, stop
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.workdir import Workdir

PATIENCE = 120  # seconds for Slurm to end the jobs, which must be gone before they can be submitted again


def cancel(workdir: Workdir) -> str:
    """Stop all that runs in a work directory, and return what to tell the user."""
    workdir.plan()  # fails if this is no work directory
    jobs, steps = cancel_jobs(workdir), stop_steps(workdir)
    if not jobs and not steps:
        return "There was nothing to stop."
    return f"Stopped {jobs} Slurm jobs and {steps} local steps. The same `orch recipe` command carries on."


def cancel_jobs(workdir: Workdir) -> int:
    if not (workdir.root / slurm.FOLDER).is_dir():
        return 0
    with locked(workdir.root / slurm.FOLDER / LOCK):
        jobs, deadline = slurm.queue(workdir.root), time.monotonic() + PATIENCE
        slurm.cancel(jobs.values())
        while slurm.queue(workdir.root) and time.monotonic() < deadline:
            time.sleep(1)
        for directory in jobs:
            Failure.forget(workdir.root / directory)
    return len(jobs)


def stop_steps(workdir: Workdir) -> int:
    """Stop the running steps, and any `orch` process that would start more."""
    executors = list(filter(is_locked, (workdir.root / EXECUTORS).glob(f"*@{socket.gethostname()}")))
    groups = {}
    for lock in filter(is_locked, workdir.root.glob(f"steps/*/{LOCK}")):
        host, _, group = lock.read_text().partition(" ")
        if host == socket.gethostname():
            groups[int(group)] = lock.parent
        else:
            note(f"{lock.parent.name} runs {f'on {host}' if host else 'from a script'}. Stop it there.")
    for executor in executors:
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(executor.name.partition("@")[0]), signal.SIGTERM)
    stop(groups)
    return len(groups)
