"""Columns split by tabs or by three bars."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, islice

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import headers, quoting
from orchestrator.corpus.read.input_file import InputFile, Record
from orchestrator.messages import UserError

Rows = Iterator[tuple[int, list[str]]]  # each with its line number


def tsv(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    quoted = file.spec.quoted
    if quoted is None:
        first = _first_full(_split(file, "\t"))[1]
        names = {headers.label(cell, languages) for cell in first if cell.startswith('"')} - {None}
        # Quotes around the names in a header can only be quoting.
        quoted = len(names) >= min(2, len(languages)) or quoting.is_quoted(
            file, len(file.spec.columns or _filled(first))
        )
    return _table(file, languages, lambda: quoting.rows(file) if quoted else _split(file, "\t"), "\t")


def bars(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    return _table(file, languages, lambda: _split(file, "|||"), "|||")


def _split(file: InputFile, separator: str) -> Rows:
    return enumerate((line.split(separator) for line in file.lines()), 1)


def _first_full(rows: Rows) -> tuple[int, list[str]]:
    """Find the first row with several cells. A header would be there, since a title may stand above it."""
    tidied = ((number, [*map(tidy, cells)]) for number, cells in rows)
    start = list(islice((row for row in tidied if any(row[1])), 10))
    return next((row for row in start if sum(map(bool, row[1])) > 1), start[0] if start else (0, []))


def _filled(cells: list[str]) -> list[str]:
    """The cells up to the last that is not empty."""
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _table(
    file: InputFile, languages: Sequence[str], read: Callable[[], Rows], separator: str
) -> Iterator[Record]:
    line, first = _first_full(read())
    if not first:
        return
    known = [*languages, *file.spec.among]
    header = first if headers.is_header(file, first, known) else None
    if not header and not file.spec.columns:
        raise UserError(
            f"{file} has no header row that names its languages. "
            f"Give them in the order of its columns, as in `columns: [{', '.join(languages)}]`."
        )
    columns = file.spec.columns or [headers.label(cell, known) or cell for cell in _filled(first)]
    places = [_place(file, language, columns, languages) for language in languages]
    width = len(columns)
    for number, row in dropwhile(lambda row: header and row[0] <= line, read()):
        cells = [*map(tidy, row)]
        if cells == header:  # files were concatenated
            file.dropped["repeating the header"] += 1
            continue
        if not any(cells):
            cells = [""] * width
        elif len(cells) < width or (any(cells[width:]) and not file.spec.further_columns):
            complaint = f"has {len(cells)} of {width} columns split by {separator!r}. Mend it or `columns:`"
            cells = [file.unreadable(number, complaint)] * width
        yield None, tuple(cells[place] for place in places)


def _place(file: InputFile, language: str, columns: Sequence[str | None], languages: Sequence[str]) -> int:
    labels = [label for label in columns if label]
    label = file.label(language, labels, languages)
    if label is None:
        raise file.lacks(language, labels, " Give the language of each column with `columns:`.")
    if labels.count(label) > 1:
        raise UserError(
            f"{file} has two columns for '{label}'. Choose with `columns:`; null passes one over."
        )
    return columns.index(label)
