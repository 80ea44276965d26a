"""What this machine offers: cores, GPUs and a cache directory."""

import os
import re
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from orchestrator.messages import UserError, note

DEVICE = re.compile(r"[0-9]+|(GPU|MIG)-[\w/-]+")


def cores() -> int:
    """The cores that this process may use: its step's share, or else all that it is allowed."""
    if share := os.environ.get("ORCH_THREADS"):
        return int(share)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def gpus(option: str | None) -> list[str]:
    """The GPUs to use: those named by `--gpus`, or else by CUDA_VISIBLE_DEVICES, or else all there are."""
    if option == "none":
        return []
    if option is not None:
        if not all(map(DEVICE.fullmatch, named := [name.strip() for name in option.split(",")])):
            raise UserError(
                f"--gpus takes device numbers or UUIDs, such as 0,1, or none, but not '{option}'."
            )
        os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # so that the numbers are nvidia-smi's
        return named
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # As for CUDA itself, the list ends at the first word that is no device, such as -1.
        return list(takewhile(DEVICE.fullmatch, map(str.strip, visible.split(","))))
    if not shutil.which("nvidia-smi"):
        return []
    found = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True)
    if found.returncode:
        said = " ".join((found.stdout + found.stderr).split())
        note(f"no GPU is used, since nvidia-smi fails: {said:.200}")
        return []
    # A card that is cut into MIG slices lists them below itself, and only they can compute.
    cards = (re.findall(r"UUID: ([^)\s]+)", card) for card in re.split(r"(?m)^GPU ", found.stdout))
    return [device for card in cards for device in card[1:] or card]


def cache() -> Path:
    """Where toolkit environments and downloads are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ORCH_CACHE") or user_cache_path("orch")).absolute()


def scripts() -> str:
    """The folder that holds `orch` and the commands installed with it."""
    command = Path(sys.argv[0])
    return str(command.resolve().parent if command.name == "orch" else Path(sys.executable).parent)
