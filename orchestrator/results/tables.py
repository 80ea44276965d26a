"""The paper's tables, from whatever scores there are, in no particular format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from orchestrator.plan.plan import Plan, Score
from orchestrator.results.collect import Finished, Result

SEEN = "(seen)"


@dataclass(frozen=True)
class Cell:
    """One system on one test set and direction."""

    score: Score  # of its first finished seed
    results: list[Result]  # one for each finished seed
    seeds: int  # as planned
    published: float | None

    def mean(self, name: str) -> float | None:
        values = [result[name] for result in self.results]
        return None if None in values else fmean(values)

    @property
    def bleu(self) -> float:
        return fmean(result["bleu"] for result in self.results)

    @property
    def complete(self) -> bool:
        return len(self.results) == self.seeds

    @property
    def marks(self) -> list[str]:
        """Those that every seed has earned."""
        earned = [result["marks"] for result in self.results]
        return [mark for mark in earned[0] if self.complete and all(mark in marks for marks in earned)]

    @property
    def undecided(self) -> bool:
        """Whether it may yet earn a mark, because a rival or a comparison is missing."""
        rivals = {rival for rivals in self.score.marks.values() for rival in rivals}
        return any(rivals - result["p_values"].keys() for result in self.results)

    @property
    def remark(self) -> str:
        return "" if self.complete else f"({len(self.results)}/{self.seeds})"

    @property
    def spread(self) -> float | None:
        """Half the confidence interval or, in a plan with several seeds, the standard deviation."""
        if self.seeds == 1:
            low, high = self.results[0]["interval"]
            return float(max(self.bleu - low, high - self.bleu))  # either end may be cut off, at 0 or 100
        return stdev(float(result["bleu"]) for result in self.results) if len(self.results) > 1 else None


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[Cell | None]]

    @property
    def cells(self) -> list[Cell]:
        return [cell for cells in self.rows.values() for cell in cells if cell]

    def column(self, name: str) -> dict[str, Cell]:
        place = self.columns.index(name)
        return {row: cell for row, cells in self.rows.items() if (cell := cells[place])}

    def heading(self, name: str) -> str:
        """A column's name, marked if some of its test lines are training or dev text."""
        return name + f" {SEEN}" * any(cell.results[0]["seen"] for cell in self.column(name).values())


@dataclass(frozen=True)
class Scores:
    tables: list[Table]  # the recipe's, and one for the systems that those leave out
    whole: Table  # every system once
    warnings: Sequence[str]  # what a reader must know before trusting any of them
    finished: Finished


def tabulate(plan: Plan, finished: Finished, warnings: Sequence[str] = ()) -> Scores:
    cells = cells_of(plan, finished)
    columns = list(dict.fromkeys(score.column for score in plan.scores))

    def table(title: str, rows: list[str]) -> Table:
        shown = [column for column in columns if any((row, column) in cells for row in rows)]
        lines = {row: [cells.get((row, column)) for column in shown] for row in rows}
        return Table(title, shown, {row: line for row, line in lines.items() if any(line)})

    listed = dict.fromkeys(row for rows in plan.tables.values() for row in rows)
    others = list(dict.fromkeys(row for row, _ in cells if row not in listed))
    tables = [table(title, rows) for title, rows in plan.tables.items()]
    tables.append(table("Other systems" if listed else "Scores", others))
    whole = table("All systems", [*listed, *others])
    return Scores([each for each in tables if each.rows], whole, warnings, finished)


def cells_of(plan: Plan, finished: Finished) -> dict[tuple[str, str], Cell]:
    paper = plan.published or {"columns": [], "bleu": {}}
    published = {
        (row, column): figure
        for row, figures in paper["bleu"].items()
        for column, figure in zip(paper["columns"], figures, strict=False)
    }
    seeds = Counter((score.row, score.column) for score in plan.scores)
    cells: dict[tuple[str, str], Cell] = {}
    for score, result in finished:
        place = score.row, score.column
        cells.setdefault(place, Cell(score, [], seeds[place], published.get(place))).results.append(result)
    return cells
