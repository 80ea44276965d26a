"""The geometry of the charts. Every position is a percentage, so that a chart fits any width."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from orchestrator.plan.plan import Plan, Trained
from orchestrator.results.lineage import family
from orchestrator.results.tables import Cell, Table

MOST_POINTS = 60  # drawn of one training
MEASURES = {"dev_bleu": "dev BLEU", "dev_perplexity": "dev perplexity"}  # the first that there is
Checkpoints = list[dict[str, float]]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False

    @staticmethod
    def up_to(value: float) -> "Axis":
        """For BLEU: from 0 to a round number."""
        unit, value = 10 if value > 10 else 1, min(value, 100)
        return Axis(0, unit * next(n for n in (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10) if n * unit >= value))

    @staticmethod
    def around(low: float, high: float) -> "Axis":
        """On a log scale, between powers of two."""
        return Axis(2 ** math.floor(math.log2(low)), 2 ** (math.floor(math.log2(high)) + 1), log=True)

    def place(self, value: float) -> float:
        low, at, high = map(math.log if self.log else float, (self.low, value, self.high))
        return round(100 * min(max((at - low) / (high - low), 0), 1), 1)

    @property
    def ticks(self) -> list[str]:
        """Labels for the top, the middle and the bottom."""
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        return [
            f"{value:,.0f}" if 100 <= value < 1e6 else f"{value:.3g}"
            for value in (self.high, middle, self.low)
        ]


@dataclass(frozen=True)
class Bars:
    title: str
    axis: Axis
    cells: dict[str, Cell]


@dataclass(frozen=True)
class Line:
    own: bool  # or an ancestor's
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Curve:
    """A model's training, for every seed, after those of its ancestors."""

    model: str
    ancestors: list[str]
    measure: str
    axis: Axis
    updates: int
    last: float  # the mean over seeds
    lines: list[Line]


def bars(table: Table) -> list[Bars]:
    """A chart for each column, all on one axis."""
    highest = max((max(c.bleu + (c.spread or 0), c.published or 0) for c in table.cells), default=0)
    return [Bars(column, Axis.up_to(highest), table.column(column)) for column in table.columns]


def curves(root: Path, plan: Plan, done: Collection[str]) -> dict[str, list[Curve]]:
    """The finished trainings, by family. A parent may have lost its files while its child is whole."""
    models = {model.name: model for model in plan.models}
    checkpoints = {name: metrics(root / m.step) if m.step in done else [] for name, m in models.items()}
    chains: dict[str, list[list[Trained]]] = {}
    for model in (model for model in plan.models if model.step in done):
        chain = [model]
        while parent := chain[0].parent:
            chain.insert(0, models[parent])
        chains.setdefault(model.model, []).append(chain)
    found: dict[str, list[Curve]] = {}
    for name, seeds in chains.items():
        runs = [[checkpoints[model.name] for model in chain] for chain in seeds]
        if drawn := curve(name, [model.model for model in seeds[0][:-1]], runs):
            found.setdefault(family(name), []).append(drawn)
    return found


def metrics(training: Path) -> Checkpoints:
    """A training's checkpoints, or none if their file is lost or damaged."""
    try:
        return [json.loads(line) for line in (training / "metrics.jsonl").read_bytes().splitlines() if line]
    except (OSError, ValueError):
        return []


def curve(model: str, ancestors: list[str], runs: list[list[Checkpoints]]) -> Curve | None:
    """`runs` has for each seed the trainings from the oldest to the model's own."""
    shared = [key for key in MEASURES if all(series(each, key, 0) for run in runs for each in run)]
    own = [key for key in MEASURES if all(series(run[-1], key, 0) for run in runs)]
    if (key := next(iter(shared + own), None)) is None:
        return None
    drawn = []
    for run in runs:
        start = 0.0
        for checkpoints in run:
            drawn.append((checkpoints is run[-1], series(checkpoints, key, start)))
            start += checkpoints[-1]["updates"] if checkpoints else 0
    updates, values = zip(*(point for _, points in drawn for point in points), strict=True)
    across = Axis(0, max(*updates, 1))
    up = Axis.up_to(max(values)) if key == "dev_bleu" else Axis.around(min(values), max(values))
    placed = [
        Line(is_own, [(across.place(x), round(100 - up.place(y), 1)) for x, y in points])
        for is_own, points in drawn
    ]
    last = sum(points[-1][1] for is_own, points in drawn if is_own) / len(runs)
    return Curve(model, ancestors, MEASURES[key], up, int(across.high), last, placed)


def series(checkpoints: Checkpoints, key: str, start: float) -> list[tuple[float, float]]:
    """The points that can be drawn, thinned from the last backwards."""
    points = [
        (start + row["updates"], row[key])
        for row in checkpoints
        if row.get(key) is not None and math.isfinite(row[key])
    ]
    return points[:: -math.ceil(len(points) / MOST_POINTS) or 1][::-1]
