"""Cutting a segmented line that is too long for a model."""

import re
from collections.abc import Iterator
from math import ceil

CONTINUED = "@@"  # ends a piece that the word goes on after (subword-nmt)
BEGINS = "▁"  # starts a word's first piece (SentencePiece)
STOPS = tuple(".!?…。！？।॥។៕။؟۔።։")
UNSPACED_STOPS = tuple("。！？")  # in raw text, no new word begins after these
LATER_BYTE = re.compile(r"<0x[89AB].>")  # of a character that is spelled in bytes


def split(pieces: list[str], room: int) -> Iterator[list[str]]:
    """Cut a line into even parts of at most `room` pieces, at sentence ends or else between words."""
    marks_starts = len(pieces) > room and any(piece.startswith(BEGINS) for piece in pieces)

    def between_words(cut: int) -> bool:
        if marks_starts:
            return pieces[cut].startswith(BEGINS)
        return cut == 0 or not pieces[cut - 1].endswith(CONTINUED)

    def harm(cut: int) -> int:
        if not between_words(cut):
            if marks_starts and pieces[cut - 1].endswith(UNSPACED_STOPS):
                return 1
            return 4 if LATER_BYTE.fullmatch(pieces[cut]) else 3
        # A stop that is a token of its own is surer than one on a word, which may be an abbreviation.
        if pieces[cut - 1].removeprefix(BEGINS) in STOPS and between_words(cut - 1):
            return 0
        return 1 if pieces[cut - 1].endswith(STOPS) else 2

    start = 0
    while (left := len(pieces) - start) > room:
        even = start + ceil(left / ceil(left / room))
        *_, end = min((harm(cut), abs(cut - even), cut) for cut in range(start + 1, start + room + 1))
        yield pieces[start:end]
        start = end
    if left:
        yield pieces[start:]
