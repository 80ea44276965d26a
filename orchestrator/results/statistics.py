"""Each sentence's statistics under a metric, and the interval and the paired test that follow from them.

The resamples are sacreBLEU's own, so the figures are those of its --confidence and --paired-bs. They are
computed for all resamples at once, which is quick enough to do whenever a table is shown.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orchestrator.files import read_json, write_text
from orchestrator.messages import UserError
from orchestrator.plan.plan import Score

RESAMPLES, SEED = 1000, 12345
BOOTSTRAP = f"|bs:{RESAMPLES}|seed:{SEED}"  # in a signature, except for chrF in format 1
NFC = "|norm:nfc"  # ends a signature if normalising changed the text
Array = NDArray[np.float64]


def ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def bleu(sums: Array) -> Array:
    length, wanted, correct, total = sums[0], sums[1], sums[2:6], sums[6:]
    smoothed = np.where(correct > 0, correct, 0.5 ** np.cumsum(correct == 0, axis=0))
    brevity = np.exp(np.minimum(0, 1 - ratio(wanted, length)))
    return np.where(correct.any(axis=0), 100 * brevity * ratio(smoothed, total).prod(axis=0) ** 0.25, 0)


def chrf(sums: Array) -> Array:
    found, wanted, correct = sums[0::3], sums[1::3], sums[2::3]
    orders = ((found > 0) & (wanted > 0)).sum(axis=0, dtype=np.float64)
    precision, recall = (ratio(ratio(correct, total).sum(axis=0), orders) for total in (found, wanted))
    return 100 * ratio(5 * precision * recall, 4 * precision + recall)


# Each takes a row of sums for each statistic. With it stands the range of its scores.
FORMULAS: dict[str, tuple[Callable[[Array], Array], float, float]] = {
    "bleu": (bleu, 0, 100),
    "chrf": (chrf, 0, 100),
    "ter": (lambda sums: 100 * ratio(sums[0], sums[1]), 0, np.inf),
    "mean": (lambda sums: ratio(sums[0], sums[1]), -np.inf, np.inf),
}


@lru_cache(maxsize=4)
def draws(lines: int) -> Array:
    """How often each resample draws each line."""
    chosen = np.random.default_rng(SEED).choice(lines, size=(RESAMPLES, lines))
    return np.array([np.bincount(row, minlength=lines) for row in chosen], float)


@dataclass(frozen=True)
class Measurement:
    """What one metric makes of one translation of a test set."""

    score: float
    signature: str
    references: str  # a hash of their text
    formula: str  # from the sums of the statistics to a score
    statistics: list[list[float]]  # for each sentence

    @staticmethod
    def of(root: Path, score: Score, metric: str) -> Measurement:
        """Read a finished score of a work directory."""
        if metric in score.statistics:
            return Measurement(**read_json(root / score.statistics[metric]))
        if score.statistics or metric not in ("bleu", "chrf"):
            raise UserError(
                f"{score.row} has no {metric} score in {root}. Add it to `metrics` and run again."
            )
        from orchestrator.results.metrics import measure_again  # format 1 kept no statistics

        return measure_again(metric, root / score.hypothesis, root / score.reference, root / score.scores)

    def write(self, path: Path) -> None:
        write_text(path, json.dumps({field.name: getattr(self, field.name) for field in fields(self)}) + "\n")

    @cached_property
    def resampled(self) -> Array:
        return FORMULAS[self.formula][0]((draws(len(self.statistics)) @ np.array(self.statistics, float)).T)

    @property
    def interval(self) -> list[float]:
        """The two ends of the 95% bootstrap interval, with the score in the middle unless one is cut off."""
        ordered, (_, least, most) = np.sort(self.resampled), FORMULAS[self.formula]
        margin = float(ordered[-1 - RESAMPLES // 40] - ordered[RESAMPLES // 40]) / 2
        return [max(least, self.score - margin), min(most, self.score + margin)]

    def p_value(self, other: Measurement) -> float:
        """Test the difference from another system by paired bootstrap, whichever of the two is better."""
        if self.references != other.references:
            raise UserError("scores on different references cannot be compared.")
        if self.signature.removesuffix(NFC) != other.signature.removesuffix(NFC):
            raise UserError(f"a score by {self.signature} cannot be compared with one by {other.signature}.")
        if self.score == other.score:  # where sacreBLEU gives its smallest p-value
            return 1.0
        gaps = np.abs(self.resampled - other.resampled)
        return (int((gaps - gaps.mean() > abs(self.score - other.score)).sum()) + 1) / (RESAMPLES + 1)
