"""One side of a corpus as arrays, so that millions of rows can be judged and copied without a loop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orchestrator.corpus import lines
from orchestrator.messages import UserError

Mask = NDArray[np.bool_]
Prints = NDArray[np.uint64]

ROWS = 4096  # copied at a time
LF, SPACE = ord("\n"), ord(" ")


@dataclass(frozen=True)
class Side:
    language: str
    path: Path
    sizes: NDArray[np.uint32]  # of each line in bytes, with its LF
    empty: Mask

    @staticmethod
    def scan(language: str, path: Path) -> "Side":
        sizes, empty = bytearray(), bytearray()  # these grow in place, where joining arrays would copy
        with path.open("rb") as file:
            while block := file.read(lines.BLOCK) + file.readline():
                data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
                ends = np.flatnonzero(data == LF) + 1
                size = np.diff(ends, prepend=0)
                blank = data[ends - size] <= SPACE
                for i in np.flatnonzero(blank):
                    blank[i] = not block[ends[i] - size[i] : ends[i]].strip()
                sizes += size.astype(np.uint32).tobytes()
                empty += blank.tobytes()
        return Side(language, path, np.frombuffer(sizes, np.uint32), np.frombuffer(empty, bool))

    def copy(self, keep: Mask, folder: Path) -> None:
        """Write the chosen lines to this language's file in a folder."""
        folder.mkdir(parents=True, exist_ok=True)
        target = folder / f"{self.language}.txt"
        if target.exists() and target.samefile(self.path):
            raise UserError(f"{target} is both read and written. Choose another --output.")
        with self.path.open("rb") as file, target.open("wb") as output:
            for start in range(0, len(keep), ROWS):
                offsets = np.insert(self.sizes[start : start + ROWS].cumsum(dtype=np.int64), 0, 0)
                block = file.read(offsets[-1]).ljust(offsets[-1], b"\n")
                # Where each run of chosen lines begins and ends.
                edges = offsets[np.diff(keep[start : start + ROWS], prepend=False, append=False)].tolist()
                output.write(b"".join([block[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]))


def scan(paths: dict[str, Path]) -> list[Side]:
    sides = [Side.scan(language, path) for language, path in paths.items()]
    if len({len(side.sizes) for side in sides}) > 1:
        raise lines.unequal(list(paths.values()))
    return sides


def either(masks: Iterable[Mask]) -> Mask:
    """The rows that any of the masks picks."""
    return reduce(np.logical_or, masks)


def sample(among: Mask, wanted: int, seed: int) -> Mask:
    """A random choice from the rows that a mask picks."""
    chosen = np.zeros_like(among)
    chosen[among] = lines.choose(int(among.sum()), wanted, seed)
    return chosen


def fingerprints(path: Path) -> Prints:
    """Eight bytes for each line, the same for lines that differ only in case and spaces, even zero-width."""
    folded = ("".join(line.replace("\u200b", "").casefold().split()).encode() for line in lines.read(path))
    return np.fromiter((blake2b(line, digest_size=8).digest() for line in folded), "S8").view(np.uint64)


def texts(path: Path) -> list[Path]:
    """The files that a path means: a folder means its *.txt."""
    if not (found := sorted(path.glob("*.txt")) if path.is_dir() else [path]):
        raise UserError(f"{path} holds no .txt file.")
    return found


def known(paths: Sequence[Path]) -> Prints:
    """The sorted fingerprints of every line in these files and folders."""
    prints = np.concatenate(
        [np.empty(0, np.uint64), *(fingerprints(t) for path in paths for t in texts(path))]
    )
    prints.sort()
    return prints


def occurs(prints: Prints, among: Prints) -> Mask:
    """Which lines are among the known ones."""
    if not len(among):
        return np.zeros(len(prints), bool)
    found: Mask = among.take(among.searchsorted(prints), mode="clip") == prints
    return found
