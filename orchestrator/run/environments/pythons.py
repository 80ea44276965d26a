"""Finding or making the Python version that a toolkit needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from orchestrator.messages import UserError


def version_of(python: str) -> str | None:
    program = "import sys, ensurepip; print('%d.%d' % sys.version_info[:2])"
    if not shutil.which(python):
        return None
    answer = subprocess.run([python, "-c", program], capture_output=True, text=True)
    return answer.stdout.strip() or None


def find(version: str) -> str | None:
    """An interpreter on PATH or under pyenv. Each is tried, since pyenv has shims that do not run."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    on_path = [Path(folder, f"python{version}") for folder in os.get_exec_path()]
    candidates = [*on_path, *sorted(pyenv.glob(f"{version}.*/bin/python"), reverse=True)]
    return next((str(path) for path in candidates if version_of(str(path)) == version), None)


def creator(folder: Path, version: str | None, named: str | None = None) -> list[str]:
    """The command that makes an empty environment with pip in a folder."""
    if named and (found := version_of(named)) != (version or found or "any"):
        raise UserError(f"{named} is not a Python {version or '3'} that can make a virtual environment.")
    if python := named or (find(version) if version else sys.executable):
        return [python, "-m", "venv", str(folder)]
    for conda in ("micromamba", "mamba", "conda"):
        if shutil.which(conda):
            channel = ["--override-channels", "--channel", "conda-forge"]
            return [conda, "create", "--yes", "--prefix", str(folder), *channel, f"python={version}", "pip"]
    raise UserError(
        f"this toolkit needs Python {version}, and there is none on PATH or under pyenv. Install one "
        f"(`pyenv install {version}`) or micromamba, or name one: `orch toolkit install NAME --python PATH`."
    )
