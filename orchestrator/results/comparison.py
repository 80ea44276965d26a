"""Several variants in one table: the settings that differ, the scores, and tests against a baseline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from orchestrator.messages import UserError
from orchestrator.plan.plan import Metric, Plan, Score
from orchestrator.results import formats
from orchestrator.results.legend import legend
from orchestrator.results.rows import SIGNIFICANT, Results
from orchestrator.results.statistics import BOOTSTRAP, NFC, Measurement
from orchestrator.results.tables import Cell, Table, all_systems
from orchestrator.results.templates import listed
from orchestrator.run.store.differences import PRESENTATION, differing, is_under

BETTER, WORSE = "*", "†"
MOST_SETTINGS = 6  # columns of a table; CSV has them all


@dataclass(frozen=True, eq=False)
class Variant:
    """The results of one variant of a work directory."""

    root: Path
    results: Results
    measurements: dict[tuple[str, str], Measurement] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.results.plan

    @cached_property
    def id(self) -> str:
        return self.plan.variant

    @cached_property
    def cells(self) -> dict[tuple[str, str], Cell]:
        """Its finished cells, by system and column."""
        return {(cell.score.row, cell.score.column): cell for cell in all_systems(self.results).cells}

    def measurement(self, score: Score, metric: str) -> Measurement:
        if (key := (score.scores, metric)) not in self.measurements:
            self.measurements[key] = Measurement.of(self.root, score, metric)
        return self.measurements[key]


def all_metrics(variants: list[Variant]) -> dict[str, Metric]:
    return {metric.name: metric for variant in variants for metric in variant.plan.metrics}


def conflict(variants: list[Variant]) -> str | None:
    """Say why some variants' scores may not share a column, if there is a reason."""
    first: dict[tuple[str, str], tuple[str, Variant]] = {}
    metrics = all_metrics(variants)
    for variant in variants:
        for score, row in variant.results.rows:
            found = {"references": variant.measurement(score, "bleu").references}
            for name in (name for name in metrics if name in row["metrics"]):
                signature = row["metrics"][name]["signature"].removesuffix(NFC).replace(BOOTSTRAP, "")
                found[f"{metrics[name].title} signatures"] = signature
            for what, own in found.items():
                theirs, other = first.setdefault((score.column, what), (own, variant))
                if theirs != own:
                    names = " and ".join(f"{each.id} in {each.root}" for each in (other, variant))
                    return f"{names} have different {what} for {score.column}, so they cannot be compared."
    return None


class Comparison:
    def __init__(self, variants: list[Variant], baseline: Variant, role: str = "the baseline") -> None:
        self.variants, self.baseline, self.role = variants, baseline, role
        self.metric = baseline.plan.metrics[0]
        if reason := conflict(variants):
            raise UserError(reason)
        # Each system of each variant is a row, and its name there is made unique by the variant.
        self.names = {
            v: v.id + "'" * [w.id for w in variants[:n]].count(v.id) for n, v in enumerate(variants)
        }
        systems = dict.fromkeys(system for variant in variants for system, _ in variant.cells)
        self.rows = {f"{self.names[v]} {system}": (v, system) for system in systems for v in variants}
        self.tests = {(v, key): self.test(v, key) for v in variants for key in v.cells}

    def test(self, variant: Variant, key: tuple[str, str]) -> tuple[str, float | None]:
        """A cell's mark against the same cell of the baseline, and the largest p-value among its seeds.

        Seeds are paired where both have the same ones. Otherwise each meets every one of the other.
        """
        cells, name = (variant.cells[key], self.baseline.cells.get(key)), self.metric.name
        if variant is self.baseline or any(not c or c.unfinished or c.value(name) is None for c in cells):
            return "", None
        own, theirs = (
            {score.seed: each.measurement(score, name) for score in each.cells[key].planned}
            for each in (variant, self.baseline)
        )
        pairs = [
            (own[a], theirs[b]) for a, b in product(own, theirs) if a == b or own.keys() != theirs.keys()
        ]
        p_value = max(a.p_value(b) for a, b in pairs)
        marks = {
            BETTER if self.metric.merit(a.score) > self.metric.merit(b.score) else WORSE for a, b in pairs
        }
        return marks.pop() if len(marks) == 1 and p_value < SIGNIFICANT else "", p_value

    @cached_property
    def settings(self) -> dict[str, dict[Variant, str]]:
        """What differs between the variants: settings, first those from the command line, and then files."""
        plans = [variant.plan for variant in self.variants]
        given = [option.partition("=")[0] for plan in plans for option in plan.options]
        found: dict[str, list[str]] = {}
        columns = differing(plans)
        for key in dict.fromkeys([*(k for g in given for k in columns if is_under(k, [g])), *columns]):
            values = columns[key]
            last = key.rpartition(".")[2]  # `finetuning` may only repeat what was set for `training`
            repeats = key not in given and any(
                k.endswith(f".{last}") and v == values for k, v in found.items()
            )
            if not repeats and not is_under(key, [*PRESENTATION, "score_on", "metrics"]):
                found[key] = values
        files = [{f: d[:8] for step in plan.steps.values() for f, d in step.files.items()} for plan in plans]
        for file in dict.fromkeys(file for each in files for file in each):
            if len({each[file] for each in files if file in each}) > 1:
                found[file] = [each.get(file, "") for each in files]
        if len({variant.root for variant in self.variants}) > 1:
            found = {"Directory": [str(variant.root) for variant in self.variants]} | found
        return {key: dict(zip(self.variants, values, strict=True)) for key, values in found.items()}

    def joined(self, marked: bool) -> Results:
        """All results as those of one plan, from which the usual tables, legend and CSV follow."""

        def renamed(variant: Variant, score: Score) -> Score:
            return replace(score, system=f"{self.names[variant]} {score.system}", marks={})

        rows = [
            (renamed(v, score), row | {"marks": list(self.tests[v, (score.row, score.column)][0] * marked)})
            for v in self.variants
            for score, row in v.results.rows
        ]
        scores = [renamed(variant, score) for variant in self.variants for score in variant.plan.scores]
        plan = replace(self.baseline.plan, scores=scores, tables={"": list(self.rows)}, published=None)
        plan = replace(plan, metrics=list(all_metrics([self.baseline, *self.variants]).values()))
        warnings = dict.fromkeys(text for variant in self.variants for text in variant.results.warnings)
        return Results(plan, rows, {}, {}, list(warnings))

    @cached_property
    def table(self) -> Table:
        """The table, with every metric if they fit side by side, and otherwise with the first."""
        whole = all_systems(self.joined(marked=True))
        shown = {"Variant": {v: v.id for v in self.variants}} | dict(
            list(self.settings.items())[:MOST_SETTINGS]
        )
        front = {
            key: {r: f"{texts[v]:.60}" for r, (v, _) in self.rows.items()} for key, texts in shown.items()
        }
        front["System"] = {row: system for row, (_, system) in self.rows.items()}
        return replace(whole, title="Variants", front=front).showing()[0]

    @cached_property
    def legend(self) -> list[str]:
        joined, seeds = self.joined(marked=False), {v: {s.seed for s in v.plan.scores} for v in self.variants}
        lines = legend(joined, "notation")
        if 0 < len(single := [v.id for v in self.variants if len(seeds[v]) == 1]) < len(seeds):
            lines.append(f"With one seed, as in {listed(single)}, ± is half the 95% bootstrap interval.")
        if len(self.variants) > 1:
            every = ", for every seed" * any(len(each) > 1 for each in seeds.values())
            lines.append(
                f"{BETTER} means better and {WORSE} worse in {self.metric.title} than the same system of "
                f"{self.role}, {self.baseline.id} (p < {SIGNIFICANT} by paired bootstrap{every})."
            )
        theirs = {column for _, column in self.baseline.cells}
        if lacking := [column for column in self.table.columns if column not in theirs]:
            lines.append(f"There are no marks on {listed(lacking)}, where {self.role} has no score.")
        if hidden := list(self.settings)[MOST_SETTINGS:]:
            lines.append(f"{len(hidden)} more settings differ, such as {hidden[0]}. The CSV has them all.")
        withheld = (f"{v.id}: {line}" for v in self.variants for line in legend(v.results, "failed_checks"))
        return [*lines, *withheld, *legend(joined, "signatures")]

    def more_fields(self, cell: Cell) -> dict[str, Any]:
        variant, system = self.rows[cell.score.row]
        tested = {
            "baseline": self.baseline.id,
            "p_value": self.tests[variant, (system, cell.score.column)][1],
        }
        return tested | {key: values[variant] for key, values in self.settings.items()}

    def text(self, style: str | None = None, **options: bool) -> str:
        """The table in one of the formats, or else for a terminal."""
        joined = self.joined(marked=True)
        if style == "csv":
            return formats.spreadsheet(joined, self.more_fields)
        return formats.written(style, joined.warnings, [self.table], self.legend, **options)
