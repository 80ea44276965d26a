"""Files of lines, where only LF ends a line."""

import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.corpus import options
from orchestrator.messages import UserError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BLOCK = 1 << 20
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

nfc = partial(unicodedata.normalize, "NFC")


def tidy(text: str) -> str:
    """Strip a sentence, and put a space for whatever a tool could take for the end of a line or a column."""
    text = text.strip()
    return text if text.isprintable() else CONTROL.sub(" ", text.replace("\ufeff", "")).strip()


def count(path: Path) -> int:
    """The number of lines, a last one without LF included."""
    total, last = 0, b"\n"
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            total, last = total + block.count(b"\n"), block[-1:]
    return total + (last != b"\n")


def read(path: Path) -> Iterator[str]:
    """Each line, without its LF."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield line.removesuffix(b"\n").decode()
            except UnicodeDecodeError:
                raise UserError(f"{path}, line {number}, is not UTF-8.") from None


def unequal(paths: Sequence[Path]) -> UserError:
    """The complaint about files that should be aligned and are not."""
    counts = ", ".join(f"{path} has {count(path):,}" for path in paths)
    return UserError(f"Aligned files must have the same number of lines, but {counts}.")


@options.files
def same_lines(paths: Sequence[Path]) -> None:
    """Fail unless all files have the same number of lines."""
    if len(set(map(count, paths))) > 1:
        raise unequal(paths)


def require_file(path: Path) -> None:
    if not stat.S_ISREG(path.stat().st_mode):
        raise UserError(f"{path} is read more than once, so it must be a file and not a pipe.")


def refuse_overwriting(inputs: Sequence[Path], outputs: Iterable[Path]) -> None:
    """Stop if an output is one of the inputs. A command calls this before it writes anything."""
    for output in filter(Path.exists, outputs):
        if any(map(output.samefile, filter(Path.exists, inputs))):
            raise UserError(f"{output} is an input and would be overwritten. Choose another output.")


def aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """The lines of several files, side by side."""
    for row in zip_longest(*map(read, paths)):
        if None in row:
            raise unequal(paths)
        yield row


def generator(seed: int) -> np.random.RandomState:
    """Make a random generator that no upgrade changes. numpy freezes these two, but not `default_rng`."""
    import numpy as np

    return np.random.RandomState(np.random.PCG64(seed))


def choose(total: int, wanted: int, seed: int) -> NDArray[np.bool_]:
    """A mask that picks `wanted` of `total` lines at random, or all if there are no more."""
    import numpy as np

    mask = np.zeros(total, bool)
    mask[: max(wanted, 0)] = True
    generator(seed).shuffle(mask)
    return mask
