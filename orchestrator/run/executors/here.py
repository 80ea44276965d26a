"""A run on this machine."""

from orchestrator import machine
from orchestrator.messages import UserError
from orchestrator.plan.plan import Step
from orchestrator.run.executors.ending import conclude, full_disk_explained
from orchestrator.run.executors.gpus import check_enough
from orchestrator.run.request import Request
from orchestrator.run.store.failures import Failure


@full_disk_explained()
def run_here(request: Request, jobs: int | None, gpus: str | None) -> int:
    """Returns the exit status."""
    pool = machine.gpus(gpus) if request.pending or gpus is not None else []
    check_enough(request.pending, pool)
    if not pool and gpus != "none":
        check_cpu_will_do(request)
    request.prepare(gpu=bool(pool))
    return conclude(request, lambda: run_steps(request, request.pending, jobs, pool))


def check_cpu_will_do(request: Request) -> None:
    costly = any(step.kind in ("download", "train") for step in request.pending)
    if request.recipe.settings.needs_gpu and costly:
        what, advice = "this recipe needs one", "Insist"
        if profile := request.plan.profile:
            what = f"the {profile} profile takes weeks even on one"
            advice = "Try --profile demo (minutes) or --profile small (an hour), or insist"
        raise UserError(f"there is no GPU here, and {what}. {advice} on the CPU with --gpus none.")


def run_steps(request: Request, steps: list[Step], jobs: int | None, pool: list[str]) -> dict[str, Failure]:
    from orchestrator.run.executors.local import LocalExecutor

    return LocalExecutor(request.workdir, request.plan, dict(request.statuses), jobs, pool).run(steps)
