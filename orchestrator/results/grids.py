"""A table's figures as rows of text, which every format then only has to escape and align."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.results.tables import Cell, Table

BLEU, CHRF, OFF, PAPER = "BLEU", "chrF", "off", "paper"
CAPTIONS = {BLEU: "BLEU", CHRF: "chrF", OFF: "lines off target", PAPER: "the paper's BLEU"}
WIDEST = 8  # figures in a row; a table with more becomes one grid for each measure


@dataclass(frozen=True)
class Figure:
    text: str = "-"
    spread: str = ""
    marks: str = ""
    remark: str = ""
    best: bool = False


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[str]
    measures: list[str]  # under each column
    rows: dict[str, list[Figure]]


def grids(table: Table, measures: Sequence[str] = (BLEU, CHRF, OFF, PAPER)) -> list[Grid]:
    published = any(cell.published is not None for cell in table.cells)
    shown = [measure for measure in measures if measure != PAPER or published]
    if len(shown) * len(table.columns) <= WIDEST:
        return [grid(table, shown)]
    return [grid(table, [measure]) for measure in shown]


def grid(table: Table, measures: list[str]) -> Grid:
    """A test set that all columns share is named once, in the title."""
    testsets = {cell.score.testset for cell in table.cells}
    testset = testsets.pop() if len(testsets) == 1 else ""
    about = (CAPTIONS[measures[0]] if len(measures) == 1 else "scores") + f" on {testset}" * bool(testset)
    tops = [max(cell.bleu for cell in table.column(name).values()) for name in table.columns]
    digits = 2 if any(c.published and c.published != round(c.published, 1) for c in table.cells) else 1
    rows = {
        row: [
            replace(figure(cell, m, top, digits), remark=cell.remark * (m == measures[0] != PAPER))
            if cell
            else Figure()
            for cell, top in zip(cells, tops, strict=True)
            for m in measures
        ]
        for row, cells in table.rows.items()
    }
    columns = [table.heading(column).removeprefix(f"{testset} ") for column in table.columns]
    return Grid(f"{table.title}: {about}", columns, measures, rows)


def figure(cell: Cell, measure: str, top: float, digits: int) -> Figure:
    if measure == BLEU:
        return Figure(
            text=decimal(cell.bleu),
            spread="" if cell.spread is None else decimal(cell.spread),
            marks="".join(cell.marks),
            best=decimal(cell.bleu) == decimal(top),
        )
    if measure == OFF:
        return Figure(percent(cell.mean("off_target")))
    if measure == CHRF:
        return Figure(decimal(cell.mean("chrf")))
    return Figure() if cell.published is None else Figure(f"{cell.published:.{digits}f}")


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"
