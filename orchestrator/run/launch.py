"""A whole run on this machine, from its checks to its tables."""

import signal
import sys

from orchestrator import machine
from orchestrator.messages import UserError
from orchestrator.plan.plan import Step
from orchestrator.results.publish import publish
from orchestrator.run.request import Request
from orchestrator.run.status import survey
from orchestrator.run.wrapper import failure


def run_here(request: Request, jobs: int | None, gpus: str | None) -> int:
    """Returns the exit status."""
    pool = machine.gpus(gpus) if request.pending else []
    trains = any(step.kind == "train" for step in request.pending)
    if request.recipe.settings.needs_gpu and trains and not pool and gpus != "none":
        raise UserError(
            f"there is no GPU here, and the {request.plan.profile} profile takes weeks even on one. Try "
            "--profile demo (minutes) or --profile small (an hour), or insist on the CPU with --gpus none."
        )
    request.prepare(gpu=bool(pool))
    workdir, plan, statuses, failed = request.workdir, request.plan, request.statuses, []
    if request.pending:
        from orchestrator.run.local import LocalExecutor

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        publish(workdir, plan, statuses)  # so that no result of another variant is left standing
        try:
            failed = LocalExecutor(workdir, plan, dict(statuses), jobs, pool).run(request.pending)
        except KeyboardInterrupt:
            print("\nInterrupted. The same command carries on from here.", file=sys.stderr)
            raise
        statuses = survey(workdir, plan)
        print(file=sys.stderr)
    print(publish(workdir, plan, statuses))
    if not failed:
        return 0
    left = sum(statuses[step.dir].state != "done" for step in request.pending) - len(failed)
    names = ", ".join(step.name for step in failed)
    print(f"\nFailed: {names}. {left} steps could not start. The same command tries again.", file=sys.stderr)
    return 2 if all(bad_input(request, step) for step in failed) else 1


def bad_input(request: Request, step: Step) -> bool:
    status, _ = failure(request.workdir.root / step.dir) or (None, None)
    return status == 2 and step.kind in ("read", "split", "clean", "check")
