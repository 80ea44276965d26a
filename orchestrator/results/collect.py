"""The finished scores of a plan, in the form of results.json."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from orchestrator.files import read_json
from orchestrator.plan.plan import Plan, Score

FORMAT = 1
SIGNIFICANT = 0.05
NOISY = 0.05  # if more of the reference than this seems off target, a system's rate means nothing
IDENTITY = ("system", "route", "source", "target", "testset", "seed")
Result = dict[str, Any]


@dataclass(frozen=True)
class Finished:
    """Each score that may be published, with its result."""

    results: list[tuple[Score, Result]]
    withheld: list[tuple[Score, list[str]]]  # finished too, each with its checks that have not passed
    ceilings: dict[str, float]  # by language: the BLEU of a perfect translation after preparation

    def __iter__(self) -> Iterator[tuple[Score, Result]]:
        return iter(self.results)


def collect(root: Path, plan: Plan, done: Collection[str]) -> Finished:
    """Read the finished scores. One whose data has not passed its checks is neither shown nor a rival."""
    scored = [(s, [check for check in s.checks if check not in done]) for s in plan.scores if s.step in done]
    measured = [(score, read_json(root / score.scores)) for score, unmet in scored if not unmet]
    variant, ceilings = plan.variant, ceilings_of(root, plan, done)
    bleu = {(score.row, score.column, score.seed): figures["bleu"] for score, figures in measured}
    finished = []
    for score, figures in measured:
        p_values: dict[str, float] = {}
        marks = []
        for mark, rivals in score.marks.items():
            measured_too = all((rival, score.column, score.seed) in bleu for rival in rivals)
            if measured_too and str(PurePosixPath(score.p_values[mark]).parent) in done:
                p_values |= zip(rivals, read_json(root / score.p_values[mark]), strict=True)
                if beats(figures["bleu"], {r: bleu[r, score.column, score.seed] for r in rivals}, p_values):
                    marks.append(mark)
        identity = {name: getattr(score, name) for name in IDENTITY}
        reports = {text: read_json(root / step / "report.json") for text, step in score.overlaps.items()}
        more = {
            "off_target": trusted_off_target(figures["off_target"], figures["reference_off_target"]),
            "p_values": p_values,
            "marks": marks,
            "hypothesis": score.hypothesis,
            "reference": score.reference,
            "given_reference": score.given,
            "variant": variant,
            "ceiling": ceilings.get(score.target),
            "seen": {text: [r["overlap"], r["lines"]] for text, r in reports.items() if r["overlap"]},
        }
        finished.append((score, identity | figures | more))
    return Finished(finished, [(score, unmet) for score, unmet in scored if unmet], ceilings)


def ceilings_of(root: Path, plan: Plan, done: Collection[str]) -> dict[str, float]:
    """The lowest BLEU that a dev reference of each language has after preparation and its inverse."""
    reports = [
        read_json(root / step.dir / "report.json")
        for step in plan.steps.values()
        if step.name.startswith("check-round-trip.") and "report.json" in step.makes and step.dir in done
    ]
    return {r["language"]: r["bleu"] for r in sorted(reports, key=lambda report: -report["bleu"])}


def trusted_off_target(share: float | None, reference_share: float | None) -> float | None:
    """A system's off-target rate, unless the identifier often errs on the reference itself."""
    return None if reference_share is None or reference_share > NOISY else share


def beats(bleu: float, rivals: dict[str, float], p_values: dict[str, float]) -> bool:
    """Whether a system is significantly better than the best of its rivals, or than all that tie for best."""
    best = max(rivals.values())
    return bleu > best and all(p_values[name] < SIGNIFICANT for name in rivals if rivals[name] == best)
