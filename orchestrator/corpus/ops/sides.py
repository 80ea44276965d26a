"""One side of a corpus as arrays, so that millions of rows can be judged and copied without a loop."""

from collections.abc import Iterable, Sequence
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


@dataclass(frozen=True)
class ScannedSide:
    language: str
    path: Path
    sizes: NDArray[np.uint32]  # of each line in bytes, with its LF
    empty: Mask

    @staticmethod
    def scan(language: str, path: Path) -> ScannedSide:
        sizes, empty = mapped.index(path, _find_blank)
        return ScannedSide(language, path, sizes, np.frombuffer(empty, bool))

    def copy(self, keep: Mask, target: Path) -> None:
        rows = 1 + 2 * lines.BLOCK * len(keep) // (1 + self.path.stat().st_size)  # about two blocks at a time
        with self.path.open("rb") as file, target.open("wb") as output:
            for start in range(0, len(keep), rows):
                sizes, chosen = self.sizes[start : start + rows], keep[start : start + rows]
                ends = sizes.cumsum(dtype=np.int64)
                block = file.read(int(ends[-1]))
                if len(block) < ends[-1] - 1:  # the last LF may be missing
                    raise UserError(f"{self.path} has become shorter while it was read.")
                block = block.ljust(ends[-1], b"\n")
                output.write(mapped.join(block, (ends - sizes)[chosen], sizes[chosen].astype(np.int64)).data)


def _find_blank(block: mapped.Bytes, starts: mapped.Numbers) -> Mask:
    blank: Mask = block[starts] <= ord(" ")
    for i in blank.nonzero()[0]:
        blank[i] = not block[starts[i] : starts[i + 1] if i + 1 < len(starts) else None].tobytes().strip()
    return blank


def scan(paths: dict[str, Path]) -> list[ScannedSide]:
    with ThreadPoolExecutor(machine.cores()) as pool:
        sides = list(pool.map(ScannedSide.scan, paths, paths.values()))
    if len({len(side.sizes) for side in sides}) > 1:
        raise lines.unequal(list(paths.values()))
    return sides


def copy(sides: Sequence[ScannedSide], keep: Mask, folder: Path) -> None:
    """Write the chosen rows to a folder."""
    targets = [folder / f"{side.language}.txt" for side in sides]
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(machine.cores()) as pool:
        list(pool.map(ScannedSide.copy, sides, repeat(keep), targets))


def either(masks: Iterable[Mask]) -> Mask:
    """The rows that any of the masks picks."""
    return reduce(np.logical_or, masks)


def sample(among: Mask, wanted: int, seed: int) -> Mask:
    """A random choice from the rows that a mask picks."""
    chosen = np.zeros_like(among)
    chosen[among] = lines.choose(int(among.sum()), wanted, seed)
    return chosen


def texts(path: Path) -> list[Path]:
    """List a folder's .txt files. The path of a file gives that file."""
    if not (found := sorted(path.glob("*.txt")) if path.is_dir() else [path]):
        raise UserError(f"{path} holds no .txt file.")
    return found


def sides_of(path: Path) -> dict[str, Path]:
    return {text.stem: text for text in texts(path)}
