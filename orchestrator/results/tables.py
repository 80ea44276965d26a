"""Arranges the rows as the recipe's tables. A format then only has to escape and align their text."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, stdev

from orchestrator.plan.plan import Metric, Score
from orchestrator.results.rows import Results, Row

OFF, PAPER = "off", "paper"  # the measures that are not the titles of metrics
CAPTIONS = {OFF: "lines off target", PAPER: "the paper's BLEU"}
WIDEST = 8  # figures side by side; a table with more is split into one for each measure


@dataclass(frozen=True)
class Cell:
    """One system on one test set and direction, over all seeds."""

    planned: list[Score]  # one for each seed
    rows: list[Row]  # one for each finished seed
    published: float | None  # the paper's BLEU

    @property
    def score(self) -> Score:
        return self.planned[0]

    def mean(self, name: str) -> float | None:
        values = [row[name] for row in self.rows]
        return None if None in values else fmean(values)

    def value(self, metric: str) -> float | None:
        """The mean of a metric over the finished seeds, unless one of them still lacks it."""
        found = [row["metrics"].get(metric) for row in self.rows]
        return None if None in found else fmean(each["score"] for each in found)

    @property
    def unseeded(self) -> bool:
        """Whether several seeds share one translation, as they do for a file or a command."""
        return len(self.planned) > 1 and len({score.hypothesis for score in self.planned}) == 1

    def spread(self, metric: str) -> float | None:
        """Half the confidence interval or, in a plan with several seeds, the standard deviation."""
        if (value := self.value(metric)) is None:
            return None
        found = [row["metrics"][metric] for row in self.rows]
        if len(self.planned) == 1:  # either end may be cut off, as at 0 or 100
            return max((abs(float(end) - value) for end in found[0]["interval"] or ()), default=None)
        return None if self.unseeded or len(found) == 1 else stdev(float(each["score"]) for each in found)

    @property
    def unfinished(self) -> str:
        """A count such as "(2/3)" while some seeds are missing."""
        return f"({len(self.rows)}/{len(self.planned)})" if len(self.rows) < len(self.planned) else ""

    @property
    def marks(self) -> list[str]:
        """The marks that every seed has earned."""
        earned = [row["marks"] for row in self.rows]
        return [] if self.unfinished else [mark for mark in earned[0] if all(mark in e for e in earned)]

    @property
    def undecided(self) -> bool:
        """Whether it may yet earn a mark, because a rival or a comparison is missing."""
        rivals = {rival for rivals in self.score.marks.values() for rival in rivals}
        return any(rivals - row["p_values"].keys() for row in self.rows)


@dataclass(frozen=True)
class Figure:
    """One measure of a cell, as text."""

    text: str = "-"
    unfinished: str = ""
    spread: str = ""
    marks: str = ""
    best: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    systems: list[str]
    columns: dict[str, dict[str, Cell]]  # the cells of each column, by system
    metrics: list[Metric]  # the first has the marks, the ± and the bold
    measures: tuple[str, ...] = ()  # side by side under each column
    front: dict[str, dict[str, str]] = field(default_factory=dict)  # columns in place of the systems' names

    @property
    def labels(self) -> dict[str, dict[str, str]]:
        """The columns before the figures, each with its text for every row."""
        return self.front or {"System": {name: name for name in self.systems}}

    @cached_property
    def cells(self) -> list[Cell]:
        return [cells[name] for name in self.systems for cells in self.columns.values() if name in cells]

    @cached_property
    def testset(self) -> str:
        """The test set that all columns share, if any. The caption then names it in their place."""
        names = {cell.score.testset for cell in self.cells}
        return names.pop() if len(names) == 1 else ""

    @property
    def caption(self) -> str:
        shown = CAPTIONS.get(self.measures[0], self.measures[0]) if len(self.measures) == 1 else "scores"
        named = self.title if self.title.lower() == shown else f"{self.title}: {shown}"
        return named + (f" on {self.testset}" if self.testset else "")

    def heading(self, column: str, short: bool = False) -> str:
        """A column's name, marked if some of its test lines are training or dev text."""
        cells = list(self.columns[column].values())
        name = f"{cells[0].score.source}-{cells[0].score.target}" if short and self.testset else column
        return f"{name} (seen)" if any(cell.rows[0]["seen"] for cell in cells) else name

    def showing(self, *others: str) -> list[Table]:
        """This table with its metrics and other measures side by side or, if too wide, a table for each."""
        paper = any(c.published is not None for c in self.cells) and any(
            m.name == "bleu" for m in self.metrics
        )
        shown = (*(metric.title for metric in self.metrics), *(m for m in others if m != PAPER or paper))
        groups = [shown] if len(shown) * len(self.columns) <= WIDEST else [(measure,) for measure in shown]
        return [replace(self, measures=group) for group in groups]

    def figure(self, system: str, column: str, measure: str) -> Figure:
        cell = self.columns[column].get(system)
        if cell is None or (measure == PAPER and cell.published is None):
            return Figure()
        if measure == PAPER:  # with as many decimals as the paper gives
            digits = 2 if any(c.published and c.published != round(c.published, 1) for c in self.cells) else 1
            return Figure(f"{cell.published:.{digits}f}")
        unfinished = cell.unfinished if measure == self.measures[0] else ""
        if measure == OFF:
            return Figure(percent(cell.mean("off_target")), unfinished)
        metric = next(metric for metric in self.metrics if metric.title == measure)
        if (value := cell.value(metric.name)) is None:
            return Figure()
        if metric != self.metrics[0]:
            return Figure(metric.text(value), unfinished)
        text, spread = metric.text(value), cell.spread(metric.name)
        values = (other.value(metric.name) for other in self.columns[column].values())
        best = metric.text(max((each for each in values if each is not None), key=metric.merit))
        return Figure(
            text, unfinished, "" if spread is None else metric.text(spread), "".join(cell.marks), text == best
        )


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def all_systems(results: Results) -> Table:
    """One table with every scored system, first those that the recipe's tables list."""
    plan, paper = results.plan, results.plan.published or {"columns": [], "bleu": {}}
    columns: dict[str, dict[str, Cell]] = {}
    for score in plan.scores:
        published = dict(zip(paper["columns"], paper["bleu"].get(score.row, []), strict=False))
        cell = Cell([], [], published.get(score.column))
        columns.setdefault(score.column, {}).setdefault(score.row, cell).planned.append(score)
    for score, row in results.rows:
        columns[score.column][score.row].rows.append(row)
    listed = [system for systems in plan.tables.values() for system in systems]
    whole = Table("All systems", [*listed, *(score.row for score, _ in results.rows)], columns, plan.metrics)
    return select(whole.title, whole.systems, whole)


def recipe_tables(results: Results) -> list[Table]:
    """The recipe's tables that have any score, and one more for the systems that they leave out."""
    whole, wanted = all_systems(results), results.plan.tables
    listed = {system for systems in wanted.values() for system in systems}
    rest = "Other systems" if listed else "Scores", [name for name in whole.systems if name not in listed]
    tables = [select(title, systems, whole) for title, systems in [*wanted.items(), rest]]
    return [table for table in tables if table.systems]


def select(title: str, systems: list[str], whole: Table) -> Table:
    """A table of the finished cells of some systems. Systems and columns without any are left out."""
    found = {
        column: finished
        for column, cells in whole.columns.items()
        if (finished := {name: cells[name] for name in systems if name in cells and cells[name].rows})
    }
    return Table(
        title,
        [s for s in dict.fromkeys(systems) if any(s in c for c in found.values())],
        found,
        whole.metrics,
    )
