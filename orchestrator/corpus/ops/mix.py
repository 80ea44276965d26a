"""Making one training corpus of several: tagged, filtered by length, oversampled and shuffled."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from math import isfinite
from pathlib import Path

import click
import numpy as np

from orchestrator import files, machine
from orchestrator.corpus import lines, options
from orchestrator.corpus.ops import mapped
from orchestrator.corpus.ops.mapped import Framed, MappedFile, Numbers
from orchestrator.corpus.ops.sides import Mask
from orchestrator.corpus.ops.sizes import mixture_sizes
from orchestrator.corpus.options import repeated, required
from orchestrator.corpus.text.tags import Tags
from orchestrator.messages import UserError, note
from orchestrator.values import FACTOR, FILE


@dataclass(frozen=True)
class Ingredient:
    label: str
    tags: Tags
    source: Path
    target: Path


@dataclass(frozen=True)
class Report:
    label: str
    read: int
    empty: int
    too_long: int
    kept: int
    written: int = 0


@options.output_folder
@required("--seed", type=click.IntRange(min=0))
@options.max_length
@options.tag_position
@options.temperature
@options.cap
@click.option("--weights", metavar="W,W,...", help="Multiply each part's lines, after temperature and cap.")
@click.option("--shuffle/--no-shuffle", default=True)
@repeated("--part", "given", type=(str, str, FILE, FILE), required=True, metavar="LABEL TAGS SOURCE TARGET")
def mix(
    given: Sequence[tuple[str, str, Path, Path]],
    output: Path,
    seed: int,
    max_length: int,
    tag_position: str,
    temperature: float,
    cap: int | None,
    weights: str | None,
    shuffle: bool,
) -> None:
    """Tag, oversample and shuffle segmented corpora into source.txt and target.txt."""
    parts = [Ingredient(label, Tags.parse(tags, tag_position), *sides) for label, tags, *sides in given]
    factors = [FACTOR(weight) for weight in weights.split(",")] if weights else [1] * len(parts)
    if len(factors) != len(parts) or not all(map(isfinite, factors)):
        raise click.UsageError(f"--weights needs a positive number for each of the {len(parts)} parts.")
    paths = list(dict.fromkeys(path for part in parts for path in (part.source, part.target)))
    outputs = [output / "source.txt", output / "target.txt"]
    lines.refuse_overwriting(paths, outputs)

    # numpy releases the interpreter's lock, so threads do run side by side.
    with ThreadPoolExecutor(min(2, machine.cores())) as pool:
        opened = dict(zip(paths, pool.map(MappedFile.open, paths), strict=True))
        sifted = [_sift(part, opened[part.source], opened[part.target], max_length) for part in parts]
        sizes = mixture_sizes([report.kept for _, report in sifted], temperature, cap)
        sizes = [max(1, round(size * factor)) for size, factor in zip(sizes, factors, strict=True)]
        random = lines.generator(seed)
        order = _draw([usable for usable, _ in sifted], sizes, random)
        if shuffle:
            random.shuffle(order)

        sources = [
            Framed(opened[p.source], p.tags.before.encode(), f"{p.tags.after}\n".encode()) for p in parts
        ]
        targets = [Framed(opened[p.target]) for p in parts]
        output.mkdir(parents=True, exist_ok=True)
        list(pool.map(mapped.write, outputs, [sources, targets], [order, order]))

    reports = [replace(report, written=size) for (_, report), size in zip(sifted, sizes, strict=True)]
    files.write_json(output / "report.json", {"parts": [asdict(report) for report in reports]})
    _tell(reports, max_length)


def _sift(part: Ingredient, source: MappedFile, target: MappedFile, limit: int) -> tuple[Mask, Report]:
    """Find the pairs that have no empty side and fit the length limit."""
    if len(source) != len(target):
        raise lines.unequal([part.source, part.target])
    empty = (source.pieces == 0) | (target.pieces == 0)
    too_long = ~empty & ((source.pieces > part.tags.room(limit)) | (target.pieces > limit))
    usable = ~(empty | too_long)
    report = Report(part.label, len(source), int(empty.sum()), int(too_long.sum()), int(usable.sum()))
    if not report.kept:
        raise UserError(
            f"Nothing is left of {part.label} ({part.source} and {part.target}): of {report.read:,} pairs, "
            f"{report.empty:,} have an empty side and {report.too_long:,} have over {limit} pieces."
        )
    return usable, report


def _draw(masks: Sequence[Mask], sizes: Sequence[int], random: np.random.RandomState) -> Numbers:
    """Choose whole copies of each part, then a sample of it. Line numbers run on through the parts."""
    drawn, first = [], 0
    for usable, size in zip(masks, sizes, strict=True):
        numbers = np.arange(first, first + len(usable), dtype=np.uint32)[usable]
        copies, rest = divmod(size, len(numbers))
        drawn += [numbers] * copies
        if rest:
            seed = int(random.randint(1 << 64, dtype=np.uint64)) >> 2  # its top 62 bits
            drawn.append(numbers[lines.choose(len(numbers), rest, seed)])
        first += len(usable)
    return np.concatenate(drawn)


def _tell(reports: Sequence[Report], max_length: int) -> None:
    drops = {
        "with an empty side": sum(report.empty for report in reports),
        f"over {max_length} pieces": sum(report.too_long for report in reports),
    }
    findings = []
    if dropped := " and ".join(f"{count:,} {reason}" for reason, count in drops.items() if count):
        findings.append(f"of {sum(report.read for report in reports):,} pairs, dropped {dropped}")
    if any(report.written != report.kept for report in reports):
        findings.append(
            "repeat factors: " + ", ".join(f"{r.label} {r.written / r.kept:.2f}" for r in reports)
        )
    if findings:
        note("; ".join(findings))
