"""Cut a line into sentences and join their translations. Given several at once, a model drops some.

ICU proposes the cuts, in every script. Those after an abbreviation, an initial or an ordinal are then undone.
"""

import re
from collections.abc import Iterable
from functools import cache

from icu4py.breakers import SentenceBreaker

from orchestrator.languages import CHINESE, Language

# ICU sees no sentence begin with a digit, a small letter or an East Asian bracket, so it is shown a capital.
HIDDEN_START = re.compile(r"(?<=[^\W\d]{5}\. )\w|(?<=[。！？])[「『（“]")
LAST_WORD = re.compile(r"(?<![^\s(\[\"'„“«-])([^\s(\[\"'„“«-]+)\.\s*$")
INITIALS = re.compile(r"(?:\w{1,2}\.)*[^\W\d]")
ORDINAL = re.compile(r"\d{1,3}|[IVX]+")
DOTTED_ORDINALS = {"bs", "cs", "da", "de", "et", "eu", "fi", "fo", "hr", "hu", "is"}
DOTTED_ORDINALS |= {"lb", "lv", "nb", "nn", "no", "pl", "sk", "sl", "sr", "tr"}


@cache
def abbreviations(language: str) -> frozenset[str]:
    """Moses's list for a language, with the English one for titles such as `Mr.`, which all borrow."""
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    return frozenset([*lists.words(language), *lists.words("en")])


def continues(before: str, after: str, language: str) -> bool:
    """Whether a sentence goes on where ICU would end it."""
    if not any(map(str.isalpha, before)) or not any(map(str.isalnum, after)):
        return True
    if last := LAST_WORD.search(before):
        ordinal = language in DOTTED_ORDINALS and ORDINAL.fullmatch(last[1])
        return bool(ordinal or INITIALS.fullmatch(last[1]) or last[1] in abbreviations(language))
    # Speech that is followed by who said it: `"Go!" she said.`
    return before.rstrip()[-1] in "\"'”“’»«)」" and (after.lstrip("—–- ")[0].islower() or after[0] == "と")


def sentences(line: str, language: Language) -> list[str]:
    """The sentences of a line. Only the spaces between them are left out."""
    cuts, start, end = [0], 0, 0
    for piece in SentenceBreaker(HIDDEN_START.sub("A", line), language.base):
        previous, start, end = start, end, end + len(piece)
        if start and not continues(line[previous:start], line[start:end], language.base):
            cuts.append(start)
    return [text for a, b in zip(cuts, [*cuts[1:], None], strict=True) if (text := line[a:b].strip())]


def join(translations: Iterable[str], language: Language) -> str:
    """Chinese and Japanese put no space between sentences. Thai and Khmer do, though not between words."""
    return ("" if language.script in {*CHINESE, "Jpan"} else " ").join(filter(None, translations))
