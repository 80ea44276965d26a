"""Brings a work directory's links and results up to date with what has finished."""

from orchestrator.files import write_json
from orchestrator.plan.plan import Plan
from orchestrator.results import formats
from orchestrator.results.collect import FORMAT, collect
from orchestrator.results.tables import legend, tables
from orchestrator.run.status import Status
from orchestrator.run.workdir import Workdir


def publish(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> str:
    """Returns the tables as text."""
    done = {directory for directory, status in statuses.items() if status.state == "done"}
    workdir.link(plan, done)
    results = collect(workdir.root, plan, done)
    write_json(workdir.root / "results.json", {"format": FORMAT, "scores": results})
    if not results:
        return "There are no scores yet."
    return "\n\n".join([*map(formats.plain, tables(plan, results)), "\n".join(legend(plan, results))])
