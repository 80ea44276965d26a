"""The header row of a table: which language each cell names, and whether a row is a header at all."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from orchestrator.corpus.read.input_file import InputFile
from orchestrator.languages import Language, is_variant
from orchestrator.messages import UserError

# Words that say what a column is for, as in `source`, `en_text` or `English sentence`.
ROLE = re.compile(
    r"(source|target|src|tgt|trg|text|sentence|segment|translation|original|reference|input|output)s?\d*"
)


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


def is_header(file: InputFile, cells: list[str], languages: Sequence[str]) -> bool:
    """Whether a row names the columns. If it does, it must agree with `columns:`."""
    if not file.spec.columns:
        return any(label(cell, languages) for cell in cells)
    given = [(cell, code) for cell, code in zip(cells, file.spec.columns, strict=False) if code]
    if any(len(_words(cell)) > 4 for cell, _ in given):
        return False
    codes = [code for _, code in given]
    named = [(found, code) for cell, code in given if (found := label(cell, codes))]
    right = sum(is_variant(found, code) and found not in set(codes) - {code} for found, code in named)
    roles = sum(bool(ROLE.match(cell.lower())) and not _words(cell) for cell, _ in given)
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
