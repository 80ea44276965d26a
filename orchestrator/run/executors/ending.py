"""However a run ends, its results are published and the user is told what is left."""

import errno
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orchestrator.locks import LOCK, is_locked
from orchestrator.plan.plan import Step
from orchestrator.results.publish import publish
from orchestrator.run.request import Request
from orchestrator.run.store.failures import FULL_DISK, Failure
from orchestrator.run.store.status import Status, survey


@contextmanager
def full_disk_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"error: {FULL_DISK} The same command then carries on.")


def try_publishing(request: Request, statuses: dict[str, Status]) -> str:
    """Publish, and return the tables or else why there are none. No fault in them may stop a run."""
    try:
        return publish(request.workdir, request.plan, statuses)
    except Exception as fault:
        return f"There are no tables: {fault}"


def conclude(request: Request, work: Callable[[], dict[str, Failure]]) -> int:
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
    bad_input = [is_bad_input(plan.steps[directory], failure) for directory, failure in failed.items()]
    return 2 if bad_input and all(bad_input) else 1


def is_bad_input(step: Step, failure: Failure) -> bool:
    return failure.status == 2 and not failure.advice and step.kind in ("read", "split", "clean", "check")
