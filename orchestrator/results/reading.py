"""Reads a variant's results from its work directory, with warnings about inputs that were edited since."""

from collections.abc import Collection, Iterable

from orchestrator.messages import UserError
from orchestrator.plan.plan import Plan
from orchestrator.results.rows import Results, collect
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.status import Status, changed_file
from orchestrator.run.store.workdir import Workdir


def changed_inputs(workdir: Workdir, plan: Plan, steps: Iterable[str]) -> list[str]:
    """A warning for each of these steps whose input file has been edited since it finished."""
    changes = {
        changed_file(workdir, plan.steps[step]) or mark.changed_link(workdir.root / step, workdir.digest)
        for step in steps
        if (mark := Mark.read(workdir.root / step))
    }
    advice = "since it was read, so this rests on its old text. Run the recipe again to use the new."
    return [f"{change} {advice}" for change in sorted(filter(None, changes))]


def done_steps(statuses: dict[str, Status]) -> set[str]:
    return {directory for directory, status in statuses.items() if status.state == "done"}


def read_results(workdir: Workdir, plan: Plan, done: Collection[str]) -> Results:
    try:
        return collect(workdir.root, plan, done, changed_inputs(workdir, plan, plan.steps))
    except Exception as fault:
        raise UserError(f"the scores in {workdir.root} cannot be read: {fault!r}") from fault
