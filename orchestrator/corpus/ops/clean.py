"""Dropping the rows that a model should not train on, and sampling from the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np

from orchestrator import files
from orchestrator.corpus import lines
from orchestrator.corpus.ops.matching import Prints, fingerprints, known, loose, occurs, strict
from orchestrator.corpus.ops.sides import Mask, Side, copy, either, sample, scan, sides_of, texts
from orchestrator.messages import UserError, note

SHORT = 10  # bytes; a shorter side counts as this long, so that "Ja." may be "Yes, of course."
TYPICAL = 100  # rows that it takes to tell how long each language's lines usually are
NOT_SAMPLED = "not sampled"
EMPTY = "with an empty side"


@dataclass(frozen=True)
class Filters:
    held_out: Sequence[Path] = ()
    exclude: Sequence[Path] = ()
    max_length: int | None = None
    max_ratio: float | None = None
    dedupe: bool = False
    language: bool = False
    no_copies: bool = False


def clean(paths: dict[str, Path], output: Path, filters: Filters, wanted: int | None, seed: int) -> None:
    """Write the rows that pass the filters, or a sample of them. A row counts under its first reason."""
    others = [text for path in [*filters.held_out, *filters.exclude] for text in texts(path)]
    lines.refuse_overwriting([*paths.values(), *others], (output / f"{language}.txt" for language in paths))
    sides = scan(paths)
    total = len(sides[0].sizes)
    keep, dropped = np.ones(total, bool), {}
    for reason, faulty in _faults(sides, filters, keep):
        if count := int((faulty & keep).sum()):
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
    copy(sides, keep, output)
    np.save(output / "rows.npy", keep)
    files.write_json(output / "report.json", {"read": total, "kept": kept, "dropped": dropped})
    if wanted is not None and wanted > usable:
        summary += f"; that is fewer than the {wanted:,} asked for, so the corpus is used whole"
    note(summary)


def drop_empty(name: str, folder: Path, output: Path, needed: Sequence[str], scored: Sequence[str]) -> None:
    """Copy a dev or test set without the rows in which a needed side is empty, since they cannot be scored.

    Its other sides cost no rows, so one that is `scored` must have no gaps.
    """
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
    copy(sides, keep, output)
    np.save(output / "rows.npy", keep)
    if (given := folder / "given").is_dir():
        copy(scan(sides_of(given)), keep, output / given.name)
    dropped = {EMPTY: total - kept} if gaps else {}
    files.write_json(output / "report.json", {"read": total, "kept": kept, "dropped": dropped})
    if dropped:
        note(f"kept {kept:,} of {total:,} lines; dropped {total - kept:,} {EMPTY} ({gaps})")


def _faults(sides: list[Side], filters: Filters, keep: Mask) -> Iterator[tuple[str, Mask]]:
    """Each filter's reason and the rows it drops. `keep` holds, at each turn, the rows still in."""
    yield EMPTY, either(side.empty for side in sides)
    if filters.held_out:
        banned = known(filters.held_out, loose)
        yield "in a dev or test set", either(occurs(fingerprints(s.path, loose), banned) for s in sides)
    compares = filters.exclude or filters.dedupe or filters.no_copies
    prints = [fingerprints(side.path, strict) for side in sides] if compares else []
    if filters.exclude:
        banned = known(filters.exclude, strict)
        yield "in another corpus", either(occurs(side, banned) for side in prints)
    if filters.max_length:
        yield "too long", either(_longer(side, filters.max_length) for side in sides)
    if filters.max_ratio and len(sides) > 1:
        yield "with sides of unlike length", _lopsided(sides, filters.max_ratio, keep)
    if filters.no_copies and len(sides) > 1:
        yield "with two sides the same", either(a == b for a, b in combinations(prints, 2))
    if filters.dedupe:
        yield "repeated", _repeated(prints, keep)
    if filters.language:
        from orchestrator.corpus.text.identify import foreign

        languages = [side.language for side in sides]
        masks = (np.fromiter(foreign(lines.read(s.path), s.language, languages), bool) for s in sides)
        yield "in the wrong language", either(masks)


def _longer(side: Side, characters: int) -> Mask:
    longer = side.sizes > characters + 1
    if longer.any():  # in bytes; only then is it worth decoding
        return np.fromiter((len(line) > characters for line in lines.read(side.path)), bool)
    return longer


def _lopsided(sides: list[Side], ratio: float, keep: Mask) -> Mask:
    """Lengths are in bytes, scaled by each side's median: Khmer takes three times the bytes of English."""
    lengths = [side.sizes.astype(np.float32) - 1 for side in sides]
    if keep.sum() >= TYPICAL:
        medians = [np.median(length[keep]) for length in lengths]
        for length, median in zip(lengths, medians, strict=True):
            length *= min(medians) / median
    longest, shortest = reduce(np.maximum, lengths), reduce(np.minimum, lengths)
    return longest > ratio * np.maximum(shortest, SHORT)


def _repeated(prints: list[Prints], keep: Mask) -> Mask:
    """All but the first of each row that is still in."""
    rows = reduce(lambda row, side: row * np.uint64(1_000_003) + side, prints)
    _, firsts = np.unique(rows[keep], return_index=True)
    repeated = keep.copy()
    repeated[np.flatnonzero(keep)[firsts]] = False
    return repeated
