"""The pending work as one bash script."""

import shlex
from pathlib import Path

from orchestrator import machine
from orchestrator.plan import script
from orchestrator.run.request import Request


def bash(request: Request, gpus: str | None) -> str:
    plan, pending = request.plan, request.pending
    trainings = sum(step.kind == "train" for step in pending)
    head = script.SHEBANG + script.comment(plan.title)
    head += script.comment(f"Profile {plan.profile}. {plan.about}")
    head += script.comment(f"To do: {len(pending)} steps, of which {trainings} are trainings.")
    head += "set -euo pipefail\n"
    if request.planned.missing:
        head += "\n# This is a preview. Print it again once the missing data is there:\n"
        head += "".join(f"#   {' '.join(message.splitlines())}\n" for message in request.planned.missing)
    blocks = [head, opening(request, gpus), script.WRAPPER]
    for step in pending:
        words = script.arguments(step.dir, step.kind, step.makes, step.toolkits, step.threads)
        about = script.comment(f"[{step.stage}] {step.about}")
        blocks.append(f"{about}{script.function(step.body)}step {shlex.join(words)}\n")
    if not pending:
        blocks.pop()
    return "\n".join([*blocks, "# Write results.json and the report, and print the tables.\norch report .\n"])


def opening(request: Request, gpus: str | None) -> str:
    """What comes before the steps: the work directory and the toolkits."""
    lines = [f'export PATH={shlex.quote(machine.scripts())}:"$PATH"']
    if gpus is not None:
        pool = machine.gpus(gpus)
        lines.append(f"export CUDA_VISIBLE_DEVICES={shlex.quote(','.join(pool))}")
    lines += [
        "\n# Record this plan in the work directory. This fails if the recipe or the data has changed since.",
        f"cd {shlex.quote(str(Path.cwd()))}",
        f"orch open --variant {request.plan.variant} {request.words()}",
        f"cd {shlex.quote(str(request.workdir.root))}",
    ]
    folders = {toolkit.name: toolkit.dir for toolkit in request.planned.toolkits}
    for environment in request.environments:
        lines.append(f"\n# Unless it is there, make an environment for {environment.name} with:")
        lines += [f"#   pip install {shlex.join(line)}" for line in environment.description["install"]]
        lines.append(f"orch toolkit install {shlex.quote(folders[environment.name])}")
    return "\n".join(lines) + "\n"
