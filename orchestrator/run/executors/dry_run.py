"""The pending work as one bash script."""

import shlex
from pathlib import Path

from orchestrator import machine
from orchestrator.plan import script
from orchestrator.run.executors.gpus import check_enough
from orchestrator.run.request import Request


def bash(request: Request, gpus: str | None, finished: bool = False) -> str:
    """With `finished`, it has those steps too, which it skips when it runs."""
    steps = request.selected if finished else request.pending
    hint = "# To try single commands, paste them into `orch shell` with the same recipe and options.\n"
    head = script.SHEBANG + heading(request) + hint + "set -euo pipefail\n"
    start = [*exports(request, gpus), *opening(request), *installing(request, gpus)]
    blocks = [head, "\n".join(start) + "\n", *([script.WRAPPER] if steps else [])]
    for step in steps:
        done = ", done" * (request.statuses[step.dir].state == "done")
        blocks.append(script.comment(f"[{step.stage}{done}] {step.about}") + script.call(step))
    report = script.report(request.plan.variant)
    return "\n".join([*blocks, f"# Write the results and the report, and print the tables.\n{report}\n"])


def heading(request: Request) -> str:
    plan, pending = request.plan, request.pending
    trainings = sum(step.traits.trains for step in pending)
    about = f"Profile {plan.profile}. {plan.about}" if plan.profile else plan.about
    head = script.comment(plan.title) + script.comment(about)
    head += script.comment(f"To do: {len(pending)} steps, of which {trainings} are trainings.")
    if request.planned.missing:
        head += "#\n# This is a preview. Print it again once the missing data is there:\n"
        head += "".join(f"#   {' '.join(message.splitlines())}\n" for message in request.planned.missing)
    return head


def wants_gpu(request: Request, gpus: str | None) -> bool:
    """Whether a step that sees no GPU must fail. The machine that prints a script has no say in this."""
    return request.recipe.settings.needs_gpu if gpus is None else bool(machine.gpus(gpus))


def exports(request: Request, gpus: str | None, scheduled: bool = False) -> list[str]:
    """The lines that set a script's variables. If it is `scheduled`, the scheduler names the GPUs."""
    lines = [f'export PATH={shlex.quote(machine.scripts())}:"$PATH"']
    if gpus == "none" or (gpus is not None and not scheduled):
        pool = machine.gpus(gpus)
        check_enough(request.pending, pool)
        lines.append(f"export CUDA_VISIBLE_DEVICES={shlex.quote(','.join(dict.fromkeys(pool)))}")
    if wants_gpu(request, gpus):
        lines.append("export ORCH_GPUS=1")
    return lines


def opening(request: Request, snakemake: bool = False) -> list[str]:
    """The lines that record the plan and enter the work directory. While Snakemake reads, they only check."""
    return [
        "\n# Record this plan in the work directory. This fails if the recipe or the data has changed since.",
        f"cd {shlex.quote(str(Path.cwd()))}",
        f"orch open{' --snakemake' * snakemake} --variant {request.plan.variant} {request.arguments()}",
        *([] if snakemake else [f"cd {shlex.quote(str(request.workdir.root))}"]),
    ]


def installing(request: Request, gpus: str | None) -> list[str]:
    """The lines that install the toolkits."""
    build = " --gpu" if wants_gpu(request, gpus) else " --cpu" if gpus else ""
    folders, lines = {toolkit.name: toolkit.dir for toolkit in request.planned.toolkits}, []
    for environment in request.environments:
        lines.append(f"\n# Unless it is there, make an environment for {environment.name} with:")
        lines += [f"#   pip install {shlex.join(line)}" for line in environment.description["install"]]
        lines.append(f"orch toolkit install {shlex.quote(folders[environment.name])}{build}")
    return lines
