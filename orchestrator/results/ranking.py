"""Which variant of a sweep is the best, and in what sense."""

from statistics import fmean

from orchestrator.plan.plan import Plan
from orchestrator.results.comparison import Variant
from orchestrator.results.templates import listed


class Ranking:
    """Variants by the first metric's mean over the seeds, systems and directions that all of them score."""

    def __init__(self, sweep: Plan, variants: list[Variant]) -> None:
        self.sweep, self.variants, self.metric = sweep, variants, sweep.metrics[0]
        planned = [{(score.row, score.column) for score in variant.plan.scores} for variant in variants]
        self.shared = sorted(set.intersection(*planned)) if planned else []
        self.finished = [v for v in variants if self.shared and all(self.has(v, k) for k in self.shared)]
        self.best = self.best_on(self.shared) if self.finished else None

    def has(self, variant: Variant, key: tuple[str, str]) -> bool:
        cell = variant.cells.get(key)
        return cell is not None and not cell.unfinished and cell.value(self.metric.name) is not None

    def mean(self, variant: Variant, keys: list[tuple[str, str]]) -> float:
        return fmean(variant.cells[key].value(self.metric.name) or 0 for key in keys)

    def best_on(self, keys: list[tuple[str, str]]) -> Variant:
        return max(self.finished, key=lambda variant: self.metric.merit(self.mean(variant, keys)))

    def named(self, variant: Variant) -> str:
        """A variant with its swept values, which are its last options before `score_on`."""
        return f"{variant.id} ({', '.join(variant.plan.options[-1 - len(self.sweep.sweep['options']) : -1])})"

    def verdict(self) -> list[str]:
        """Name the best, say what that means, and give the command that scores it on test."""
        if (best := self.best) is None:
            return ["There is no best, since no combination has all its scores."]
        systems, columns = (list(dict.fromkeys(part)) for part in zip(*self.shared, strict=True))
        seeds, mean = len({score.seed for score in best.plan.scores}), self.mean(best, self.shared)
        total = len(self.sweep.sweep["commands"])
        among = f" of the {len(self.finished)} finished, out of {total}" * (len(self.finished) < total)
        who = listed(systems) if len(systems) < 5 else f"{len(systems)} systems"
        where = listed(columns) if len(columns) < 5 else f"{len(columns)} dev sets and directions"
        lines = [
            f"Best{among}: {self.named(best)}.",
            f"Its {self.metric.title} is {self.metric.text(mean)}, as the mean of {who} on {where}"
            + f", over {seeds} seeds" * (seeds > 1)
            + "."
            + " --only MODEL chooses for fewer." * (len({score.system for score in best.plan.scores}) > 1),
        ]
        if tied := [v.id for v in self.finished if v is not best and self.mean(v, self.shared) == mean]:
            lines.append(f"It ties with {listed(tied)}, and is only the first of them.")
        others: dict[Variant, list[str]] = {}
        for system in systems:
            keys = [key for key in self.shared if key[0] == system]
            if self.mean(own := self.best_on(keys), keys) != self.mean(best, keys):
                others.setdefault(own, []).append(system)
        lines += [f"For {listed(names)} alone, the best is {self.named(v)}." for v, names in others.items()]
        return [
            *lines,
            "This scores the best on test, and trains nothing:",
            f"  {self.sweep.sweep['commands'][best.id]}",
        ]
