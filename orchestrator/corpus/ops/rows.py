"""Fitting other text to the rows that `clean` or `drop-empty` kept, which they record in rows.npy."""

import sys
from collections import Counter
from itertools import compress
from pathlib import Path

import click
import numpy as np

from orchestrator.corpus import lines, streams
from orchestrator.corpus.lines import tidy
from orchestrator.corpus.options import required
from orchestrator.corpus.read.input_file import UNREADABLE, InputFile
from orchestrator.corpus.read.spec import File
from orchestrator.messages import UserError
from orchestrator.values import FILE


def _load(path: Path) -> bytes:
    """Read rows.npy as a byte for each row of the input: 1 if it was kept, 0 if not."""
    try:
        return bytes(np.load(path).astype(bool, casting="no"))
    except ValueError, TypeError, EOFError:
        raise UserError(f"{path} is not a rows.npy from `orch corpus clean` or `drop-empty`.") from None


@required("--rows", type=FILE, help="The rows.npy of `clean` or `drop-empty`.")
def pick(rows: Path) -> None:
    """Copy the rows that another corpus kept, stdin to stdout."""
    keep, total = _load(rows), 0
    for block in streams.blocks(sys.stdin.buffer):
        text = block.lines()
        sys.stdout.buffer.write(streams.encode(compress(text, keep[total : total + len(text)])))
        total += len(text)
    if total != len(keep):
        raise UserError(f"The input has {total:,} lines, but {rows} chooses among {len(keep):,}.")


@click.argument("path", type=FILE, metavar="FILE")
@required("--like", "reference", type=FILE, help="The reference that it must align with.")
@click.option("--rows", type=FILE, help="The rows.npy of the step that made the reference.")
def import_lines(path: Path, reference: Path, rows: Path | None) -> None:
    """Print a translation that was made elsewhere, with a line for each line of the reference.

    The file may translate the set as it is now, or as it was before rows were dropped.
    """
    wanted = lines.count(reference)
    keep = _load(rows) if rows else b"\1" * wanted
    if sum(keep) != wanted:
        raise UserError(f"{rows} keeps {sum(keep):,} rows, but {reference} has {wanted:,} lines.")
    text = list(map(tidy, InputFile(File(path=str(path)), path, str(path), True, Counter()).lines()))
    if bad := next((number for number, line in enumerate(text, 1) if UNREADABLE in line), None):
        raise UserError(f"{path}, line {bad}, is not UTF-8. Save the file as UTF-8.")

    fits_now, fits_before = (size <= len(text) and not any(text[size:]) for size in (wanted, len(keep)))
    if not (fits_now or fits_before):
        before = f" ({len(keep):,} before rows were dropped)" if len(keep) != wanted else ""
        raise UserError(
            f"{path} has {len(text):,} lines, but {reference} has {wanted:,}{before}. "
            "It needs one translation for each, with a blank line for an empty one."
        )
    # Blank lines at the end can make both readings fit. Blanks just where rows were dropped settle it.
    dropped = compress(text, (not kept for kept in keep))
    if not fits_now or (fits_before and not any(dropped)):
        text = list(compress(text, keep))
    elif len(text) == len(keep):
        raise UserError(
            f"{path} could be {wanted:,} translations and spare blank lines, or all {len(keep):,} with the "
            "last ones empty. Remove the spare lines, or else the lines of the rows that were dropped."
        )
    sys.stdout.buffer.write(streams.encode(text[:wanted]))
