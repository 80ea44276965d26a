"""Rows of cells, from any format: finding each language's column, and reading it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from statistics import mode

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import headers
from orchestrator.corpus.read.headers import Numbered
from orchestrator.corpus.read.input_file import InputFile, Record
from orchestrator.messages import UserError

Rows = Iterator[Numbered]

START = 40  # filled rows among which the header is looked for
ID = re.compile(r"\S*\d\S*")


def start_of(rows: Iterable[Numbered]) -> list[Numbered]:
    """The first rows that are not empty."""
    tidied = ((number, [*map(tidy, cells)]) for number, cells in rows)
    return list(islice((row for row in tidied if any(row[1])), START))


def table(
    file: InputFile, languages: Sequence[str], read: Callable[[], Rows], separator: str | None = None
) -> Iterator[Record]:
    """Read the languages' columns. `separator` is what the rows were split by, if they were lines."""
    if not (start := start_of(read())):
        return
    known = [*languages, *file.spec.among]
    line, first = headers.likeliest(file, start, known)
    header = first if headers.is_header(file, first, known) else None
    if not header and not file.spec.columns:
        raise UserError(
            f"{file} has no header row that names its languages. "
            + headers.advice(headers.filled(first), languages)
            + " If that row is a header, add `offset: 1`." * (not any(map(headers.is_role, first)))
        )
    if header and (notes := sum(sum(map(bool, cells)) > 1 for number, cells in start if number < line)):
        file.dropped["above the header"] += notes
    body = [cells for number, cells in start if not header or number > line]
    columns = file.spec.columns or _named(headers.filled(first), body, known)
    places = [_place(file, language, columns, languages) for language in languages]
    width = len(columns)
    # A comma in an unquoted sentence moves the cells after it, of which the last may be empty.
    longest = max(width, mode(map(len, body))) if body and separator in (",", ";") else None
    # Beside a sheet's named columns may stand remarks. In a line, they would be part of a sentence.
    checked = (separator or file.spec.columns) and not file.spec.further_columns
    for number, row in dropwhile(lambda row: header and row[0] <= line, read()):
        cells = [*map(tidy, row)]
        if cells == header:  # files were concatenated
            file.dropped["repeating the header"] += 1
            continue
        if not any(cells):
            cells = [""] * width
        elif len(cells) < width or (checked and any(cells[width:])) or (longest and len(cells) > longest):
            split = f" split by {separator!r}" if separator else ""
            complaint = f"has {len(cells)} of {width} columns{split}. Mend it or `columns:`"
            cells = [file.unreadable(number, complaint)] * width
        yield None, tuple(cells[place] for place in places)


def _named(header: list[str], body: list[list[str]], languages: Sequence[str]) -> list[str | None]:
    """The language of each column, or else its heading. A column of ids has neither."""

    def holds_ids(place: int) -> bool:
        values = [cell for row in body for cell in row[place : place + 1] if cell]
        return headers.could_be_id(header[place]) and bool(values) and all(map(ID.fullmatch, values))

    cells = tuple("" if holds_ids(place) else cell for place, cell in enumerate(header))
    codes = headers.labels(cells, tuple(languages))
    spelled = {code for code, cell in zip(codes, cells, strict=True) if not headers.could_be_id(cell)} - {
        None
    }
    return [
        None if code in spelled and headers.could_be_id(cell) else code or cell
        for code, cell in zip(codes, cells, strict=True)
    ]


def _place(file: InputFile, language: str, columns: Sequence[str | None], languages: Sequence[str]) -> int:
    labels = [label for label in columns if label]
    label = file.label(language, labels, languages)
    if label is None:
        raise file.lacks(language, labels, " " + headers.advice([x or "" for x in columns], languages))
    if labels.count(label) > 1:
        raise UserError(
            f"{file} has two columns for '{label}'. Choose with `columns:`; null passes one over."
        )
    return columns.index(label)
