"""Entities for the characters that mean something to a toolkit or a subword model."""

import re

# Every kind of space that can stand inside a line. Segmenters record them as tokens.
SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

CHARACTERS = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'} | {
    f"&#{ord(character)};": character for character in "|[]@▁" + SPACES
}
ENTITY = re.compile("|".join(CHARACTERS))


def escape(text: str) -> str:
    """Escape whatever looks like a tag, a toolkit's own token or a subword's mark."""
    return escape_marks(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def escape_marks(text: str) -> str:
    """Escape the marks of subwords, which Moses leaves alone."""
    return text.replace("@@", "@&#64;").replace("▁", "&#9601;")


def unescape(text: str) -> str:
    """Undo our escaping and that of Moses, in one pass so that `&amp;lt;` stays `&lt;`."""
    return ENTITY.sub(lambda entity: CHARACTERS[entity[0]], text)
