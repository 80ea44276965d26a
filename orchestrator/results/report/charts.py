"""The geometry of the charts. Every position is a percentage, so that a chart fits any width."""

import json
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from orchestrator.plan.plan import Plan
from orchestrator.results.report.lineage import ancestry
from orchestrator.results.tables import Table

MOST_POINTS = 60  # drawn of one training
MEASURES = {"dev_bleu": "dev BLEU", "dev_perplexity": "dev perplexity"}  # the better first
Checkpoints = list[dict[str, float]]
Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False

    @staticmethod
    def up_to(value: float) -> Axis:
        """An axis from 0 to a round number."""
        unit = 10 ** math.floor(math.log10(max(value, 1)))
        return Axis(0, unit * next(n for n in (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10) if n * unit >= value))

    @staticmethod
    def around(low: float, high: float) -> Axis:
        """An axis on a log scale, between powers of two."""
        return Axis(2 ** math.floor(math.log2(low)), 2 ** (math.floor(math.log2(high)) + 1), log=True)

    def place(self, value: float) -> float:
        """How far along the axis a value is, in percent."""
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
class Curve:
    """A model's training, for every seed, after those of its ancestors."""

    names: list[str]  # of its ancestors, and then its own
    measure: str
    axis: Axis
    updates: int
    last: float  # the mean over seeds
    seeds: list[list[Points]]  # for each seed, a line for each of the names
    running: bool = False
    start: str | None = None  # the pretrained model that its first ancestor began from
    colours: tuple[int, ...] = ()  # where variants are laid over one another: the variant of each of `seeds`


def score_axis(table: Table) -> Axis:
    """One axis for the bars of every column, which show the first metric."""
    name = table.metrics[0].name
    values = [cell.value(name) or 0 for cell in table.cells]
    ends = [value + (cell.spread(name) or 0) for value, cell in zip(values, table.cells, strict=True)]
    top = max([0, *ends, *(cell.published or 0 for cell in table.cells if name == "bleu")])
    high = Axis.up_to(min(top, 100) if max([0, *values]) < 100.01 else top).high  # an interval may pass 100
    return Axis(-Axis.up_to(-min(values)).high if min([0, *values]) < 0 else 0, high)


def curves(
    root: Path, plan: Plan, done: Collection[str], running: Collection[str] = ()
) -> dict[str, list[Curve]]:
    """The finished and running trainings, by family. A whole child's parent may have lost its files."""
    checkpoints = {
        m.step: read_checkpoints(root / m.step) for m in plan.models if m.step in done or m.step in running
    }
    begun = [model for model in plan.models if model.step in done or checkpoints.get(model.step)]
    found: dict[str, list[Curve]] = {}
    for name, family in {model.model: model.family for model in begun}.items():
        chains = [ancestry(plan, model) for model in begun if model.model == name]
        seeds = [[checkpoints.get(model.step, []) for model in chain] for chain in chains]
        if drawn := curve([model.model for model in chains[0]], seeds):
            unfinished = any(chain[-1].step in running for chain in chains)
            found.setdefault(family, []).append(replace(drawn, running=unfinished, start=chains[0][0].parent))
    return found


def overlays(root: Path, plans: list[Plan]) -> list[Curve]:
    """For each model that variants train differently, all those trainings as far as they have come."""
    trainings: dict[str, dict[str, int]] = {}  # by model and step: the first variant that has it
    for number, plan in enumerate(plans):
        for model in plan.models:
            trainings.setdefault(model.model, {}).setdefault(model.step, number)
    found = []
    for name, steps in trainings.items():
        lines = [(n, read) for step, n in steps.items() if (read := read_checkpoints(root / step))]
        if len({n for n, _ in lines}) > 1 and (drawn := curve([name], [[read] for _, read in lines])):
            found.append(replace(drawn, colours=tuple(n for n, _ in lines)))
    return found


def read_checkpoints(training: Path) -> Checkpoints:
    """A training's checkpoints, up to a line that is damaged or still being written."""
    found: Checkpoints = []
    with suppress(OSError, ValueError):
        found.extend(
            json.loads(line) for line in (training / "metrics.jsonl").read_bytes().splitlines() if line
        )
    return found


def curve(names: list[str], seeds: list[list[Checkpoints]]) -> Curve | None:
    """Draw each seed's trainings end to end, in a measure that all have, or else that the last has."""
    shared = [key for key in MEASURES if all(series(each, key) for seed in seeds for each in seed)]
    own = [key for key in MEASURES if all(series(seed[-1], key) for seed in seeds)]
    if (key := next(iter(shared + own), None)) is None:
        return None
    lines = [
        [series(each, key, sum(c[-1]["updates"] for c in seed[:n] if c)) for n, each in enumerate(seed)]
        for seed in seeds
    ]
    updates, values = zip(*(point for seed in lines for line in seed for point in line), strict=True)
    across = Axis(0, max(*updates, 1))
    up = Axis.up_to(min(max(values), 100)) if key == "dev_bleu" else Axis.around(min(values), max(values))
    placed = [
        [[(across.place(x), round(100 - up.place(y), 1)) for x, y in line] for line in s] for s in lines
    ]
    return Curve(names, MEASURES[key], up, int(across.high), fmean(s[-1][-1][1] for s in lines), placed)


def series(checkpoints: Checkpoints, key: str, start: float = 0) -> Points:
    """The finite values of a measure against updates from `start`, thinned so that the last one stays."""
    points = [
        (start + row["updates"], row[key])
        for row in checkpoints
        if row.get(key) is not None and math.isfinite(row[key])
    ]
    return points[:: -math.ceil(len(points) / MOST_POINTS) or 1][::-1]
