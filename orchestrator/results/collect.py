"""The finished scores of a plan, in the form of results.json."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from orchestrator.files import read_json
from orchestrator.plan.plan import Plan, Score

FORMAT = 1
SIGNIFICANT = 0.05
IDENTITY = ("system", "route", "source", "target", "testset", "seed")
Result = dict[str, Any]
Finished = list[tuple[Score, Result]]


def collect(root: Path, plan: Plan, done: Collection[str]) -> Finished:
    measured = [(score, read_json(root / score.scores)) for score in plan.scores if score.step in done]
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
        files = {"hypothesis": score.hypothesis, "reference": score.reference}
        finished.append((score, identity | figures | {"p_values": p_values, "marks": marks} | files))
    return finished


def beats(bleu: float, rivals: dict[str, float], p_values: dict[str, float]) -> bool:
    """Whether a system is significantly better than the best of its rivals, or than all that tie for best."""
    best = max(rivals.values())
    return bleu > best and all(p_values[name] < SIGNIFICANT for name in rivals if rivals[name] == best)
