"""Tables as text."""

from orchestrator.results.tables import Cell, Table

PER_BLOCK = 3  # columns side by side on a terminal


def figures(cell: Cell | None, published: bool) -> list[str]:
    """BLEU with its spread and marks, chrF, the off-target rate, and the paper's BLEU."""
    if cell is None:
        return ["-"] * (4 if published else 3)
    off = cell.mean("off_target")
    own = [
        f"{cell.mean('bleu'):5.1f} ±{cell.spread:3.1f} {cell.marks}",
        f"{cell.mean('chrf'):5.1f}",
        " n/a" if off is None else f"{off:4.0%}",
    ]
    return [*own, "-" if cell.published is None else f"{cell.published:5.1f}"] if published else own


def has_published(table: Table) -> bool:
    return any(cell and cell.published is not None for cells in table.rows.values() for cell in cells)


def plain(table: Table) -> str:
    published = has_published(table)
    names = [" BLEU", " chrF", " off", "paper"][: 4 if published else 3]
    size = PER_BLOCK if len(table.columns) % 2 else 2
    blocks = []
    for start in range(0, len(table.columns), size):
        columns = table.columns[start : start + size]
        grid = [["", *(text for column in columns for text in [column, *[""] * (len(names) - 1)])]]
        grid.append(["", *names * len(columns)])
        for name, cells in table.rows.items():
            grid.append(
                [name, *(text for cell in cells[start : start + size] for text in figures(cell, published))]
            )
        widths = [
            max(map(len, column)) + 3 * (n % len(names) == 0)
            for n, column in enumerate(zip(*grid, strict=True))
        ]
        blocks.append("\n".join(" ".join(map(str.ljust, line, widths)).rstrip() for line in grid))
    return f"{table.title}\n" + "\n\n".join(blocks)
