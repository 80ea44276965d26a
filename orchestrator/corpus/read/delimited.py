"""Tables as lines of text: TSV, CSV, and columns split by three bars."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from orchestrator.corpus.read import headers, quoting, tables
from orchestrator.corpus.read.headers import Numbered
from orchestrator.corpus.read.input_file import InputFile, Record
from orchestrator.messages import UserError

SEPARATORS = (",", ";", "\t", "|")
SAMPLE = 1000  # lines from which the separator is told


def tsv(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    start, quoted = tables.start_of(_rows(file, file.lines(), "\t", False)), file.spec.quoted
    if len(file.spec.columns) != 1 and all(len(cells) == 1 for _, cells in start):
        known = (*languages, *file.spec.among)
        named = (set(headers.labels(tuple(re.split("[,;]", text)), known)) - {None} for _, (text,) in start)
        if len(next(filter(None, named), ())) > 1:  # the header shows it to be CSV
            return csv(file, languages)
    if quoted is None:
        first = headers.likeliest(file, start, languages)[1]
        names = {headers.label(cell, languages) for cell in first if cell.startswith('"')} - {None}
        # Quotes around the names in a header can only be quoting.
        quoted = len(names) >= min(2, len(languages)) or quoting.is_quoted(
            file, len(file.spec.columns or headers.filled(first))
        )
    return tables.table(file, languages, lambda: _rows(file, file.lines(), "\t", quoted), "\t")


def bars(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    return tables.table(file, languages, lambda: _rows(file, file.lines(), "|||", False), "|||")


def csv(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    if file.head().startswith(b"PK\x03\x04"):
        raise UserError(f"{file} seems to be a workbook, not CSV. Set `format: xlsx` or `format: ods`.")
    sample = list(islice(file.lines(any_end=True), SAMPLE))
    # Excel reads the separator from a first line such as `sep=;`.
    told = next((x for x in SEPARATORS if sample and sample[0].strip('" ').lower() == f"sep={x}"), None)
    separator = file.spec.separator or told or _separator(file, sample, [*languages, *file.spec.among])

    def rows() -> tables.Rows:
        found = _rows(file, file.lines(any_end=True), separator, file.spec.quoted is not False)
        return islice(found, bool(told), None)

    return tables.table(file, languages, rows, separator)


def _rows(file: InputFile, lines: Iterable[str], separator: str, quoted: bool) -> tables.Rows:
    if quoted:
        return quoting.rows(file, lines, separator)
    return enumerate((line.split(separator) for line in lines), 1)


def _separator(file: InputFile, sample: list[str], languages: Sequence[str]) -> str:
    """Choose the separator that gives a header, and then the most rows of its width. Stops at a tie."""
    readings: dict[str, list[Numbered]] = {separator: [] for separator in SEPARATORS}
    for separator, rows in readings.items():
        with suppress(UserError):  # with the wrong separator, quoting is malformed
            rows.extend(_rows(file, sample, separator, file.spec.quoted is not False))

    def merit(rows: list[Numbered]) -> tuple[int, bool, int]:
        line, first = headers.likeliest(file, tables.start_of(rows), languages)
        codes = headers.labels(tuple(first), (*languages, *filter(None, file.spec.columns)))
        names = sum(bool(code) or headers.is_role(cell) for code, cell in zip(codes, first, strict=True))
        width = len(file.spec.columns or headers.filled(first))
        body = [cells for number, cells in rows if number >= line and any(cells)]
        fitting = sum(len(headers.filled(cells)) <= width <= len(cells) for cells in body)
        # Any unused separator gives one column, so one that splits every row goes before it.
        return min(names, 2), bool(body) and all(len(cells) > 1 for cells in body), fitting

    merits = {separator: merit(rows) for separator, rows in readings.items()}
    best, *tied = (separator for separator in SEPARATORS if merits[separator] == max(merits.values()))
    rival = next((separator for separator in tied if readings[separator] != readings[best]), None)
    if rival and merits[best][2]:
        raise UserError(
            f"{file} could be split by {best!r} or by {rival!r}. "
            f'Say which, as in `separator: "{repr(rival)[1:-1]}"`.'
        )
    return best
