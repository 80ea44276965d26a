"""Writes a variant's results.json and report.html from what has finished.

Only the latest variant has them at the top of the work directory, along with the links.
"""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orchestrator.files import write_json, write_text
from orchestrator.messages import UserError, note
from orchestrator.plan.plan import Plan
from orchestrator.results.formats import terminal
from orchestrator.results.report import page
from orchestrator.results.rows import Results, collect
from orchestrator.run.store import links
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.status import Status, changed_file, standing
from orchestrator.run.store.workdir import Workdir

FORMAT = 1  # of results.json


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


def publish(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> str:
    """Write a variant's files, and return its tables as text even if the files cannot be written."""
    statuses, folder = standing(workdir, plan, statuses), workdir.manifest(plan.variant).with_suffix("")
    if workdir.index.get("variant") == plan.variant:
        shutil.rmtree(folder, ignore_errors=True)  # from a time when it was not the latest
        folder = workdir.root
        try:
            links.choose(workdir.root, plan.links, done_steps(statuses))
        except OSError as fault:
            note(f"models/, corpora/ and translations/ are not up to date: {fault}")
    else:
        note(f"variant {plan.variant} is not the latest, so its results go into {folder}.")
    json, html = folder / "results.json", folder / "report.html"
    try:
        results = read_results(workdir, plan, done_steps(statuses))
    except UserError:
        discard(json, html)
        raise
    text = terminal(results)
    with noting_faults(json):
        head = {"format": FORMAT, "variant": plan.variant, "warnings": results.warnings}
        write_json(json, head | {"scores": [row for _, row in results.rows]})
    with noting_faults(html):
        write_text(html, page.render(workdir.root, results, statuses))
        text += f"\n\nThe report is {html}"
    return text


@contextmanager
def noting_faults(path: Path) -> Iterator[None]:
    """Turn any fault in writing a file into a note, since the run and its tables matter more."""
    try:
        yield
    except Exception as fault:
        note(f"{path} could not be written: {type(fault).__name__}: {fault}")
        discard(path)


def discard(*paths: Path) -> None:
    """Remove files that could not be brought up to date, since they may be of another variant."""
    for path in paths:
        with suppress(OSError):
            path.unlink()
