"""`orch shell`: a folder and a shell in which the commands of a dry run can be tried.

The folder stands in for the work directory. Finished steps are links into that, and all others are empty, so
what is tried there never counts as a result.
"""

import os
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
step() {
  if [ -L "$1" ]; then echo "$1 is finished. Name it with --redo to run it here." >&2; return 1; fi
  (set -euo pipefail; commands) < /dev/null
}
export -f step
exec bash
"""


def open_shell(request: Request, redo: Sequence[str], gpus: str | None) -> None:
    """Replace this process with bash. The finished steps in `redo` get an empty folder as well."""
    steps, cards = request.selected, machine.gpus(gpus)
    fresh = {request.plan.step(name).dir for name in redo} | {step.dir for step in request.pending}
    used = {folder for step in steps for folder in step.toolkits}
    toolkits = [toolkit for toolkit in request.planned.toolkits if toolkit.dir in used]
    environments = [Environment.of(toolkit) for toolkit in toolkits]
    for environment in environments:
        if environment.needed:
            environment.install(gpu=bool(cards))
    folder = Path(tempfile.mkdtemp(prefix="orch-shell-"))
    for toolkit in toolkits:
        copy_toolkit(toolkit, folder)
    (folder / "steps").mkdir()
    for step in steps:
        if step.dir in fresh:
            (folder / step.dir / SCRATCH).mkdir(parents=True)
        else:
            (folder / step.dir).symlink_to(request.workdir.root / step.dir)
    threads = next((step.threads for step in steps if step.traits.trains), 0)  # they change rounding
    variables = shell_variables(environments, folder / "bin", threads, min(1, len(cards)))
    print(
        f"You are in {folder}, which stays until you delete it. Leave with `exit`.\n"
        "Finished steps are links into the work directory: to run one again, name it with --redo.",
        file=sys.stderr,
        flush=True,
    )
    os.chdir(folder)
    os.execvpe("bash", ["bash", "-c", START], variables | {"CUDA_VISIBLE_DEVICES": ",".join(cards)})
