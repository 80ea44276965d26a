"""Reads the finished scores of a plan as rows: one for each system, route, test set, direction and seed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.files import read_json
from orchestrator.plan.plan import Plan, Score

SIGNIFICANT = 0.05
NOISY = 0.05  # if more of the reference than this seems off target, a system's rate means nothing
IDENTITY = ("system", "route", "source", "target", "testset", "seed")
Row = dict[str, Any]  # a score as results.json has it


@dataclass(frozen=True)
class Results:
    plan: Plan
    rows: list[tuple[Score, Row]]  # each with the score as it was planned
    withheld: dict[str, list[Score]]  # finished scores that have no row, by the check that has not passed
    ceilings: dict[str, float]  # by language: the BLEU of a perfect translation after preparation
    warnings: Sequence[str]  # what a reader must know before trusting any score


def collect(root: Path, plan: Plan, done: Collection[str], warnings: Sequence[str] = ()) -> Results:
    """Read the finished scores. One whose data has not passed its checks is neither shown nor a rival."""
    measured, withheld = [], dict[str, list[Score]]()
    for score in (score for score in plan.scores if score.step in done):
        unmet = [check for check in score.checks if check not in done]
        for check in unmet:
            withheld.setdefault(check, []).append(score)
        if not unmet:
            measured.append((score, read_json(root / score.scores)))
    # Of a language's several dev sets and vocabularies, the one with the lowest ceiling counts.
    trips = [read_json(root / step / "report.json") for step in plan.round_trips if step in done]
    ceilings = {trip["language"]: trip["bleu"] for trip in sorted(trips, key=lambda trip: -trip["bleu"])}
    bleu = {(score.row, score.column, score.seed): figures["bleu"] for score, figures in measured}
    variant, rows = plan.variant, []
    for score, figures in measured:
        p_values, marks = dict[str, float](), []
        for mark, names in score.marks.items():
            rivals = {name: bleu[key] for name in names if (key := (name, score.column, score.seed)) in bleu}
            if rivals.keys() == set(names) and score.comparisons[mark] in done:
                p_values |= zip(names, read_json(root / score.p_values[mark]), strict=True)
                if beats(figures["bleu"], rivals, p_values):
                    marks.append(mark)
        overlaps = {text: read_json(root / step / "report.json") for text, step in score.overlaps.items()}
        row = {name: getattr(score, name) for name in IDENTITY} | figures
        row.update(
            off_target=trusted_off_target(figures["off_target"], figures["reference_off_target"]),
            p_values=p_values,
            marks=marks,
            hypothesis=score.hypothesis,
            reference=score.reference,
            given_reference=score.given,
            variant=variant,
            ceiling=ceilings.get(score.target),
            seen={text: [r["overlap"], r["lines"]] for text, r in overlaps.items() if r["overlap"]},
        )
        rows.append((score, row))
    return Results(plan, rows, withheld, ceilings, warnings)


def trusted_off_target(share: float | None, reference_share: float | None) -> float | None:
    """A system's off-target rate, or None if the language identifier often errs on the reference itself."""
    return None if reference_share is None or reference_share > NOISY else share


def beats(bleu: float, rivals: dict[str, float], p_values: dict[str, float]) -> bool:
    """Whether a system is significantly better than the best of its rivals, or than all that tie for best."""
    best = max(rivals.values())
    return bleu > best and all(p_values[name] < SIGNIFICANT for name in rivals if rivals[name] == best)
