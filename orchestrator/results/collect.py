"""The finished scores of a plan, in the form of results.json."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from orchestrator.files import read_json
from orchestrator.plan.plan import Plan

FORMAT = 1
SIGNIFICANT = 0.05
Result = dict[str, Any]


def collect(root: Path, plan: Plan, done: Collection[str]) -> list[Result]:
    finished = {
        (s.row, s.column, s.seed): (s, read_json(root / s.scores)) for s in plan.scores if s.step in done
    }
    results = []
    for score, figures in finished.values():
        p_values, marks = {}, ""
        if score.p_values and str(Path(score.p_values).parent) in done:
            p_values = dict(zip(score.rivals, read_json(root / score.p_values), strict=True))
            for mark, rivals in score.marks.items():
                bleu, best = max(
                    (finished[rival, score.column, score.seed][1]["bleu"], rival) for rival in rivals
                )
                if figures["bleu"] > bleu and p_values[best] < SIGNIFICANT:
                    marks += mark
        names = ("system", "route", "source", "target", "testset", "seed")
        files = {"hypothesis": score.hypothesis, "reference": score.reference}
        results.append(
            {n: getattr(score, n) for n in names} | figures | {"p_values": p_values, "marks": marks} | files
        )
    return results
