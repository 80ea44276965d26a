"""Renders report.html: one file with no script and no link to anything outside it."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from orchestrator.corpus.read.fetched import CONTENTS
from orchestrator.files import read_json
from orchestrator.plan.plan import Plan
from orchestrator.results.legend import legend
from orchestrator.results.report import charts, lineage, samples
from orchestrator.results.rows import Results
from orchestrator.results.tables import PAPER, all_systems, recipe_tables
from orchestrator.results.templates import JINJA
from orchestrator.results.variants import Overview
from orchestrator.run.store.status import Status


def render(
    root: Path, results: Results, statuses: dict[str, Status], overview: Overview | None = None
) -> str:
    plan, whole = results.plan, all_systems(results)
    marks = {directory: status.mark for directory, status in statuses.items() if status.mark}
    seconds = {directory: mark.finished - mark.started for directory, mark in marks.items()}
    toolkits: dict[str, set[str]] = {}  # the packages in each toolkit's environment when its steps ran
    for mark in marks.values():
        for name, packages in mark.versions.items():
            toolkits.setdefault(name, set()).update(packages)
    running = {directory for directory, status in statuses.items() if status.state == "running"}
    overlays = charts.overlays(root, [variant.plan for variant in overview.variants]) if overview else []
    return JINJA.get_template("report/report.html.j2").render(
        vars(results),
        statuses=statuses,
        done=marks,
        whole=whole,
        tables=[table.showing(PAPER) for table in recipe_tables(results)],
        legend={part: legend(results, part) for part in ("reading", "off_target", "signatures")},
        score_axis=charts.score_axis(whole),
        curves=charts.curves(root, plan, marks, running),
        overview=overview,
        overlays=overlays,
        has_variants=overview and (overview.comparison or overview.remarks or overlays),
        samples=samples.examples(root, whole, marks),
        outline=lineage.outline(plan),
        lineage=lineage.tree(plan),
        line_counts=list(line_counts(root, plan, marks)),
        cited=cited(root, plan, marks),
        seconds=seconds,
        stage_seconds={
            stage: sum(seconds.get(step.dir, 0) for step in steps)
            for stage in plan.stages
            if (steps := [step for step in plan.steps.values() if step.stage == stage])
        },
        longest_first=sorted(plan.steps.values(), key=lambda step: -seconds.get(step.dir, -1)),
        toolkits=toolkits,
    )


def cited(root: Path, plan: Plan, done: Collection[str]) -> list[dict[str, Any]]:
    """The id, the addresses and the citations of each public corpus that has been fetched."""
    steps = (step for step in plan.steps.values() if step.traits.online and step.dir in done)
    notes = (root / step.dir / folder / CONTENTS for step in steps for folder in step.makes)
    return [read_json(note) for note in notes if note.is_file()]


def line_counts(root: Path, plan: Plan, done: Collection[str]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """Each finished step that may drop lines, with how many it kept, and how many it dropped by reason."""
    for step in plan.steps.values():
        if step.dir in done and "report.json" in step.makes:
            match read_json(root / step.dir / "report.json"):
                case {"kept": kept, "dropped": dropped} | {"lines": kept, "dropped": dropped}:
                    yield step.name, kept, dropped
                case {"sets": {"rest": kept, **held_out}}:
                    yield step.name, kept, {f"held out as {name}": n for name, n in held_out.items()}
