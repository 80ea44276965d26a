"""Files with cells in quotes, as spreadsheets and Python's csv write them.

In most corpora a quotation mark is plain text, so the two kinds of TSV must be told apart first.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read.input_file import MAX_LINE, InputFile
from orchestrator.messages import UserError

SAMPLE = 1000  # rows with quotation marks from which a file is judged
QUOTED = re.compile(r'"([^"]|"")+"')

csv.field_size_limit(MAX_LINE)


def rows(file: InputFile, text: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells, without their quoting."""
    lines = enumerate(text, 1)
    for number, line in lines:
        cells = _record(line, lines, separator)[1] if '"' in line else line.split(separator)
        if cells is None:  # where this row ends is unknown, so it cannot be dropped
            raise UserError(
                f"{file}, line {number}, has a quoted cell that does not end at {separator!r} or a line end. "
                "Mend it, or set `quoted: false` if the file's quotation marks are text."
            )
        yield number, cells


def is_quoted(file: InputFile, width: int) -> bool:
    """Whether a file of this many columns quotes its cells. Stops if it could be either way."""
    lines = enumerate(file.lines(), 1)
    found = ((_sign(*_record(line, lines), width), number) for number, line in lines if '"' in line)
    signs = list(islice(found, SAMPLE))
    count = Counter(sign for sign, _ in signs)
    if count["quoting"] and not count["text"]:
        return True
    # A crawled corpus has the odd line that looks quoted, and many that are one whole quotation.
    if count["text"] >= 10 * count["quoting"] + count["either"] / 20:
        return False
    number = next(number for sign, number in signs if sign in ("quoting", "either"))
    raise UserError(
        f"{file}, line {number}, has a cell in quotation marks, which could be quoting or text. "
        "Set `quoted: true` if a spreadsheet or CSV library wrote the file, or `quoted: false` to keep them."
    )


def is_quoted_column(lines: list[str]) -> bool:
    """Whether lines are a single column of a spreadsheet, with their quotation marks doubled."""
    marked = [line.strip() for line in lines if '"' in line]
    return any('""' in line for line in marked) and all(map(QUOTED.fullmatch, marked))


def _sign(lines: list[str], cells: list[str] | None, width: int) -> str:
    """Judge a row's quotation marks as `quoting`, `text` or `either`, or the row as `broken`."""

    def fits(row: list[str]) -> bool:
        return len(row) >= width and not any(map(tidy, row[width:]))

    escaped = ['"' + cell.replace('"', '""') + '"' for cell in cells or () if '"' in cell]
    written = "\n".join(lines)
    if cells is None or not all(cell in written for cell in escaped):
        return "text"
    fits_as_text = all(fits(line.split("\t")) for line in lines if line)
    if not fits(cells):
        return "text" if fits_as_text else "broken"
    return "quoting" if escaped or not fits_as_text else "either"


def _record(
    first: str, rest: Iterator[tuple[int, str]], separator: str = "\t"
) -> tuple[list[str], list[str] | None]:
    """The lines of the row that starts here, and its cells, or None if its quoting is malformed."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain([first], (line for _, line in rest)):
            taken.append(line.rstrip("\r").replace("\r", " "))
            yield taken[-1] + "\n"

    try:
        return taken, next(
            csv.reader(feed(), delimiter=separator, skipinitialspace=separator != "\t", strict=True)
        )
    except csv.Error:
        return taken, None
