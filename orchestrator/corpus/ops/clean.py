"""Dropping the rows that a model should not train on, and sampling from the others."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import Any

import click
import numpy as np

from orchestrator import files
from orchestrator.corpus import lines, options
from orchestrator.corpus.ops.matching import Prints, fingerprints, known, loose, occurs, strict
from orchestrator.corpus.ops.sides import Mask, ScannedSide, copy, either, sample, scan, sides_of, texts
from orchestrator.corpus.options import repeated, required
from orchestrator.messages import UserError, note
from orchestrator.values import EXISTING, POSITIVE

SHORT = 10  # bytes; a shorter side counts as this long, so that "Ja." may be "Yes, of course."
TYPICAL = 100  # rows that it takes to tell how long each language's lines usually are
NOT_SAMPLED = "not sampled"
EMPTY = "with an empty side"


@options.output_folder
@options.side_files
@repeated("--held-out", type=EXISTING, help="Drop lines of this held-out file or folder.")
@repeated("--exclude", type=EXISTING, help="Drop lines of this other file or folder.")
@click.option("--max-length", type=POSITIVE, metavar="CHARS", help="Drop rows with a longer side.")
@click.option("--max-ratio", type=click.FloatRange(min=1), help="Drop rows with sides more unlike in length.")
@click.option("--dedupe", is_flag=True, help="Drop repeated rows.")
@click.option("--language", is_flag=True, help="Drop rows with a side in the wrong language.")
@click.option("--no-copies", is_flag=True, help="Drop rows with two sides the same.")
@click.option("--lines", "wanted", type=POSITIVE, metavar="N", help="Keep a random sample of this size.")
@options.seed
def clean(paths: dict[str, Path], output: Path, wanted: int | None, seed: int, **filters: Any) -> None:
    """Drop the rows that should not be trained on, and sample from the others."""
    others = [text for path in [*filters["held_out"], *filters["exclude"]] for text in texts(path)]
    lines.refuse_overwriting([*paths.values(), *others], (output / f"{language}.txt" for language in paths))
    sides = scan(paths)
    total = len(sides[0].sizes)
    keep, dropped = np.ones(total, bool), {}
    for reason, faulty in _faults(sides, keep, **filters):
        if count := int((faulty & keep).sum()):  # a row counts under its first reason
            dropped[reason] = count
            keep &= ~faulty
    usable = int(keep.sum())
    if wanted is not None and wanted < usable:
        keep = sample(keep, wanted, seed)
        dropped[NOT_SAMPLED] = usable - wanted
    kept = int(keep.sum())
    summary = f"kept {kept:,} of {total:,} lines"
    if dropped:
        summary += "; dropped " + ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    if not kept:
        raise UserError(f"Nothing is left of the corpus: {summary}.")
    _write(sides, keep, dropped, output)
    if wanted is not None and wanted > usable:
        summary += f"; that is fewer than the {wanted:,} asked for, so the corpus is used whole"
    note(summary)


@options.name
@required("--input", "folder", type=EXISTING, metavar="DIR", help="The dev or test set.")
@options.output_folder
@repeated("--side", "needed", required=True, metavar="LANG", help="A language that every row needs.")
@repeated("--scored", metavar="LANG", help="A further language that must have no gaps.")
def drop_empty(name: str, folder: Path, output: Path, needed: Sequence[str], scored: Sequence[str]) -> None:
    """Drop the rows of a dev or test set that have no source or no reference, and so cannot be scored."""
    paths = sides_of(folder)
    lines.refuse_overwriting(list(paths.values()), (output / path.name for path in paths.values()))
    sides = scan(paths)
    empty = {side.language: side.empty for side in sides}
    if absent := {*needed, *scored} - empty.keys():
        raise UserError(f"{folder} has no {min(absent)}.txt.")
    keep = ~either(empty[language] for language in needed)
    total, kept = len(keep), int(keep.sum())
    gaps = ", ".join(f"{empty[x].sum():,} in {x}" for x in needed if empty[x].any())
    if not kept or 2 * kept < either(~empty[language] for language in needed).sum():
        raise UserError(
            f"Most of the {total:,} rows of '{name}' have an empty side ({gaps}). Check its files."
        )
    for language in scored:
        if len(rows := np.flatnonzero(empty[language] & keep)):
            raise UserError(
                f"'{name}' is also scored from or into {language}, but that side is empty in {len(rows):,} "
                f"of its rows, first in row {rows[0] + 1:,}. Fill or remove them, or do not score it."
            )
    _write(sides, keep, {EMPTY: total - kept} if gaps else {}, output)
    if (given := folder / "given").is_dir():
        copy(scan(sides_of(given)), keep, output / given.name)
    if gaps:
        note(f"kept {kept:,} of {total:,} lines; dropped {total - kept:,} {EMPTY} ({gaps})")


def _write(sides: list[ScannedSide], keep: Mask, dropped: dict[str, int], output: Path) -> None:
    """Write the rows that are kept, a record of which they were, and the report."""
    copy(sides, keep, output)
    np.save(output / "rows.npy", keep)
    files.write_json(output / "report.json", {"read": len(keep), "kept": int(keep.sum()), "dropped": dropped})


def _faults(
    sides: list[ScannedSide],
    keep: Mask,
    held_out: Sequence[Path],
    exclude: Sequence[Path],
    max_length: int | None,
    max_ratio: float | None,
    dedupe: bool,
    language: bool,
    no_copies: bool,
) -> Iterator[tuple[str, Mask]]:
    """Yield each filter's reason and the rows that it drops. The caller updates `keep` between filters."""
    yield EMPTY, either(side.empty for side in sides)
    if held_out:
        banned = known(held_out, loose)
        yield "in a dev or test set", either(occurs(fingerprints(s.path, loose), banned) for s in sides)
    compares = exclude or dedupe or no_copies
    prints = [fingerprints(side.path, strict) for side in sides] if compares else []
    if exclude:
        banned = known(exclude, strict)
        yield "in another corpus", either(occurs(side, banned) for side in prints)
    if max_length:
        yield "too long", either(_longer(side, max_length) for side in sides)
    if max_ratio and len(sides) > 1:
        yield "with sides of unlike length", _lopsided(sides, max_ratio, keep)
    if no_copies and len(sides) > 1:
        yield "with two sides the same", either(a == b for a, b in combinations(prints, 2))
    if dedupe:
        yield "repeated", _repeated(prints, keep)
    if language:
        from orchestrator.corpus.text.identify import in_wrong_language

        languages = [side.language for side in sides]
        verdicts = (in_wrong_language(lines.read(side.path), side.language, languages) for side in sides)
        yield "in the wrong language", either(np.fromiter(each, bool) for each in verdicts)


def _longer(side: ScannedSide, characters: int) -> Mask:
    longer = side.sizes > characters + 1
    if longer.any():  # in bytes; only then is it worth decoding
        return np.fromiter((len(line) > characters for line in lines.read(side.path)), bool)
    return longer


def _lopsided(sides: list[ScannedSide], ratio: float, keep: Mask) -> Mask:
    """Find the rows in which one side is much longer than another.

    Lengths are in bytes, scaled by each side's median: Khmer takes three times the bytes of English.
    """
    lengths = [side.sizes.astype(np.float32) - 1 for side in sides]
    if keep.sum() >= TYPICAL:
        medians = [np.median(length[keep]) for length in lengths]
        for length, median in zip(lengths, medians, strict=True):
            length *= min(medians) / median
    longest, shortest = reduce(np.maximum, lengths), reduce(np.minimum, lengths)
    return longest > ratio * np.maximum(shortest, SHORT)


def _repeated(prints: list[Prints], keep: Mask) -> Mask:
    """Find the rows that repeat an earlier row, among those still kept."""
    rows = reduce(lambda row, side: row * np.uint64(1_000_003) + side, prints)
    _, firsts = np.unique(rows[keep], return_index=True)
    later = keep.copy()
    later[np.flatnonzero(keep)[firsts]] = False
    return later
