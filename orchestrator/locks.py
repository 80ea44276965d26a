"""Locks that last as long as any process that inherited them, so that a step's orphans keep holding it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

LOCK = "lock"  # in a step's directory


def acquire(path: Path, wait: bool) -> TextIO | None:
    """Take a lock, which lasts until the returned file is closed. Without `wait`, give None if it is held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        file.close()
        return None
    except OSError as error:
        raise OSError(f"{path} cannot be locked ({error}). Use a file system that has flock.") from None
    return file


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Wait for the lock, and give its file descriptor."""
    file = acquire(path, wait=True)
    assert file
    with file:
        yield file.fileno()


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
