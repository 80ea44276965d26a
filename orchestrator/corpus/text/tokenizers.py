"""From text to escaped tokens between single spaces, and back."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from orchestrator.corpus import filters
from orchestrator.corpus.lines import BLOCK
from orchestrator.corpus.text.escaping import SPACES, escape, unescape
from orchestrator.corpus.text.spacing import Spacing
from orchestrator.corpus.text.truecase import Truecaser
from orchestrator.languages import Language

WORDS_OR_SPACE = re.compile(r"(\S+)|(\s)")
ZERO_WIDTH_SPACE = "\u200b"


class Tokenizer(Protocol):
    def tokenize(self, line: str) -> str: ...

    def detokenize(self, line: str) -> str: ...


class WhiteSpace:
    """For text whose words are already apart."""

    def tokenize(self, line: str) -> str:
        return escape(" ".join(line.split()))

    def detokenize(self, line: str) -> str:
        return unescape(line)


@dataclass(frozen=True)
class Segmenter:
    """For scripts that do not part their words. The text's own spaces become tokens, so nothing is lost."""

    cut: Callable[[str], Iterable[str]]

    def tokenize(self, line: str) -> str:
        return " ".join(
            escape(" ".join(self.cut(words))).replace(f" {ZERO_WIDTH_SPACE}", ZERO_WIDTH_SPACE)
            if words
            else f"&#{ord(space if space in SPACES else ' ')};"
            for words, space in WORDS_OR_SPACE.findall(line.strip())
        )

    def detokenize(self, line: str) -> str:
        return unescape(line.replace(" ", "")).strip()


def _moses(language: Language, spacing: Spacing | None = None) -> Tokenizer:
    from orchestrator.corpus.text.moses import Moses

    return Moses(language.base, spacing)


def _mecab(language: Language) -> Tokenizer:
    import fugashi
    import ipadic

    tagger = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")
    return Segmenter(lambda text: tagger.parse(text).split())


def _jieba(language: Language) -> Tokenizer:
    import rjieba

    return Segmenter(rjieba.cut)


def _icu(language: Language) -> Tokenizer:
    from icu4py.breakers import WordBreaker

    return Segmenter(lambda text: WordBreaker(text, language.base))


TOKENIZERS: dict[str, Callable[[Language], Tokenizer]] = {
    "moses": _moses,
    "mecab": _mecab,
    "jieba": _jieba,
    "icu": _icu,
    "none": lambda language: WhiteSpace(),
}


def tokenize(language: Language, name: str, command: str | None) -> None:
    """Filter standard input. A command's output is then tokenized by `name`, which escapes it."""
    tokenizer = TOKENIZERS[name](language)

    def convert(lines: list[str]) -> list[str]:
        return list(map(tokenizer.tokenize, filters.through(command, lines) if command else lines))

    filters.rewrite(convert, filters.COMMAND_BLOCK if command else BLOCK)


def detokenize(
    language: Language, name: str, command: str | None, truecaser: Truecaser | None, spacing: Spacing | None
) -> None:
    """Filter standard input: the inverse of truecasing and of `tokenize`. Only Moses has a `spacing`."""
    tokenizer = _moses(language, spacing) if spacing else TOKENIZERS[name](language)

    def convert(lines: list[str]) -> list[str]:
        lines = list(map(tokenizer.detokenize, map(truecaser.detruecase, lines) if truecaser else lines))
        return filters.through(command, lines) if command else lines

    filters.rewrite(convert, filters.COMMAND_BLOCK if command else BLOCK)
