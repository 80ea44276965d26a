"""The tables as text: for a terminal, a README, a paper or a spreadsheet."""

import csv
import io
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from operator import truediv
from typing import Any

import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from orchestrator.plan.plan import STANDARD_METRICS
from orchestrator.results.legend import legend
from orchestrator.results.rows import Results
from orchestrator.results.tables import OFF, PAPER, Cell, Figure, Table, all_systems, recipe_tables
from orchestrator.results.templates import JINJA, one_line


def printed_tables(results: Results) -> list[Table]:
    return [part for table in recipe_tables(results) for part in table.showing(OFF, PAPER)]


def written(
    style: str | None, warnings: Sequence[str], tables: list[Table], legend: list[str], booktabs: bool = False
) -> str:
    """Tables between their warnings and their legend: as markdown, as latex, or else for a terminal."""
    if style is None:
        blocks = [f"Warning: {warning}" for warning in warnings]
        return "\n\n".join([*blocks, *map(terminal_table, tables), "\n".join(legend)])
    template = JINJA.get_template({"markdown": "tables.md.j2", "latex": "tables.tex.j2"}[style])
    return template.render(warnings=warnings, tables=tables, legend=legend, booktabs=booktabs).rstrip()


def recipe_text(style: str | None, results: Results, **options: bool) -> str:
    return written(style, results.warnings, printed_tables(results), legend(results), **options)


def terminal_table(table: Table) -> str:
    """Lay out a table. Columns that do not fit the terminal go on underneath, so that no figure is cut."""
    width, several = shutil.get_terminal_size((120, 0)).columns, len(table.measures) > 1
    labels = [
        "\n".join(
            [*[""] * several, heading * bool(table.front), *(one_line(texts[s]) for s in table.systems)]
        )
        for heading, texts in table.labels.items()
    ]
    names, gap = side_by_side(labels, 2), 4 if several else 2
    blocks: list[str] = []
    for column in table.columns:
        stacks = [
            stacked([Figure(measure)] * several + [table.figure(s, column, measure) for s in table.systems])
            for measure in table.measures
        ]
        text = f"{table.heading(column, short=True)}\n{side_by_side(stacks, 2)}"
        wider = side_by_side([*blocks[-1:], text], gap)
        if blocks and max(map(cell_len, wider.splitlines())) <= width:
            blocks[-1] = wider
        else:
            blocks.append(side_by_side([names, text], gap))
    return f"{table.caption}\n" + "\n\n".join(blocks)


def stacked(figures: list[Figure]) -> str:
    """Put figures under one another, aligned at their decimal points."""
    size = max(len(figure.text) for figure in figures)
    notes = (one_line(f"{f.spread and '±'}{f.spread} {f.marks} {f.unfinished}") for f in figures)
    return "\n".join(f"{f.text:>{size}} {note}".rstrip() for f, note in zip(figures, notes, strict=True))


def side_by_side(blocks: list[str], gap: int) -> str:
    """Put blocks of text beside one another. rich knows which characters are twice as wide."""
    grid = rich.table.Table.grid(padding=(0, gap, 0, 0))
    grid.add_row(*map(Text, blocks))
    lines = Console(width=10_000).render_lines(grid, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


def spreadsheet(results: Results, more_fields: Callable[[Cell], dict[str, Any]] = lambda _: {}) -> str:
    """CSV, with a line for each system, route, test set and direction, which may end in more fields."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    names, means = ["system", "route", "testset", "source", "target"], ["chrf", "off_target"]
    extras = ["published", "variant", "ceiling", "seen_in_training", "seen_in_dev"]
    others = [metric.name for metric in results.plan.metrics if metric.name not in STANDARD_METRICS]
    further = ["chrf_spread", *(f"{name}{end}" for name in others for end in ("", "_spread"))]
    cells = all_systems(results).cells
    further += more_fields(cells[0]) if cells else []
    writer.writerow(map(csv_field, [*names, "seeds", "bleu", "spread", "marks", *means, *extras, *further]))
    for cell in cells:
        first, bleu = (
            cell.rows[0],
            [len(cell.rows), cell.value("bleu"), cell.spread("bleu"), "".join(cell.marks)],
        )
        seen = [truediv(*first["seen"][t]) if t in first["seen"] else None for t in ("training", "dev")]
        more = [cell.published, first["variant"], cell.mean("ceiling"), *seen, cell.spread("chrf")]
        more += [figure for name in others for figure in (cell.value(name), cell.spread(name))]
        more += more_fields(cell).values()
        writer.writerow(map(csv_field, [*map(first.get, names), *bleu, *map(cell.mean, means), *more]))
    return file.getvalue().removesuffix("\n")


def csv_field(value: str | float | None) -> str | float | None:
    """Round a number. Put an apostrophe before text such as "+", which a spreadsheet takes for a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value and round(value, 4)


terminal, markdown, latex = (partial(recipe_text, style) for style in (None, "markdown", "latex"))
FORMATS: dict[str, Callable[[Results], str]] = {"markdown": markdown, "latex": latex, "csv": spreadsheet}
