"""The tables as text: for a terminal, a README, a paper or a spreadsheet."""

import csv
import io
import re
import shutil
from operator import truediv

from rich.cells import cell_len

from orchestrator.plan.plan import Plan
from orchestrator.results.grids import Figure, Grid, grids
from orchestrator.results.legend import legend
from orchestrator.results.tables import Scores

MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+]")
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"±": r"$\pm$", "†": r"\dag{}", "‡": r"\ddag{}"}
)


def all_grids(scores: Scores) -> list[Grid]:
    return [grid for table in scores.tables for grid in grids(table)]


def words(*parts: str) -> str:
    return " ".join(" ".join(parts).split())


def plain(plan: Plan, scores: Scores) -> str:
    width = shutil.get_terminal_size((120, 0)).columns
    blocks = [f"Warning: {warning}" for warning in scores.warnings]
    blocks += [aligned(grid, width) for grid in all_grids(scores)]
    return "\n\n".join([*blocks, "\n".join(legend(plan, scores))])


def aligned(grid: Grid, width: int) -> str:
    """The columns that do not fit the width go on underneath."""
    count = len(grid.measures)
    gap = "    " if count > 1 else "  "
    heads = [[Figure(measure)] * (count > 1) for measure in grid.measures * len(grid.columns)]
    figures = [stacked(head + [row[n] for row in grid.rows.values()]) for n, head in enumerate(heads)]
    names = padded([*[""] * (2 if count > 1 else 1), *grid.rows])
    blocks = [names]
    for n, title in enumerate(grid.columns):
        column = padded([title, *map("  ".join, zip(*figures[n * count : (n + 1) * count], strict=True))])
        if blocks[-1] is not names and cell_len(blocks[-1][0] + gap + column[0]) > width:
            blocks.append(names)
        blocks[-1] = list(map(gap.join, zip(blocks[-1], column, strict=True)))
    return f"{grid.title}\n" + "\n\n".join("\n".join(map(str.rstrip, block)) for block in blocks)


def stacked(figures: list[Figure]) -> list[str]:
    """Figures with their decimal points under one another."""
    size = max(len(figure.text) for figure in figures)
    return padded(
        [f"{f.text:>{size}} {words(f.spread and f'±{f.spread}', f.marks, f.remark)}" for f in figures]
    )


def padded(texts: list[str]) -> list[str]:
    texts = list(map(str.rstrip, texts))
    size = max(map(cell_len, texts))
    return [text + " " * (size - cell_len(text)) for text in texts]


def markdown(plan: Plan, scores: Scores) -> str:
    def text(raw: str) -> str:
        return MARKDOWN.sub(r"\\\g<0>", words(raw))

    def entry(f: Figure) -> str:
        return words(
            f"**{f.text}**" if f.best else f.text, f.spread and f"±{f.spread}", text(f.marks), f.remark
        )

    blocks = [f"> **Warning:** {text(warning)}" for warning in scores.warnings]
    for grid in all_grids(scores):
        heads = [
            words(column, m * (len(grid.measures) > 1)) for column in grid.columns for m in grid.measures
        ]
        lines = [["System", *map(text, heads)], [":--", *["--:"] * len(heads)]]
        lines += [[text(name), *map(entry, figures)] for name, figures in grid.rows.items()]
        blocks += [f"**{text(grid.title)}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*blocks, "\n".join(f"- {text(line)}" for line in legend(plan, scores))])


def latex(plan: Plan, scores: Scores) -> str:
    """It needs no package."""

    def text(raw: str) -> str:
        return re.sub("-(?=-)", "-{}", words(raw).translate(LATEX))  # two hyphens would make a dash

    def entry(f: Figure) -> str:
        bleu = rf"\textbf{{{f.text}}}" if f.best else text(f.text)
        marks = f.marks and rf"\textsuperscript{{{text(f.marks)}}}"
        return words(bleu + marks, f.spread and rf"{{\scriptsize$\pm${f.spread}}}", f.remark)

    def row(*entries: str) -> str:
        return " & ".join(entries) + r" \\"

    blocks = [rf"\textbf{{Warning:}} {text(warning)}" for warning in scores.warnings]
    for grid in all_grids(scores):
        count, columns = len(grid.measures), list(map(text, grid.columns))
        spans = [rf"\multicolumn{{{count}}}{{c}}{{{column}}}" for column in columns]
        head = [row("", *spans), row("System", *grid.measures * len(columns))]
        lines = [
            rf"\begin{{tabular}}{{l{'r' * count * len(columns)}}}",
            r"\hline",
            *(head if count > 1 else [row("System", *columns)]),
            r"\hline",
            *(row(text(name), *map(entry, figures)) for name, figures in grid.rows.items()),
            r"\hline",
            r"\end{tabular}",
            rf"\caption{{{text(grid.title)}}}",
        ]
        style = r"\centering\small\setlength{\tabcolsep}{3pt}"
        blocks.append("\n".join([r"\begin{table*}", style, *lines, r"\end{table*}"]))
    return "\n\n".join([*blocks, *map(text, legend(plan, scores))])


def spreadsheet(plan: Plan, scores: Scores) -> str:
    """A row for each system, test set and direction."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    names, measures = ["system", "route", "testset", "source", "target"], ["chrf", "off_target"]
    extras = ["ceiling", "seen_in_training", "seen_in_dev"]
    writer.writerow([*names, "seeds", "bleu", "spread", "marks", *measures, "published", "variant", *extras])
    variant = plan.variant
    for cell in scores.whole.cells:
        identity = [getattr(cell.score, name) for name in names]
        bleu = [len(cell.results), cell.bleu, cell.spread, "".join(cell.marks)]
        seen = cell.results[0]["seen"]
        shares = [truediv(*seen[text]) if text in seen else None for text in ("training", "dev")]
        more = [cell.published, variant, cell.mean("ceiling"), *shares]
        writer.writerow(map(field, [*identity, *bleu, *map(cell.mean, measures), *more]))
    return file.getvalue().removesuffix("\n")


def field(value: str | float | None) -> str | float | None:
    """An apostrophe keeps a spreadsheet from taking a mark such as + for a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value and round(value, 4)


FORMATS = {"markdown": markdown, "latex": latex, "csv": spreadsheet}
