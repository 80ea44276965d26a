"""Columns split by tabs or by three bars."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, islice

from orchestrator.corpus.read import headers, quoting
from orchestrator.corpus.read.sources import Record, Source, tidy
from orchestrator.messages import UserError

Rows = Iterator[tuple[int, list[str]]]  # each with its line number


def tsv(source: Source, languages: Sequence[str]) -> Iterator[Record]:
    quoted = source.spec.quoted
    if quoted is None:
        first = _first_full(_split(source, "\t"))[1]
        names = {headers.label(cell, languages) for cell in first if cell.startswith('"')} - {None}
        # Quotes around the names in a header can only be quoting.
        quoted = len(names) >= min(2, len(languages)) or quoting.is_quoted(
            source, len(source.spec.columns or _filled(first))
        )
    return _table(source, languages, lambda: quoting.rows(source) if quoted else _split(source, "\t"), "\t")


def bars(source: Source, languages: Sequence[str]) -> Iterator[Record]:
    return _table(source, languages, lambda: _split(source, "|||"), "|||")


def _split(source: Source, separator: str) -> Rows:
    return enumerate((line.split(separator) for line in source.lines()), 1)


def _first_full(rows: Rows) -> tuple[int, list[str]]:
    """Where a header would be: the first row with several cells, since a title may stand above it."""
    tidied = ((number, [*map(tidy, cells)]) for number, cells in rows)
    start = list(islice((row for row in tidied if any(row[1])), 10))
    return next((row for row in start if sum(map(bool, row[1])) > 1), start[0] if start else (0, []))


def _filled(cells: list[str]) -> list[str]:
    """The cells up to the last that is not empty."""
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _table(
    source: Source, languages: Sequence[str], read: Callable[[], Rows], separator: str
) -> Iterator[Record]:
    line, first = _first_full(read())
    if not first:
        return
    known = [*languages, *source.spec.among]
    header = first if headers.is_header(source, first, known) else None
    if not header and not source.spec.columns:
        raise UserError(
            f"{source} has no header row that names its languages. "
            f"Give them in the order of its columns, as in `columns: [{', '.join(languages)}]`."
        )
    columns = source.spec.columns or [headers.label(cell, known) or cell for cell in _filled(first)]
    places = [_place(source, language, columns, languages) for language in languages]
    width = len(columns)
    for number, row in dropwhile(lambda row: header and row[0] <= line, read()):
        cells = [*map(tidy, row)]
        if cells == header:  # files were concatenated
            source.dropped["repeating the header"] += 1
            continue
        if not any(cells):
            cells = [""] * width
        elif len(cells) < width or any(cells[width:]):
            complaint = f"has {len(cells)} of {width} columns split by {separator!r}. Mend it or `columns:`"
            cells = [source.unreadable(number, complaint)] * width
        yield None, tuple(cells[place] for place in places)


def _place(source: Source, language: str, columns: Sequence[str | None], languages: Sequence[str]) -> int:
    labels = [label for label in columns if label]
    label = source.label(language, labels, languages)
    if label is None:
        raise source.lacks(language, labels, " Give the language of each column with `columns:`.")
    if labels.count(label) > 1:
        raise UserError(
            f"{source} has two columns for '{label}'. Choose with `columns:`; null passes one over."
        )
    return columns.index(label)
