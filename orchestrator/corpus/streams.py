"""Rewriting a stream of lines block by block, on every core and in bounded memory."""

import shlex
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from orchestrator import machine
from orchestrator.corpus.lines import BLOCK
from orchestrator.messages import UserError

Rewrite = Callable[[list[str]], list[str]]

# Another program is started afresh for each block, so it gets larger ones.
COMMAND_BLOCK = 16 * BLOCK
MEMO_LIMIT = 500_000


@dataclass(frozen=True)
class Block:
    """Whole lines of a stream, left undecoded because bytes travel fastest between processes."""

    origin: str
    first_line: int
    data: bytes

    def lines(self) -> list[str]:
        try:
            return self.data.decode().removesuffix("\n").split("\n") if self.data else []
        except UnicodeDecodeError as error:
            number = self.first_line + self.data.count(b"\n", 0, error.start)
            raise UserError(f"Line {number} of {self.origin} is not UTF-8.") from None


def blocks(stream: IO[bytes], origin: str = "the input", size: int = BLOCK) -> Iterator[Block]:
    number = 1
    while data := stream.read(size) + stream.readline():
        yield Block(origin, number, data)
        number += data.count(b"\n")


def file_blocks(paths: Iterable[Path], size: int = BLOCK) -> Iterator[Block]:
    for path in paths:
        with path.open("rb") as file:
            yield from blocks(file, str(path), size)


def read(stream: IO[bytes]) -> list[str]:
    """All the lines of a short stream."""
    return Block("the input", 1, stream.read()).lines()


def encode(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()


class Memo(dict[str, str]):
    """Caches a function's results in a plain dictionary, for speed. It is emptied when full."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self.function = function

    def __missing__(self, key: str) -> str:
        if len(self) >= MEMO_LIMIT:
            self.clear()
        value = self[key] = self.function(key)
        return value


_work: Callable[[Any], Any]


def _adopt(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _call(item: object) -> Any:
    return _work(item)


def parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map a function on every core. Workers are forked, so it may be a closure over a large model."""
    items = iter(items)
    head = deque(islice(items, machine.cores()))
    if (workers := len(head)) < 2:
        yield from map(function, chain(head, items))
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(workers, get_context("fork"), _adopt, (function,)) as pool:
        pending = deque(pool.submit(_call, head.popleft()) for _ in range(workers))
        for item in items:
            pending.append(pool.submit(_call, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def rewrite(function: Rewrite, size: int = BLOCK) -> None:
    """Copy standard input to standard output through `function`, a block at a time."""
    stream = blocks(sys.stdin.buffer, size=size)
    sys.stdout.buffer.writelines(parallel(lambda block: encode(function(block.lines())), stream))


def through(command: str | Sequence[str], lines: list[str]) -> list[str]:
    """Send lines through a shell command or a program, which must print one line for each."""
    return list(chain.from_iterable(piped(command, [lines])))


def piped(
    command: str | Sequence[str],
    batches: Iterable[list[str]],
    folder: Path | None = None,
    one_for_each: bool = True,
) -> Generator[list[str]]:
    """Start a shell command or a program once, feed it batches of lines, and yield the lines it prints."""
    from concurrent.futures import ThreadPoolExecutor

    shown = command if isinstance(command, str) else shlex.join(command)
    arguments = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
    process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder)
    assert process.stdin and process.stdout
    printed = 0
    with ThreadPoolExecutor(1) as pool, process.stdout:
        given = pool.submit(_send, batches, process.stdin)
        for block in blocks(process.stdout, f"the output of `{shown}`"):
            yield (lines := block.lines())
            printed += len(lines)
    status, total = process.wait(), given.result()
    if status:
        raise UserError(f"`{shown}` failed with exit status {status}.")
    if one_for_each and printed != total:
        raise UserError(
            f"`{shown}` was given {total:,} lines and printed {printed:,}. "
            "It must print one line for each, empty ones included."
        )


def _send(batches: Iterable[list[str]], pipe: IO[bytes]) -> int:
    """Write lines to a pipe and close it. All are counted, even if the reader stops early as `head` does."""
    total = 0
    with suppress(BrokenPipeError), pipe:
        for batch in batches:
            total += len(batch)
            with suppress(BrokenPipeError):
                pipe.write(encode(batch))
    return total
