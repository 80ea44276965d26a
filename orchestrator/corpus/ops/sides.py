"""One side of a corpus as arrays, so that millions of rows can be judged and copied without a loop."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orchestrator import machine
from orchestrator.corpus import lines
from orchestrator.corpus.ops import mapped
from orchestrator.messages import UserError

Mask = NDArray[np.bool_]

LF, SPACE = ord("\n"), ord(" ")


@dataclass(frozen=True)
class Side:
    language: str
    path: Path
    sizes: NDArray[np.uint32]  # of each line in bytes, with its LF
    empty: Mask

    @staticmethod
    def scan(language: str, path: Path) -> "Side":
        lines.require_file(path)
        sizes, empty = bytearray(), bytearray()  # these grow in place, where joining arrays would copy
        for data, ends in _stretches(path):
            starts = np.concatenate([[0], ends[:-1]])
            blank = data[starts] <= SPACE
            for i in blank.nonzero()[0]:
                blank[i] = not data[starts[i] : ends[i]].tobytes().strip()
            sizes += (ends - starts).astype(np.uint32).data
            empty += blank.data
        return Side(language, path, np.frombuffer(sizes, np.uint32), np.frombuffer(empty, bool))

    def copy(self, keep: Mask, target: Path) -> None:
        rows = 1 + 2 * lines.BLOCK * len(keep) // (1 + self.path.stat().st_size)  # about two blocks at a time
        with self.path.open("rb") as file, target.open("wb") as output:
            for start in range(0, len(keep), rows):
                sizes, chosen = self.sizes[start : start + rows], keep[start : start + rows]
                ends = sizes.cumsum(dtype=np.int64)
                block = file.read(ends[-1])
                if len(block) < ends[-1] - 1:  # the last LF may be missing
                    raise UserError(f"{self.path} has become shorter while it was read.")
                block = block.ljust(ends[-1], b"\n")
                output.write(mapped.join(block, (ends - sizes)[chosen], sizes[chosen].astype(np.int64)).data)


def _stretches(path: Path) -> Iterator[tuple[mapped.Bytes, mapped.Numbers]]:
    """Some whole lines at a time, in a buffer that is used again, and where each of them ends."""
    buffer, filled = np.empty(lines.BLOCK, np.uint8), 0
    with path.open("rb") as file:
        while count := file.readinto(buffer[filled:].data):
            filled += count
            if len(ends := (buffer[:filled] == LF).nonzero()[0] + 1):
                yield buffer, ends
                filled -= ends[-1]
                buffer[:filled] = buffer[ends[-1] : ends[-1] + filled]
            elif filled == len(buffer):
                buffer = np.resize(buffer, 2 * filled)
    if filled:
        yield np.append(buffer[:filled], np.uint8(LF)), np.array([filled + 1])


def scan(paths: dict[str, Path]) -> list[Side]:
    with ThreadPoolExecutor(machine.cores()) as pool:
        sides = list(pool.map(Side.scan, paths, paths.values()))
    if len({len(side.sizes) for side in sides}) > 1:
        raise lines.unequal(list(paths.values()))
    return sides


def copy(sides: Sequence[Side], keep: Mask, folder: Path) -> None:
    """Write the chosen rows to a folder."""
    targets = [folder / f"{side.language}.txt" for side in sides]
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(machine.cores()) as pool:
        list(pool.map(Side.copy, sides, repeat(keep), targets))


def either(masks: Iterable[Mask]) -> Mask:
    """The rows that any of the masks picks."""
    return reduce(np.logical_or, masks)


def sample(among: Mask, wanted: int, seed: int) -> Mask:
    """A random choice from the rows that a mask picks."""
    chosen = np.zeros_like(among)
    chosen[among] = lines.choose(int(among.sum()), wanted, seed)
    return chosen


def texts(path: Path) -> list[Path]:
    """The files that a path means: a folder means its *.txt."""
    if not (found := sorted(path.glob("*.txt")) if path.is_dir() else [path]):
        raise UserError(f"{path} holds no .txt file.")
    return found


def sides_of(path: Path) -> dict[str, Path]:
    return {text.stem: text for text in texts(path)}
