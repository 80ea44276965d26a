"""Fetching a file whole, or not at all."""

import hashlib
from pathlib import Path

import click

from orchestrator.corpus.options import required
from orchestrator.corpus.read.flaws import flaw
from orchestrator.corpus.read.transfer import Transfer
from orchestrator.locks import locked
from orchestrator.messages import UserError, note, progress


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
    # Its folder may be read-only, so no lock is taken to look.
    fault = _fault(target, target.name, checksum) if target.exists() else None
    if (
        fault and checksum and not flaw(target, target.name)
    ):  # it may be the user's own, or the checksum wrong
        raise UserError(f"{target} {fault}. Delete it, and it will be fetched again from {url}.")
    if fault or not target.exists():
        if fault:
            note(f"{target} {fault}, so it is fetched again")
        try:
            _fetch(url, target, checksum)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not download {url}: {error}\nRun again, or fetch it by hand and save it as {target}."
            ) from None
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target.absolute())


def _fetch(url: str, target: Path, checksum: str | None) -> None:
    """Download to a draft, and rename it if it is sound. A draft stays only if it can be carried on."""
    transfer = Transfer(url, target)
    with locked(target.with_name(f".{target.name}.lock")):
        if target.exists():  # another run may have fetched it meanwhile
            if not (fault := _fault(target, target.name, checksum)):
                return
            if not flaw(target, target.name):
                raise ValueError(f"the file {fault}")
        try:
            if not (fault := transfer.run(lambda draft: _fault(draft, target.name, checksum))):
                if target.exists():  # someone may have put it there by hand
                    target.replace(target.with_name(f"{target.name}.rejected"))
                transfer.draft.replace(target)
            transfer.discard()
        finally:
            if not transfer.record.exists():
                transfer.discard()
        if fault:
            raise ValueError(f"what arrived {fault}.")


def _fault(path: Path, name: str, checksum: str | None) -> str | None:
    """Say why this is not the file, if it is not. A checksum that matches settles it."""
    progress(f"{name}: checking it")
    if not checksum:
        return flaw(path, name)
    algorithm, _, expected = checksum.lower().partition(":")
    with path.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    if found == expected:
        return None
    return flaw(path, name) or f"has the checksum {algorithm}:{found}, not {checksum}"
