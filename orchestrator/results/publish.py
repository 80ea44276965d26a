"""Writes a variant's results.json and report.html from what has finished.

Only the latest variant has them at the top of the work directory, along with the links.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orchestrator.files import write_json, write_text
from orchestrator.messages import UserError, note
from orchestrator.plan.plan import Plan
from orchestrator.results import variants
from orchestrator.results.formats import terminal
from orchestrator.results.reading import done_steps, read_results
from orchestrator.results.report import page
from orchestrator.run.store import links
from orchestrator.run.store.status import Status, standing
from orchestrator.run.store.workdir import Workdir

FORMAT = 1  # of results.json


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
        sweep = variants.of_sweep(workdir, plan) if plan.sweep else None
    except UserError:
        discard(json, html)
        raise
    text = sweep.text() if sweep else terminal(results)
    rows = [row for variant in sweep.variants for row in variant.results.rows] if sweep else results.rows
    with noting_faults(json):
        head = {"format": FORMAT, "variant": plan.variant, "warnings": results.warnings}
        write_json(json, head | {"scores": [row for _, row in rows]})
    with noting_faults(html):
        shown = sweep or variants.beside(workdir, results)
        write_text(html, page.render(workdir.root, results, statuses, shown))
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
