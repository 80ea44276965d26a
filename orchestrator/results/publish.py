"""Brings a work directory's links, results and report up to date with what has finished."""

from orchestrator.files import write_json
from orchestrator.plan.plan import Plan
from orchestrator.results import formats, page
from orchestrator.results.collect import FORMAT, collect
from orchestrator.results.tables import Scores, tabulate
from orchestrator.run.status import Status, standing
from orchestrator.run.workdir import Workdir


def update(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> Scores:
    statuses = standing(workdir, plan, statuses)
    done = {directory for directory, status in statuses.items() if status.state == "done"}
    workdir.link(plan, done)
    finished = collect(workdir.root, plan, done)
    write_json(workdir.root / "results.json", {"format": FORMAT, "scores": [r for _, r in finished]})
    scores = tabulate(plan, finished)
    page.write(workdir.root, plan, statuses, scores)
    return scores


def publish(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> str:
    """Returns the tables as text."""
    tables = formats.plain(plan, update(workdir, plan, statuses))
    return f"{tables}\n\nThe report is {workdir.root / page.NAME}"
