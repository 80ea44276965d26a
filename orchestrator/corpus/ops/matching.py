"""Finding the same line in two texts, by fingerprints of eight bytes a line."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orchestrator.corpus import streams
from orchestrator.corpus.ops.sides import Mask, texts

Prints = NDArray[np.uint64]
Match = Callable[[list[str]], Iterable[str]]  # gives what is compared of each line

ENTITY = re.compile(r"& ?(?:amp ?; ?)*(#?) ?(\w{1,8}) ?;")  # even if escaped twice, or tokenized
BRACKET = re.compile("-[lr][rsc]b-")  # as the Penn Treebank writes them
# Apostrophes that Unicode counts as letters, the Arabic tatweel, and variation selectors.
DECORATION = [*range(0x2B9, 0x2C0), 0x640, *range(0xFE00, 0xFE10)]


def strict(lines: list[str]) -> Iterable[str]:
    """Compare lines without their case and spaces, even zero-width ones."""
    return ("".join(line.replace("\u200b", "").casefold().split()) for line in lines)


def loose(lines: list[str]) -> Iterable[str]:
    """Compare only letters and digits, so that neither typography nor tokenizing hides a test line.

    A line that has none is compared strictly, or `...` would be the same as `:-)`.
    """
    lines = [ENTITY.sub(_unescape, line) if "&" in line else line for line in lines]
    lines = [unicodedata.normalize("NFKC", line.replace("\xb4", "'")) for line in lines]
    text = BRACKET.sub("", "\n".join(lines).casefold())
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    kept = str(codes.compress(_compared().take(codes, mode="clip")).data, "utf-32-le").split("\n")
    return (letters or "".join(strict([line])) for letters, line in zip(kept, lines, strict=True))


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]}{entity[2]};").replace("\n", " ")


@cache
def _compared() -> Mask:
    """For each code point, whether `loose` keeps it. The last entry stands for all past the ideographs."""
    kinds = map(unicodedata.category, map(chr, range(0x34000)))
    table = np.array([*(kind[0] not in "PSZ" and kind not in ("Cc", "Cf") for kind in kinds), False])
    table[DECORATION], table[ord("\n")] = False, True
    return table


def fingerprints(path: Path, match: Match) -> Prints:
    def digests(block: streams.Block) -> bytes:
        return b"".join(blake2b(line.encode(), digest_size=8).digest() for line in match(block.lines()))

    return np.frombuffer(b"".join(streams.parallel(digests, streams.file_blocks([path]))), np.uint64)


def known(paths: Sequence[Path], match: Match) -> Prints:
    """The sorted fingerprints of every line in these files and folders."""
    each = (fingerprints(text, match) for path in paths for text in texts(path))
    prints = np.concatenate([np.empty(0, np.uint64), *each])
    prints.sort()
    return prints


def occurs(prints: Prints, among: Prints) -> Mask:
    """Which lines are among the known ones."""
    if not len(among):
        return np.zeros(len(prints), bool)
    found: Mask = among.take(among.searchsorted(prints), mode="clip") == prints
    return found
