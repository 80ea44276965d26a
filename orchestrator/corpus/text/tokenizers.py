"""Turning text into escaped tokens between single spaces, and back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import click

from orchestrator.corpus import options, streams
from orchestrator.corpus.lines import BLOCK, refuse_overwriting, require_file
from orchestrator.corpus.text.escaping import SPACES, escape, unescape
from orchestrator.corpus.text.spacing import Spacing, learn
from orchestrator.corpus.text.truecase import Truecaser
from orchestrator.languages import Language
from orchestrator.values import FILE

TOKENIZERS = ("moses", "mecab", "jieba", "icu", "none", "raw")
WORDS_OR_SPACE = re.compile(r"(\S+)|(\s)")
ZERO_WIDTH_SPACE = "\u200b"
ODD_SPACE = re.compile(f"[{SPACES[1:]}]|(?<= ) ")


class Tokenizer(Protocol):
    def tokenize(self, line: str) -> str: ...

    def detokenize(self, line: str) -> str: ...


class WhiteSpace:
    """The tokenizer `none`, for text whose words are already apart."""

    def tokenize(self, line: str) -> str:
        return escape(" ".join(line.split()))

    def detokenize(self, line: str) -> str:
        return unescape(line)


class Raw(WhiteSpace):
    """The tokenizer of `text.lossless`. Unlike `none`, it keeps no-break spaces and runs of spaces."""

    def tokenize(self, line: str) -> str:
        return " ".join(ODD_SPACE.sub(lambda space: f"&#{ord(space[0])};", escape(line.strip())).split())


@dataclass(frozen=True)
class Segmenter:
    """Tokenizes a script without spaces between words. Its own spaces become tokens, so none is lost."""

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


def load(name: str, language: Language, spacing: Spacing | None = None) -> Tokenizer:
    """Make the tokenizer of this name. Only its own library is imported."""
    match name:
        case "moses":
            from orchestrator.corpus.text.moses import Moses

            return Moses(language.base, spacing)
        case "mecab":
            import fugashi
            import ipadic

            tagger = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")
            return Segmenter(lambda text: tagger.parse(text).split())
        case "jieba":
            import rjieba

            return Segmenter(rjieba.cut)
        case "icu":
            from icu4py.breakers import WordBreaker

            return Segmenter(lambda text: WordBreaker(text, language.base))
        case "raw":
            return Raw()
    return WhiteSpace()


def _choose(name: str | None, command: str | None) -> str:
    """Name the tokenizer to load. Beside the user's own command it is `none`, which only escapes."""
    if bool(name) == bool(command):
        raise click.UsageError("Give either --tokenizer or --command.")
    return name or "none"


@options.language
@click.option("--tokenizer", "name", type=click.Choice(TOKENIZERS))
@click.option("--command", help="Your own tokenizer: a shell command that prints a line for each it reads.")
def tokenize(language: str, name: str | None, command: str | None) -> None:
    """Turn text into escaped tokens, stdin to stdout."""
    tokenizer = load(_choose(name, command), Language.parse(language))

    def convert(lines: list[str]) -> list[str]:
        return list(map(tokenizer.tokenize, streams.through(command, lines) if command else lines))

    streams.rewrite(convert, streams.COMMAND_BLOCK if command else BLOCK)


@options.language
@click.option("--tokenizer", "name", type=click.Choice(TOKENIZERS))
@click.option("--command", help="Your own detokenizer: a shell command that prints a line for each it reads.")
@click.option("--truecaser", type=FILE, help="Put back the capitals that this model took away.")
@click.option("--spacing", type=FILE, help="Place spaces as this model says. Needs --tokenizer moses.")
def detokenize(
    language: str, name: str | None, command: str | None, truecaser: Path | None, spacing: Path | None
) -> None:
    """Turn tokens back into text, stdin to stdout."""
    if spacing and name != "moses":
        raise click.UsageError("--spacing needs --tokenizer moses.")
    habits = Spacing.load(spacing) if spacing else None
    casing = Truecaser.load(truecaser) if truecaser else None
    tokenizer = load(_choose(name, command), Language.parse(language), habits)

    def convert(lines: list[str]) -> list[str]:
        lines = list(map(tokenizer.detokenize, map(casing.detruecase, lines) if casing else lines))
        return streams.through(command, lines) if command else lines

    streams.rewrite(convert, streams.COMMAND_BLOCK if command else BLOCK)


@options.language
@options.output_file
@options.files
def learn_spacing(language: str, output: Path, paths: Sequence[Path]) -> None:
    """Learn where spaces stand between Moses tokens from untokenized files."""
    from orchestrator.corpus.text.moses import Moses

    refuse_overwriting(paths, [output])
    for path in paths:
        require_file(path)
    moses = Moses(Language.parse(language).base)
    learn(paths, moses.language, moses.cut).save(output)
