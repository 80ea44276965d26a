"""Indexing the lines of a file with numpy, and copying them out in any order without a Python loop."""

import mmap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orchestrator.corpus.lines import BLOCK, require_file

Numbers = NDArray[np.integer[Any]]
Bytes = NDArray[np.uint8]

# Lines to copy at a time: enough to hide numpy's overhead, few enough to stay in the processor's cache.
BATCH = 1 << 15


def index(
    path: Path, measure: Callable[[Bytes, Numbers], NDArray[Any]]
) -> tuple[NDArray[np.uint32], bytearray]:
    """Find each line's size in bytes, with its LF, and one more figure about it.

    `measure` gives that figure for each line of a block, from the block and where its lines start.
    """
    require_file(path)
    sizes, figures = bytearray(), bytearray()  # these grow in place, where joining arrays would copy
    with path.open("rb") as file:
        while data := file.read(BLOCK // 4) + file.readline():
            block = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
            bounds = np.concatenate([[0], (block == ord("\n")).nonzero()[0] + 1])
            sizes += (bounds[1:] - bounds[:-1]).astype(np.uint32).data
            figures += measure(block, bounds[:-1]).data
    return np.frombuffer(sizes, np.uint32), figures


def _count_pieces(block: Bytes, starts: Numbers) -> Numbers:
    begins = block > ord(" ")
    begins[1:] &= block[:-1] <= ord(" ")
    return np.add.reduceat(begins, starts, dtype=np.uint32)


@dataclass(frozen=True)
class MappedFile:
    data: bytes | mmap.mmap
    starts: Numbers  # where each line starts, and where one more would
    pieces: Numbers  # how many space-separated pieces each line has

    @classmethod
    def open(cls, path: Path) -> MappedFile:
        sizes, pieces = index(path, _count_pieces)
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
        return cls(data, np.append(0, sizes.cumsum(dtype=np.int64)), np.frombuffer(pieces, np.uint32))

    def __len__(self) -> int:
        return len(self.pieces)

    def line(self, number: int) -> bytes:
        return self.data[self.starts.item(number) : self.starts.item(number + 1) - 1]


@dataclass(frozen=True)
class Framed:
    """A file, and what to write around each of its lines."""

    file: MappedFile
    before: bytes = b""
    after: bytes = b"\n"


def write(path: Path, sources: Sequence[Framed], order: Numbers) -> None:
    """Write the lines with these numbers. The numbering runs on from one file into the next."""
    firsts = np.cumsum([0, *(len(source.file) for source in sources)])
    with path.open("wb") as output:
        for start in range(0, len(order), BATCH):
            output.write(_gather(sources, firsts, order[start : start + BATCH]).data)


def _gather(sources: Sequence[Framed], firsts: Numbers, numbers: Numbers) -> Bytes:
    owners = np.searchsorted(firsts, numbers, side="right") - 1
    sizes = np.empty(len(numbers), np.int64)
    spans = []
    for owner, source in enumerate(sources):
        rows = np.flatnonzero(owners == owner)
        lines = numbers[rows] - firsts[owner]
        starts = source.file.starts[lines]
        lengths = source.file.starts[lines + 1] - starts - 1
        sizes[rows] = len(source.before) + lengths + len(source.after)
        spans.append((source, rows, starts, lengths))

    output = np.empty(sizes.sum(), np.uint8)
    places = np.cumsum(sizes) - sizes
    for source, rows, starts, lengths in spans:
        text_places = places[rows] + len(source.before)
        _copy(np.frombuffer(source.file.data, np.uint8), starts, lengths, output, text_places)
        for frame, at in ((source.before, places[rows]), (source.after, text_places + lengths)):
            if frame and len(at):
                _windows(output, len(frame))[at] = np.void(frame)
    return output


def join(text: bytes, starts: Numbers, lengths: Numbers) -> Bytes:
    """Concatenate spans of a text."""
    output = np.empty(lengths.sum(), np.uint8)
    _copy(np.frombuffer(text, np.uint8), starts, lengths, output, np.cumsum(lengths) - lengths)
    return output


def _copy(text: Bytes, starts: Numbers, lengths: Numbers, output: Bytes, places: Numbers) -> None:
    """Copy spans of bytes. numpy copies items of one width, so each span goes as two that overlap."""
    for power in range(int(lengths.max(initial=0)).bit_length()):
        rows = np.flatnonzero(lengths >> power == 1)
        width = 1 << power
        for shift in (0, lengths[rows] - width):
            _windows(output, width)[places[rows] + shift] = _windows(text, width)[starts[rows] + shift]


def _windows(data: Bytes, width: int) -> NDArray[np.void]:
    """A view whose item i is the `width` bytes from i on."""
    return np.ndarray(len(data) - width + 1, np.dtype((np.void, width)), data.data, strides=1)
