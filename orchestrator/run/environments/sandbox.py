"""`orch shell`: a folder and a shell in which the commands of a dry run can be tried.

The folder stands in for the work directory. It has copies of finished outputs and no links to them, so
what is tried there neither counts as a result nor overwrites one.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from orchestrator import machine
from orchestrator.plan.plan import SCRATCH
from orchestrator.run.environments.environment import Environment, copy_toolkit
from orchestrator.run.environments.shell import shell_variables
from orchestrator.run.request import Request

# With this, a whole block of the dry run can be pasted too.
START = """
step() { (set -euo pipefail; commands) < /dev/null; }
export -f step
exec bash
"""


def copy_output(output: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if output.is_dir():
        shutil.copytree(output, copy, dirs_exist_ok=True)
    elif output.exists():
        shutil.copy(output, copy)


def open_shell(request: Request, names: Sequence[str], gpus: str | None) -> None:
    """Replace this process with bash. The named steps, or else the pending ones, find what they read."""
    steps, cards = request.selected, machine.gpus(gpus)
    tried = [request.plan.step(name) for name in names] or request.pending
    used = {folder for step in steps for folder in step.toolkits}
    toolkits = [toolkit for toolkit in request.planned.toolkits if toolkit.dir in used]
    environments = [Environment.of(toolkit) for toolkit in toolkits]
    for environment in environments:
        if environment.needed:
            environment.install(gpu=bool(cards))
    folder = Path(tempfile.mkdtemp(prefix="orch-shell-"))
    for toolkit in toolkits:
        copy_toolkit(toolkit, folder)
    for step in [*steps, *tried]:
        (folder / step.dir / SCRATCH).mkdir(parents=True, exist_ok=True)
    empty = tuple(f"{step.dir}/" for step in [*tried, *request.pending])
    for path in {path for step in tried for path in step.reads if not path.startswith(empty)}:
        copy_output(request.workdir.root / path, folder / path)
    threads = next((step.threads for step in steps if step.traits.trains), 0)  # they change rounding
    variables = shell_variables(environments, folder / "bin", threads, min(1, len(cards)))
    print(
        f"You are in {folder}, which stays until you delete it. Leave with `exit`.\n"
        f"It has copies of what {', '.join(names) or 'the pending steps'} read. --step names others.",
        file=sys.stderr,
        flush=True,
    )
    os.chdir(folder)
    os.execvpe("bash", ["bash", "-c", START], variables | {"CUDA_VISIBLE_DEVICES": ",".join(cards)})
