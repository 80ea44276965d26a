"""What this machine offers: cores, GPUs and a cache directory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def cores() -> int:
    """The cores that this process may use: its step's share, or else all that it is allowed."""
    if share := os.environ.get("ORCH_THREADS"):
        return int(share)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def gpus(option: str | None) -> list[str]:
    """The GPUs to use: those named by `--gpus`, or else by CUDA_VISIBLE_DEVICES, or else all there are."""
    named = option if option is not None else os.environ.get("CUDA_VISIBLE_DEVICES")
    if named is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True)
        return found.stdout.split() if found.returncode == 0 else []
    return [gpu for gpu in (named or "").replace(",", " ").split() if gpu not in ("none", "-1")]


def cache() -> Path:
    """Where toolkit environments and downloads are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ORCH_CACHE") or user_cache_path("orch")).absolute()


def scripts() -> str:
    """The folder that holds `orch` and the commands installed with it."""
    command = Path(sys.argv[0])
    return str(command.absolute().parent if command.name == "orch" else Path(sys.executable).parent)
