"""Reads the variants of work directories for a comparison. Nothing is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.messages import UserError, note, suggest
from orchestrator.plan.plan import Plan
from orchestrator.results.comparison import Comparison, Variant, conflict
from orchestrator.results.ranking import Ranking
from orchestrator.results.reading import done_steps, read_results
from orchestrator.results.rows import Results
from orchestrator.run.store.status import standing, survey
from orchestrator.run.store.workdir import Workdir

MOST_IN_REPORT = 12


@dataclass(frozen=True)
class Overview:
    """Variants as a sweep or a report shows them: the table of those that have scores, and what to say."""

    variants: list[Variant]
    comparison: Comparison | None
    remarks: list[str]

    def text(self, style: str | None = None, **options: bool) -> str:
        """The table, and for a terminal the remarks too."""
        table = [self.comparison.text(style, **options)] if self.comparison else []
        return table[0] if style and table else "\n\n".join([*table, "\n".join(self.remarks)])


def read_variant(workdir: Workdir, plan: Plan) -> Variant:
    done = done_steps(standing(workdir, plan, survey(workdir, plan)))
    return Variant(workdir.root, read_results(workdir, plan, done))


def compare(directories: Sequence[Path], wanted: Sequence[str], baseline: str | None) -> Comparison:
    """Compare the scored variants of some directories, or only those that are `wanted`.

    `baseline` is a variant, or a directory for its latest. By default it is the first directory's variant
    with the fewest --set options, and of those the one that was run longest ago.
    """
    plans: list[tuple[Workdir, Plan]] = []
    for workdir in map(Workdir, dict.fromkeys(directory.resolve() for directory in directories)):
        if baseline and Path(baseline).resolve() == workdir.root:
            baseline = workdir.plan().variant
        workdir.plan()  # refuses a directory in which nothing has been run
        own = sorted(workdir.variants().values(), key=lambda plan: len(plan.options))
        plans += [(workdir, plan) for plan in own if not plan.sweep]
    known, named = [plan.variant for _, plan in plans], [*wanted, *filter(None, [baseline])]
    for name in (name for name in named if name not in known):
        raise UserError(f"there is no variant '{name}' to compare. {suggest(name, known)}")
    found = [read_variant(workdir, plan) for workdir, plan in plans if not wanted or plan.variant in named]
    if not (scored := [variant for variant in found if variant.cells]):
        raise UserError("no variant has a score yet.")
    if not (first := next((variant for variant in scored if baseline in (None, variant.id)), None)):
        raise UserError(f"the baseline {baseline} has no score yet.")
    if unscored := [variant.id for variant in found if not variant.cells]:
        note(f"these variants have no score yet, and are left out: {', '.join(unscored)}.")
    if reason := conflict(scored):
        raise UserError(f"{reason} Choose the variants with --variant ID.")
    return Comparison(scored, first)


def of_sweep(workdir: Workdir, sweep: Plan) -> Overview:
    """A sweep's variants with only the scores that it asked for, their comparison, and which is best."""
    plans = [workdir.plan(name) for name in sweep.sweep["commands"] if workdir.manifest(name).exists()]
    variants = [
        read_variant(workdir, replace(plan, scores=[s for s in plan.scores if s.step in sweep.steps]))
        for plan in plans
    ]
    if not (scored := [variant for variant in variants if variant.cells]):
        return Overview(variants, None, ["There are no scores yet."])
    if reason := conflict(scored):
        return Overview(variants, None, [reason])
    ranking = Ranking(sweep, variants)
    role = "the best" if ranking.best else "the first"
    return Overview(variants, Comparison(scored, ranking.best or scored[0], role), ranking.verdict())


def beside(workdir: Workdir, results: Results) -> Overview:
    """A variant and the directory's latest others, and a comparison of those that can be compared with it."""
    own = Variant(workdir.root, results)
    variants, scored, lines = [own], [own], []
    with suppress(UserError, OSError):  # a damaged variant is no reason to lose this one's report
        others = [plan for plan in workdir.variants().values() if not plan.sweep and plan.variant != own.id]
        if len(others) >= MOST_IN_REPORT:
            lines.append(f"These are the latest {MOST_IN_REPORT} variants. `orch compare` shows all.")
        for other in (read_variant(workdir, plan) for plan in others[1 - MOST_IN_REPORT :]):
            if reason := conflict([*scored, other]):
                lines.append(reason)
            else:
                variants.append(other)
                scored += [other] * bool(other.cells)
    return Overview(variants, Comparison(scored, own, "this variant") if len(scored) > 1 else None, lines)
