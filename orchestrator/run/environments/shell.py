"""What the commands of a step, or of an exported model, find around them."""

import os
import shutil
from pathlib import Path

from orchestrator import machine
from orchestrator.run.environments.environment import Environment

THREAD_VARIABLES = ("ORCH_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def shell_variables(
    environments: list[Environment], commands: Path, threads: int, gpus: int
) -> dict[str, str]:
    """The environment variables for a step's commands. Its toolkits are linked into the folder `commands`."""
    shutil.rmtree(commands, ignore_errors=True)  # old links may lead to another machine's toolkits
    for environment in environments:
        environment.link_commands(commands, bool(gpus))
    return {
        **{name: value for name, value in os.environ.items() if name != "SACREBLEU_SEED"},
        **dict.fromkeys(THREAD_VARIABLES, str(min(threads or machine.cores(), machine.cores()))),
        "ORCH_GPUS": str(gpus),
        "LC_ALL": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "PATH": os.pathsep.join([str(commands), machine.scripts(), os.environ["PATH"]]),
    }
