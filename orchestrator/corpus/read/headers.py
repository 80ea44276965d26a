"""The header row of a table: which language each cell names, and which row is the header, if any."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from orchestrator.corpus.read.input_file import InputFile
from orchestrator.languages import Language, is_variant
from orchestrator.messages import UserError

# Words that say what a column is for, as in `source`, `en_text` or `English sentence`.
ROLE = re.compile(
    r"(source|target|src|tgt|trg|text|sentence|segment|translation|original|reference|input|output)s?\d*"
)
# A column of ids can have the name of Indonesian, Norwegian or Ndebele.
ID_NAMES = {("id",), ("no",), ("nr",)}
Numbered = tuple[int, list[str]]  # a row's cells, after its line number


def label(cell: str, languages: Sequence[str]) -> str | None:
    """The code for which a cell stands, if it names one of the languages."""
    words = _words(cell)
    for code in (cell, "-".join(words)):
        if any(is_variant(code, language) for language in languages):
            return code
    named = [language for language in dict.fromkeys(languages) if words in _names(language, tuple(languages))]
    if len(named) > 1:  # `Portuguese` is pt, where there is pt-BR too
        return Language.parse(named[0]).base
    return named[0] if named else None


def labels(cells: tuple[str, ...], languages: tuple[str, ...]) -> tuple[str | None, ...]:
    """The code for which each cell stands. A language that none names may go by a wider or narrower one."""
    found = [label(cell, languages) for cell in cells]
    for language in languages:
        if not any(code and is_variant(code, language) for code in found):
            near = [n for n, cell in enumerate(cells) if not found[n] and _words(cell) in _kin(language)]
            if len(near) == 1:
                found[near[0]] = language
    return tuple(found)


def could_be_id(cell: str) -> bool:
    return _words(cell) in ID_NAMES


def is_role(cell: str) -> bool:
    return bool(ROLE.match(cell.lower())) and not _words(cell)


def first_full(start: Sequence[Numbered]) -> Numbered:
    """The first row with several cells. A title has one."""
    return next((row for row in start[:10] if sum(map(bool, row[1])) > 1), start[0] if start else (0, []))


def likeliest(file: InputFile, start: Sequence[Numbered], languages: Sequence[str]) -> Numbered:
    """Choose the one of a table's first filled rows that could be its header, since notes may stand above."""
    columns, first = file.spec.columns, first_full(start)
    known = tuple(filter(None, columns)) or tuple(languages)

    def used(cells: list[str]) -> list[str]:
        return [cell for cell, code in zip(cells, columns, strict=False) if code] if columns else cells

    def named(row: Numbered) -> int:
        """Count the languages in a row. `de nada` is none, nor is a code that runs down its column."""
        cells, others = used(row[1]), [used(other) for _, other in start if other != row[1]]
        codes = set()
        for n, (cell, code) in enumerate(zip(cells, labels(tuple(cells), known), strict=True)):
            repeated = row != first and 2 * sum(other[n : n + 1] == [cell] for other in others) >= len(others)
            if code and (code in known or " " not in cell) and not repeated:
                codes.add(code.lower())
        return len(codes)

    def guesses() -> Iterator[Numbered]:
        yield from (row for row in start if named(row) > 1)
        if named(first) and "language" not in first[1][0].lower():  # as in the note `Language: | English`
            yield first
        yield from (row for row in start if len({x.lower() for x in used(row[1]) if is_role(x)}) > 1)
        for above, row in pairwise(() if columns else start):  # one name will do below a gap or a shorter row
            if (row[0] > above[0] + 1 or len(filled(row[1])) > len(filled(above[1]))) and named(row):
                yield row

    return next(guesses(), first)


def filled(cells: list[str]) -> list[str]:
    """The cells up to the last that is not empty."""
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def advice(cells: Sequence[str], languages: Sequence[str]) -> str:
    """Show the `columns:` to write for a table whose first row does not name all the languages."""
    columns = list(labels(tuple(cells), tuple(languages)))
    missing = [x for x in languages if not any(code and is_variant(code, x) for code in columns)]
    free = [n for n, cell in enumerate(cells) if cell and not columns[n]]
    texts = [n for n in free if not could_be_id(cells[n]) and not cells[n].isdigit()]
    guesses = dict(zip([n for n in free if is_role(cells[n])] or texts, missing, strict=False))
    if not guesses:
        return "Give the language of each column with `columns:`."
    written = ", ".join(guesses.get(n) or code or "null" for n, code in enumerate(columns))
    meaning = " and ".join(f"{cells[n][:30]!r} is {language}" for n, language in guesses.items())
    return f"Give the language of each column, as in `columns: [{written}]` if {meaning}."


def is_header(file: InputFile, cells: list[str], languages: Sequence[str]) -> bool:
    """Whether a row names the columns. If it does, it must agree with `columns:`."""
    if not file.spec.columns:
        return any(labels(tuple(cells), tuple(languages)))
    given = [(cell, code) for cell, code in zip(cells, file.spec.columns, strict=False) if code]
    if any(len(_words(cell)) > 4 for cell, _ in given):
        return False
    codes = [code for _, code in given]
    told = labels(tuple(cell for cell, _ in given), tuple(codes))
    named = [(found, code) for found, code in zip(told, codes, strict=True) if found]
    right = sum(is_variant(found, code) and found not in set(codes) - {code} for found, code in named)
    roles = sum(is_role(cell) for cell, _ in given)
    if right < len(named):
        if right and len({found for found, _ in named}) < len(named):
            return False  # `Deutsch` and `German` are a word and its translation
        if len(named) + roles < len(given) and all(len(cell) < 5 for cell, _ in given if label(cell, codes)):
            return False  # `Hi.` and `No.` are sentences sooner than codes
        raise UserError(
            f"{file} has the header {', '.join(cells)}, which disagrees with "
            f"`columns: [{', '.join(codes)}]`. Leave `columns:` out, or mend the header."
        )
    if right and right + roles < len(given):  # one name is enough, since no list has them all
        file.dropped["taken for a header"] += 1
    return bool(right) or 0 < roles == len(given)


def _words(cell: str) -> tuple[str, ...]:
    """A cell's words, without case, accents and those that only give a role."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", cell.casefold()) if not unicodedata.combining(c))
    return tuple(word for word in re.split(r"[\s_.,:()\"-]+", bare) if word and not ROLE.fullmatch(word))


@cache
def _names(code: str, languages: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {_words(name) for name in Language.parse(code).names(languages)} - {()}


@cache
def _kin(code: str) -> set[tuple[str, ...]]:
    return set(map(_words, Language.parse(code).wider_or_narrower())) - {()}
