"""Fetching a file whole, or not at all."""

import hashlib
import os
import time
from pathlib import Path

import click
import pooch

from orchestrator.corpus.options import required
from orchestrator.locks import locked
from orchestrator.messages import UserError, progress

INTERVAL = 3  # seconds between progress lines
TIMEOUT = 60  # seconds of silence from the server


@click.argument("url")
@required("--to", "target", type=Path, metavar="FILE", help="Where the file is kept.")
@required("--link", type=Path, metavar="LINK", help="A link to make to the file.")
@click.option("--checksum", metavar="ALGO:HEX", help="What the file must hash to.")
def download(url: str, target: Path, link: Path, checksum: str | None = None) -> None:
    """Fetch a file unless it is there, verify it, and link to it."""
    if checksum and checksum.partition(":")[0].lower() not in hashlib.algorithms_guaranteed:
        raise UserError(
            f"The checksum '{checksum}' should be an algorithm and hex digits, as in sha256:05f7..."
        )
    if target.is_dir():
        raise UserError(f"{target} is a folder, but the file from {url} belongs there.")
    if not link.is_symlink() and (link.exists() or link.resolve() == target.resolve()):
        raise UserError(f"{link} is no link, and would be overwritten by one. Choose another --link.")
    if target.exists():  # its folder may be read-only, so no lock is taken
        if mismatch := _mismatch(target, checksum):
            raise UserError(f"{target} {mismatch}. Delete it, and it will be fetched again from {url}.")
    else:
        try:
            _fetch(url, target, checksum)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not download {url}: {error}\nFetch it by hand, save it as {target}, and run again."
            ) from None
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target.absolute())


def _fetch(url: str, target: Path, checksum: str | None) -> None:
    """Download to a draft and rename it. The draft's name is fixed, so a killed attempt leaves no litter."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.part")
    with locked(target.with_name(f".{target.name}.lock")):
        if target.exists():  # another run fetched it meanwhile
            if mismatch := _mismatch(target, checksum):
                raise ValueError(f"the file {mismatch}")
            return
        fetch = pooch.HTTPDownloader(
            progressbar=Progress(target.name),
            chunk_size=1 << 16,
            timeout=TIMEOUT,
            headers={"Accept-Encoding": "identity"},
        )
        try:
            with draft.open("wb") as file:
                fetch(url, file, None)
                os.fsync(file.fileno())
            if mismatch := _mismatch(draft, checksum):
                raise ValueError(f"what arrived {mismatch}")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _mismatch(path: Path, checksum: str | None) -> str | None:
    if not checksum:
        return None
    algorithm, _, expected = checksum.lower().partition(":")
    with path.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    return None if found == expected else f"has the checksum {algorithm}:{found}, not {checksum}"


class Progress:
    """The part of tqdm's interface that pooch uses, as progress lines."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.total = self.done = 0
        self.due = 0.0

    def update(self, size: int) -> None:
        self.done += size
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + INTERVAL
            share = f" of {self.total / 1e6:,.0f}" if self.total else ""
            progress(f"{self.name}: {self.done / 1e6:,.0f}{share} MB")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """Nothing is held open."""
