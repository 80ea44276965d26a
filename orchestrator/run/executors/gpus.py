"""A pool of GPUs, shared by all that runs in a work directory on one host."""

import socket
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from orchestrator.files import short_hash
from orchestrator.locks import acquire
from orchestrator.messages import UserError, note
from orchestrator.plan.step import Step
from orchestrator.run.environments.environment import Environment

Lease = dict[str, TextIO]  # devices, each with the open file that locks it


class Pool:
    """Hands out GPUs. A step inherits a lock for each, so they stay its own even if it outlives `orch`."""

    def __init__(self, root: Path, devices: list[str]) -> None:
        """A device that is named twice takes two steps, once every other has one."""
        turns = [(devices[:n].count(device), device) for n, device in enumerate(devices)]
        self.places = [
            (device, root / "locks" / f"gpu.{short_hash(socket.gethostname(), device)}.{turn}")
            for turn, device in sorted(turns, key=lambda pair: pair[0])
        ]

    def lease(self, count: int) -> Lease | None:
        """Lock this many different devices, or none if too few are free."""
        lease: Lease = {}
        for device, path in self.places:
            if len(lease) < count and device not in lease and (file := acquire(path, wait=False)):
                lease[device] = file
        if len(lease) == count:
            return lease
        release(lease)
        return None


def release(lease: Lease) -> None:
    for file in lease.values():
        file.close()


def usable(root: Path, steps: Iterable[Step], devices: list[str], asked: bool) -> list[str]:
    """Try the steps' toolkits on the devices, before any long work, and return the devices to use.

    If no toolkit can use them and nobody `asked` for them, that is none. Any other fault stops the run.
    """
    folders = dict.fromkeys(folder for step in steps if step.gpus for folder in step.toolkits)
    environments = (Environment.copied_to(root / folder) for folder in folders)
    faults = [fault_on_all(each, devices) for each in environments if each.description["sees_gpu"]]
    if not (fault := next(filter(None, faults), None)):
        return devices
    if asked or not all(faults):
        raise UserError(fault)
    note(f"this runs on the CPU: {fault}")
    return []


def fault_on_all(environment: Environment, devices: list[str]) -> str | None:
    """Why a toolkit can use none of the devices. One alone may only be full."""
    fault = None
    for device in dict.fromkeys(devices):
        if not (fault := environment.gpu_fault(device)):
            break
    return fault


def check_enough(steps: Iterable[Step], devices: list[str]) -> None:
    for step in steps:
        if 0 < len(set(devices)) < step.gpus:
            raise UserError(
                f"{step.name} is set to train on {step.gpus} GPUs, but there are {len(set(devices))} "
                f"({','.join(devices)}). Name more in --gpus, or lower training.gpus."
            )
