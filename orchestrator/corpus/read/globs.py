"""Pairing the files that globs match.

Sorting their names would not do: a.en comes before a.europarl.en, but a.fr after a.europarl.fr.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate

WILDCARD = re.compile(r"(\*+|\?|\[!?\]?[^\]]*\])")
Stem = tuple[str, ...]


def stem(pattern: str, name: str) -> Stem:
    """What each wildcard stands for in a name that the pattern matches."""
    pieces = WILDCARD.split(pattern)
    groups = (f"({translate(p)[:-2]})" if n % 2 else re.escape(p) for n, p in enumerate(pieces))
    match = re.fullmatch("".join(groups), name)
    return match.groups() if match else ()


def unpaired(sides: Mapping[str, Sequence[tuple[Stem, str]]]) -> str | None:
    """Say why the sides' files do not pair up, or return None if they do. Each comes with its stem."""
    if len({len(files) for files in sides.values()}) > 1:
        counts = ", ".join(f"{len(files)} for {language}" for language, files in sides.items())
        return f"the sides have unequal numbers of files: {counts}."
    rows = list(zip(*sides.values(), strict=True))
    for row in rows if len(rows) > 1 else ():
        if len({found for found, _ in row}) > 1:
            names = " and ".join(name for _, name in row)
            return f"{names} would be paired, but the wildcards stand for other text in each. List the files."
    return None
