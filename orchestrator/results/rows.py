"""Reads the finished scores of a plan as rows: one for each system, route, test set, direction and seed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.files import read_json
from orchestrator.plan.plan import Metric, Plan, Score
from orchestrator.results.statistics import NFC, Measurement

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
    found = {
        (score.row, score.column, score.seed): {
            name: Measurement.of(root, score, name)
            for name, step in score.measured_by.items()
            if step in done
        }
        for score, _ in measured
    }
    metrics = {
        key: metrics_of(figures, found[key]) for key, (_, figures) in zip(found, measured, strict=True)
    }
    variant, first, rows = plan.variant, plan.metrics[0], []
    for key, (score, figures) in zip(found, measured, strict=True):
        own, marks = metrics[key], []
        for mark, names in score.marks.items():
            rivals = {name: k for name in names if (k := (name, score.column, score.seed)) in found}
            for name, measurement in found[key].items():
                theirs = {rival: found[k][name] for rival, k in rivals.items() if name in found[k]}
                own[name]["p_values"] |= {rival: measurement.p_value(m) for rival, m in theirs.items()}
            if mark in score.p_values and (file := root / score.p_values[mark]).exists():
                own["bleu"]["p_values"] |= {
                    n: p for n, p in zip(names, read_json(file), strict=True) if n in rivals
                }
            if first.name in own and (p_values := own[first.name]["p_values"]).keys() >= set(names):
                scores = {rival: metrics[k][first.name]["score"] for rival, k in rivals.items()}
                marks += [mark] * beats(first, own[first.name]["score"], scores, p_values)
        overlaps = {text: read_json(root / step / "report.json") for text, step in score.overlaps.items()}
        row = {name: getattr(score, name) for name in IDENTITY} | figures
        row.update(
            off_target=trusted_off_target(figures["off_target"], figures["reference_off_target"]),
            metrics=own,
            p_values=own.get(first.name, {}).get("p_values", {}),
            marks=marks,
            hypothesis=score.hypothesis,
            reference=score.reference,
            given_reference=score.given,
            variant=variant,
            tuned=read_json(root / score.choice) if score.choice and (root / score.choice).exists() else None,
            ceiling=ceilings.get(score.target),
            seen={text: [r["overlap"], r["lines"]] for text, r in overlaps.items() if r["overlap"]},
        )
        rows.append((score, row))
    return Results(plan, rows, withheld, ceilings, warnings)


def metrics_of(figures: Row, measurements: dict[str, Measurement]) -> dict[str, Row]:
    """A row's `metrics`, as yet without p-values. Format 1 has only the figures to take them from."""
    norm = NFC * figures["signature"].endswith(NFC)
    known = {
        "bleu": (figures["bleu"], figures["signature"], figures["interval"]),
        "chrf": (figures["chrf"], figures["chrf_signature"], None),
    } | {
        name: (m.score, m.signature.removesuffix(NFC) + norm, m.interval) for name, m in measurements.items()
    }
    return {
        name: {"score": score, "signature": signature, "interval": interval, "p_values": {}}
        for name, (score, signature, interval) in known.items()
    }


def trusted_off_target(share: float | None, reference_share: float | None) -> float | None:
    """A system's off-target rate, or None if the language identifier often errs on the reference itself."""
    return None if reference_share is None or reference_share > NOISY else share


def beats(metric: Metric, score: float, rivals: dict[str, float], p_values: dict[str, float]) -> bool:
    """Whether a system is significantly better than the best of its rivals, or than all that tie for best."""
    best = max(rivals.values(), key=metric.merit)
    significant = all(p_values[name] < SIGNIFICANT for name in rivals if rivals[name] == best)
    return metric.merit(score) > metric.merit(best) and significant
