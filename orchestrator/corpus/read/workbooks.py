"""Sheets of Excel and OpenDocument workbooks."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, TYPE_CHECKING

from orchestrator.corpus.read import tables
from orchestrator.corpus.read.input_file import MAX_LINE, InputFile, Record
from orchestrator.messages import UserError, suggest

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

MAX_BYTES = 500_000_000  # unpacked; a sheet is held in memory
NOT_TEXT = "\udffe"  # begins a cell that matters only if it is in a language's column


def sheet(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    from python_calamine import CalamineWorkbook

    with file.seekable(b"PK", MAX_BYTES) as stream, file.decoding("a workbook"):
        _check_size(file, stream)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as workbook:
            chosen = _choose(file, workbook)
    file = replace(file, name=f"{file}, sheet {chosen.name!r}", unit="row")

    def rows() -> tables.Rows:
        cells: Iterator[Sequence[object]] = chosen.iter_rows(preserve_errors=True)
        for number, row in enumerate(cells, 1):
            yield number, [cell if isinstance(cell, str) else _spelled(number, cell) for cell in row]

    for key, row in tables.table(file, languages, rows) if chosen.height else ():
        yield key, tuple(_checked(file, cell) for cell in row)


def _check_size(file: InputFile, stream: IO[bytes]) -> None:
    size = os.fstat(stream.fileno()).st_size
    if size <= MAX_BYTES:
        if not zipfile.is_zipfile(stream):
            raise UserError(f"{file} is no .xlsx or .ods workbook, or is cut off, or has a password.")
        size = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
    if size > MAX_BYTES:
        raise UserError(
            f"{file} is over the limit of {MAX_BYTES // 10**6} MB for an unpacked workbook. "
            "Save its sheet as CSV, which has no limit."
        )


def _choose(file: InputFile, workbook: CalamineWorkbook) -> CalamineSheet:
    """The sheet that is named, or else the only one that is neither hidden nor empty."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if name := file.spec.sheet:
        if name not in workbook.sheet_names:
            raise UserError(f"{file} has no `sheet: {name}`. {suggest(name, workbook.sheet_names)}")
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    ordinary = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [each.name for each in workbook.sheets_metadata if (each.typ, each.visible) == ordinary]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    first, *others = [each for each in sheets if each.height] or sheets[:1]
    if others:
        largest = max(sheets, key=lambda each: each.height)
        raise UserError(
            f"{file} has several sheets: {', '.join(repr(each.name) for each in [first, *others])}. "
            f"Name one, as in `sheet: {largest.name!r}`. To read more, list the file once for each."
        )
    return first


def _spelled(number: int, value: object) -> str:
    """A whole number's digits. What was typed for a date, a fraction or an error is not stored."""
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and abs(value) < 1e15
        and value % 1 == 0
    ):
        return str(int(value))
    return f"{NOT_TEXT}{number}:{getattr(value, 'value', value)}"


def _checked(file: InputFile, cell: str) -> str:
    if len(cell) > MAX_LINE:
        raise UserError(f"{file} has a cell over the limit of {MAX_LINE:,} characters.")
    if not cell.startswith(NOT_TEXT):
        return cell
    number, _, value = cell[1:].partition(":")
    complaint = f"has {value}, which is not stored as text. Type it as text, or save the sheet as CSV"
    return file.unreadable(int(number), complaint)
