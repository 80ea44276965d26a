"""Starts a run, here or on Slurm. However it ends, publishes its results and says what is left."""

import errno
import os
import shlex
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from orchestrator import machine
from orchestrator.locks import LOCK, is_locked
from orchestrator.messages import UserError
from orchestrator.results.publish import publish
from orchestrator.run.executors import slurm
from orchestrator.run.executors.cluster import ClusterRun
from orchestrator.run.executors.gpus import check_enough, usable
from orchestrator.run.executors.jobs import Submitter
from orchestrator.run.executors.local import LocalExecutor
from orchestrator.run.executors.site import read_site
from orchestrator.run.request import Request
from orchestrator.run.store.failures import FULL_DISK, Failure
from orchestrator.run.store.status import Status, survey


def launch(
    request: Request, executor: str, gpus: str | None, jobs: int | None, site: Path | None, wait: bool
) -> int:
    """Run a request's pending steps, and return the exit status."""
    try:
        return (
            run_on_slurm(request, gpus, site, wait) if executor == "slurm" else run_here(request, gpus, jobs)
        )
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"error: {FULL_DISK} The same command then carries on.")


def run_here(request: Request, gpus: str | None, jobs: int | None) -> int:
    pool = machine.gpus(gpus) if request.pending or gpus is not None else []
    check_enough(request.pending, pool)
    if not pool and gpus != "none":
        check_cpu_will_do(request)
    request.prepare(gpu=bool(pool))
    if pool:
        asked = gpus is not None or "CUDA_VISIBLE_DEVICES" in os.environ or request.recipe.settings.needs_gpu
        pool = usable(request.workdir.root, request.pending, pool, asked)

    def work() -> dict[str, Failure]:
        online = [step for step in request.pending if step.traits.online]
        if request.recipe.record and (failed := download(request)):  # nothing may read them unchecked
            return failed
        try:
            return LocalExecutor(request, jobs, pool).run(request.pending)
        finally:
            if online:
                request.after_downloads()

    return run_and_publish(request, work)


def download(request: Request) -> dict[str, Failure]:
    """Run the steps that need the network, on this machine."""
    if not (online := [step for step in request.pending if step.traits.online]):
        return {}
    failed = LocalExecutor(request, None, []).run(online)
    request.after_downloads()
    return failed


def run_on_slurm(request: Request, gpus: str | None, site: Path | None, wait: bool) -> int:
    if gpus not in (None, "none"):
        raise UserError(f"Slurm hands out the GPUs, so --gpus can only be none, not '{gpus}'.")
    submitter = Submitter(request.workdir, read_site(site), cpu_only=gpus == "none")
    slurm.call("sbatch", "--version")
    gpu = any(submitter.gpus(step) for step in request.pending)
    trainings = (step for step in request.plan.steps.values() if step.traits.trains)
    if not gpu and gpus != "none" and all(submitter.site[step.kind].gpus != "none" for step in trainings):
        check_cpu_will_do(request)
    request.prepare(gpu=gpu)
    failed = download(request)
    if failed or not request.pending:
        return run_and_publish(request, lambda: failed)
    run = ClusterRun(request, submitter)
    if wait:
        return run_and_publish(request, run.follow)
    try_publishing(request, request.statuses)
    if refusal := run.submit():
        advice = "The same command submits the rest. With --wait it does so as the queue makes room."
        raise UserError(f"{refusal}\n{advice}")
    see = f"See `orch status {shlex.quote(str(request.workdir.root))}`."
    print(see, "The last job writes the tables to slurm/report.log there.", file=sys.stderr)
    return 0


def check_cpu_will_do(request: Request) -> None:
    """Refuse to download or train without a GPU, if the recipe says that it needs one."""
    if request.recipe.settings.needs_gpu and any(s.traits.online or s.traits.trains for s in request.pending):
        what, advice = "this recipe needs one", "Insist"
        if profile := request.plan.profile:
            what = f"the {profile} profile takes weeks even on one"
            advice = "Try --profile demo (minutes) or --profile small (an hour), or insist"
        raise UserError(f"there is no GPU here, and {what}. {advice} on the CPU with --gpus none.")


def try_publishing(request: Request, statuses: dict[str, Status]) -> str:
    """Publish, and return the tables or else why there are none. No fault in them may stop a run."""
    try:
        return publish(request.workdir, request.plan, statuses)
    except Exception as fault:
        return f"There are no tables: {fault}"


def run_and_publish(request: Request, work: Callable[[], dict[str, Failure]]) -> int:
    """Do the pending work, publish what is done however that ends, and return the exit status."""
    workdir, plan = request.workdir, request.plan
    tables = try_publishing(request, request.statuses)  # no result of another variant is left standing
    if not request.pending:
        print(tables)
        return 0
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        try:
            failed = work()
        finally:
            statuses = survey(workdir, plan)
            tables = try_publishing(request, statuses)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command carries on from here.", file=sys.stderr)
        if others := [step.name for step in request.pending if is_locked(workdir.root / step.dir / LOCK)]:
            print(f"Still running, until `orch cancel`: {', '.join(others)}.", file=sys.stderr)
        raise
    print(file=sys.stderr)
    print(tables)
    left = sum(statuses[step.dir].state != "done" for step in request.pending) - len(failed)
    if not failed and not left:
        return 0
    names = f"Failed: {', '.join(plan.steps[directory].name for directory in failed)}. " if failed else ""
    print(f"\n{names}Steps that did not run: {left}. The same command tries again.", file=sys.stderr)
    bad_input = [plan.steps[d].traits.judges_input and f == Failure(2, None) for d, f in failed.items()]
    return 2 if bad_input and all(bad_input) else 1
