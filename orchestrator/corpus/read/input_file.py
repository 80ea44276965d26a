"""Opening and decoding one input file, for the readers of every format."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from xopen import xopen

from orchestrator.corpus.read.spec import File
from orchestrator.languages import find_label
from orchestrator.messages import UserError

Row = tuple[str, ...]  # a sentence in each of the languages asked for
Record = tuple[str | None, Row]  # a row with its id, in a format that aligns files by id

MAX_LINE = 1_000_000  # characters
BLOCK = 1 << 16
UNREADABLE = "\udfff"  # marks a row to drop; no text holds a lone surrogate
LINE_END = re.compile(r"\r{0,2}\n|\r")  # on Windows, Python's csv often writes CR CR LF

codecs.register_error("unreadable", lambda error: (UNREADABLE, error.end))


class MissingSide(UserError):
    """An input lacks a language. That is no error where the side is optional."""

    def __init__(self, language: str, message: str) -> None:
        super().__init__(message)
        self.language = language


@dataclass(frozen=True)
class InputFile:
    """A file, or a member of an archive, that can be read any number of times."""

    spec: File
    path: Path  # where the bytes are
    name: str  # what the user knows it by
    lenient: bool  # drop a row that cannot be read, rather than stop
    dropped: Counter[str]  # rows left out, by reason
    unit: str = "line"  # what the numbers in messages count

    def __str__(self) -> str:
        return self.name

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The bytes, decompressed."""
        try:
            with xopen(self.path, "rb", threads=0) as file:
                yield file
        except UserError:
            raise
        except Exception as error:  # each decompressor that xopen may choose has an exception of its own
            raise UserError(f"{self} is damaged or cannot be read: {error}") from None

    def head(self) -> bytes:
        """The first bytes, decompressed."""
        with self.open() as file:
            return file.read(BLOCK)

    @contextmanager
    def seekable(self, magic: bytes, limit: float = float("inf")) -> Iterator[IO[bytes]]:
        """The bytes of a binary format, in a real file. A compressed one is copied, up to `limit`."""
        with self.path.open("rb") as file:
            if file.peek().startswith(magic):
                yield file
                return
        with TemporaryFile() as copy:
            with self.open() as stream:
                while copy.tell() <= limit and (block := stream.read(BLOCK)):
                    copy.write(block)
            copy.seek(0)
            yield copy

    @contextmanager
    def decoding(self, kind: str) -> Iterator[None]:
        """Turn whatever a library raises at a damaged file into a message."""
        try:
            yield
        except UserError, KeyboardInterrupt, SystemExit, GeneratorExit:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            raise UserError(f"{self} cannot be read as {kind}: {str(error).rstrip('.')}.") from None

    def lines(self, any_end: bool = False) -> Iterator[str]:
        """Each line as it stands, without its LF. Reads in blocks, so an endless line is never loaded."""
        done, unfinished = 0, ""
        for block in self.blocks(any_end):
            lines = (unfinished + block).split("\n")
            if len(lines[0]) > MAX_LINE:
                raise self.too_long(done + 1)
            if UNREADABLE in block:
                number = done + 1 + block.count("\n", 0, block.index(UNREADABLE))
                advice = "Name the file's encoding with `encoding:`, such as cp1252 or utf-16"
                self.unreadable(number, f"is not {self.spec.encoding}. {advice}")
            unfinished = lines.pop()
            done += len(lines)
            yield from lines
        if unfinished:
            yield unfinished

    def blocks(self, any_end: bool = False) -> Iterator[str]:
        """The text, a block at a time. CR becomes LF if `any_end`, or if no LF stands between its lines."""
        blocks, start = self._decoded(), ""
        for block in blocks:
            start += block
            if "\n" in start.strip() or len(start) > MAX_LINE:
                break
        # One CR in a single line that ends in LF is a stray one.
        only_cr = "\n" not in start.strip() and start.strip().count("\r") > start.endswith("\n")
        return _with_lf(chain([start], blocks)) if any_end or only_cr else chain([start], blocks)

    def _decoded(self) -> Iterator[str]:
        encoding = self.spec.encoding
        with self.open() as file:
            try:
                text = io.TextIOWrapper(file, encoding, errors="unreadable", newline="\n")
                block = text.read(BLOCK)
            except (LookupError, UnicodeError) as error:
                raise UserError(f"{self} cannot be read with `encoding: {encoding}`: {error}.") from None
            if "\0\n\0" in block and block.count("\0") > 20:
                raise UserError(f"{self}, line 1, is not {encoding}. Try `encoding: utf-16` or `utf-16-le`.")
            yield block.removeprefix("\ufeff")
            while block := text.read(BLOCK):
                yield block

    def unreadable(self, number: int, complaint: str) -> str:
        """Stop at a bad line or, where the corpus is set to drop such, give the text that marks it."""
        if self.lenient:
            return UNREADABLE
        raise UserError(
            f"{self}, {self.unit} {number}, {complaint}, or drop such {self.unit}s with `undecodable: drop`."
        )

    def too_long(self, number: object) -> UserError:
        return UserError(
            f"{self}, {self.unit} {number}, is over the limit of {MAX_LINE:,} characters. "
            "A corpus has one sentence a line."
        )

    def label(self, language: str, labels: Iterable[str], languages: Iterable[str]) -> str | None:
        """Which of the file's labels stands for a language, and for none of the other languages."""
        return find_label(language, labels, (*languages, *self.spec.among))

    def lacks(self, language: str, found: Iterable[str], advice: str = "") -> MissingSide:
        has = ", ".join(sorted(found)[:20]) or "none"
        return MissingSide(
            language, f"{self} has no text in '{language}'. The languages it names: {has}.{advice}"
        )


def _with_lf(blocks: Iterable[str]) -> Iterator[str]:
    """Turn every line end into LF. CRs at the end of a block wait for the next, which may begin with LF."""
    held = ""
    for block in blocks:
        text = held + block
        cut = max(len(text.rstrip("\r")), len(text) - 2)
        held = text[cut:]
        yield LINE_END.sub("\n", text[:cut]) if "\r" in text else text
    yield "\n" * len(held)
