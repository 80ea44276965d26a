"""A pool of GPUs, shared by all that runs in a work directory on one host."""

import socket
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from orchestrator.files import short_hash
from orchestrator.locks import acquire
from orchestrator.messages import UserError
from orchestrator.plan.step import Step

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


def check_enough(steps: Iterable[Step], devices: list[str]) -> None:
    for step in steps:
        if 0 < len(set(devices)) < step.gpus:
            raise UserError(
                f"{step.name} is set to train on {step.gpus} GPUs, but there are {len(set(devices))} "
                f"({','.join(devices)}). Name more in --gpus, or lower training.gpus."
            )
