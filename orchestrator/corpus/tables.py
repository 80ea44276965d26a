"""Columns split by tabs or by three bars. Nothing is quoted, so a quotation mark is text."""

from collections.abc import Iterator, Sequence
from itertools import chain

from orchestrator.corpus.sources import Record, Source, tidy
from orchestrator.languages import Language, find_label
from orchestrator.messages import UserError

ROLES = {"source", "target", "src", "tgt", "trg"}


def tsv(source: Source, languages: Sequence[str]) -> Iterator[Record]:
    return _table(source, languages, "\t")


def bars(source: Source, languages: Sequence[str]) -> Iterator[Record]:
    return _table(source, languages, "|||")


def _table(source: Source, languages: Sequence[str], separator: str) -> Iterator[Record]:
    rows = enumerate(([*map(tidy, line.split(separator))] for line in source.lines()), 1)
    first = next((row for row in rows if any(row[1])), None)
    if first is None:
        return
    _refuse_quoted_header(source, first[1], languages)
    columns = source.spec.columns or _header(source, first[1], languages)
    if source.spec.columns and not _is_header(source, first[1]):
        rows = enumerate(chain([[""]] * (first[0] - 1), [first[1]], (cells for _, cells in rows)), 1)
    places = [_place(source, language, columns) for language in languages]
    width = len(columns)
    for number, cells in rows:
        if not any(cells):
            cells = [""] * width
        elif len(cells) < width or any(cells[width:]):
            complaint = f"has {len(cells)} of {width} columns split by {separator!r}. Mend it or `columns:`"
            cells = [source.unreadable(number, complaint)] * width
        yield None, tuple(cells[place] for place in places)


def _named(cell: str, languages: Sequence[str]) -> str | None:
    """Which of the languages a cell names, by code or in English."""
    by_name = (code for code in languages if Language.parse(code).name.lower() == cell.lower())
    return find_label(cell, languages) or next(by_name, None)


def _refuse_quoted_header(source: Source, cells: list[str], languages: Sequence[str]) -> None:
    """Quotes around a language's name show that the file's other quotes are not text either."""
    if any(cell.startswith('"') and _named(cell.strip('"'), languages) for cell in cells):
        raise UserError(f"{source} has its cells in quotes, which would be read as text. Save it without.")


def _header(source: Source, cells: list[str], languages: Sequence[str]) -> list[str | None]:
    """The columns, as the first row names them."""
    if not any(_named(cell, languages) for cell in cells):
        raise UserError(
            f"{source} has no header row that names its languages. "
            f"Give them in the order of its columns, as in `columns: [{', '.join(languages)}]`."
        )
    while not cells[-1]:
        cells.pop()
    # A cell that is a code stays as it is, so that the best of several variants can be chosen.
    return [cell if find_label(cell, languages) else _named(cell, languages) or cell for cell in cells]


def _is_header(source: Source, cells: list[str]) -> bool:
    """Whether the first row names the columns. If it does, it must agree with `columns:`."""
    given = [(cell, code) for cell, code in zip(cells, source.spec.columns, strict=False) if code]
    languages = [code for _, code in given]
    named = [_named(cell, languages) for cell, _ in given]
    if all(named) and named != languages and len(set(named)) == len(named):
        raise UserError(
            f"{source} has the header {', '.join(cells)}, which disagrees with "
            f"`columns: [{', '.join(languages)}]`. Leave `columns:` out, or mend the header."
        )
    return bool(given) and (named == languages or all(cell.lower() in ROLES for cell, _ in given))


def _place(source: Source, language: str, columns: Sequence[str | None]) -> int:
    labels = [label for label in columns if label]
    label = find_label(language, labels)
    if label is None:
        raise source.lacks(language, labels)
    if labels.count(label) > 1:
        raise UserError(
            f"{source} has two columns for '{label}'. Choose with `columns:`; null passes one over."
        )
    return columns.index(label)
