"""Choosing the build of PyTorch for this machine.

PyPI's build for Linux brings 3 GB of CUDA 13, which is of no use without a GPU and fails on an older one.
"""

import re
import shutil
import subprocess
import sys

INDEX = "https://download.pytorch.org/whl"
OWN_SOURCES = re.compile(r"\.(index-url|extra-index-url|find-links|no-index)=")
# A source of its own, or a package that is compiled against one build.
SETTLES_BUILD = re.compile(r"-[if]|--(extra-)?index-url|--find-links|--no-index|torch(vision|audio)")
# What CUDA 13 needs.
DRIVER, CAPABILITY = 580, 7.5


def pin_in(packages: list[list[str]]) -> str | None:
    """The `torch==VERSION` among the arguments of some `pip install` commands, if any build of it will do."""
    words = [word for line in packages for word in line]
    pins = (word for word in words if re.fullmatch(r"torch==[\d.]+", word))
    return None if any(map(SETTLES_BUILD.match, words)) else next(pins, None)


def index(python: str, gpu: bool) -> str | None:
    """The index with the build that suits this machine, or None to leave the choice to this Python's pip."""
    if sys.platform != "linux" or has_own_sources(python):
        return None
    if not gpu:
        return f"{INDEX}/cpu"
    return f"{INDEX}/cu126" if predates_cuda_13() else None


def has_own_sources(python: str) -> bool:
    """Whether the user has told pip where to find packages, in a file or a variable."""
    listing = subprocess.run([python, "-m", "pip", "config", "list"], capture_output=True, text=True)
    return bool(OWN_SOURCES.search(listing.stdout))


def predates_cuda_13() -> bool:
    """Whether the driver or any card is too old for it. A login node without cards cannot tell."""
    if not shutil.which("nvidia-smi"):
        return False
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    cards = re.findall(
        r"(?m)^(\d+)[\d.]*, (\d+\.\d+)", subprocess.run(query, capture_output=True, text=True).stdout
    )
    return any(int(driver) < DRIVER or float(capability) < CAPABILITY for driver, capability in cards)
