"""Making a decoder's input from the files to translate, and putting its output back in their order.

A *part* is a tagged line, or a stretch of one that is too long. Distinct parts are ranked by length
and dealt out to the shards in turn, so rank r is line r // shards of shard r % shards.
"""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from numpy.typing import NDArray

from orchestrator import files
from orchestrator.corpus import lines, options, streams
from orchestrator.corpus.ops import mapped
from orchestrator.corpus.ops.mapped import Framed, MappedFile, Numbers
from orchestrator.corpus.options import repeated, required
from orchestrator.corpus.text.splitting import CONTINUED, split
from orchestrator.corpus.text.tags import Tags
from orchestrator.messages import UserError, note
from orchestrator.values import FILE, FOLDER, POSITIVE

DIGEST = 12  # bytes: two of a billion parts share a digest with a chance of 1 in 10^11
NUMBER = re.compile(r"[0-9]+")
CONTROL = re.compile(r"<(?!0x[0-9A-F]{2}>)\S+>")  # <0xC3> is a byte of lossless text


@options.output_folder
@options.max_length
@options.tag_position
@click.option("--shards", type=POSITIVE, default=1, help="Deal the lines out to this many files.")
@repeated("--job", "jobs", type=(str, FILE), required=True, metavar="TAG FILE")
def feed(
    jobs: Sequence[tuple[str, Path]], output: Path, max_length: int, tag_position: str, shards: int
) -> None:
    """Write a decoder's input, source.1.txt and on: split, tagged, sorted, without repeats."""
    lines.refuse_overwriting([path for _, path in jobs], (_source(output, shard) for shard in range(shards)))
    output.mkdir(parents=True, exist_ok=True)
    digests = bytearray()
    counts = []  # for each job, the number of parts of each line
    with TemporaryDirectory(dir=output) as scratch:
        spool = Path(scratch, "parts.txt")
        with spool.open("wb") as file:
            for tags, path in jobs:
                counts.append(array("I"))
                for text, hashes, numbers in _parts(path, Tags.parse(tags, tag_position), max_length):
                    file.write(text)
                    digests += hashes
                    counts[-1] += numbers
        parts = MappedFile.open(spool)
        distinct, ranks = _rank(digests, parts.pieces)
        for shard in range(shards):
            mapped.write(_source(output, shard), [Framed(parts)], distinct[shard::shards])

    np.save(output / "ranks.npy", ranks)
    np.save(output / "counts.npy", np.frombuffer(b"".join(counts), np.uint32))
    work = {"lines": list(map(len, counts)), "max_length": max_length, "shards": shards}
    files.write_json(output / "feed.json", work)


def _source(folder: Path, shard: int) -> Path:
    return folder / f"source.{shard + 1}.txt"


def _parts(path: Path, tags: Tags, max_length: int) -> Iterator[tuple[bytes, bytes, array[int]]]:
    """Cut a file's lines into parts. For each block, yield the parts, their digests and each line's count."""
    room = tags.room(max_length)

    def cut(block: streams.Block) -> tuple[bytes, bytes, array[int]]:
        parts, counts = [], array("I")
        for pieces in map(str.split, block.lines()):
            stretches = [pieces] if 0 < len(pieces) <= room else list(split(pieces, room))
            counts.append(len(stretches))
            for stretch in stretches:
                parts.append(f"{tags.before}{' '.join(stretch)}{tags.after}\n".encode())
        return b"".join(parts), b"".join(blake2b(p, digest_size=DIGEST).digest() for p in parts), counts

    return streams.parallel(cut, streams.file_blocks([path]))


def _rank(digests: bytearray, lengths: Numbers) -> tuple[Numbers, Numbers]:
    """Sort the distinct parts, and give every part its rank. The longest come first, to fail early."""
    keys = np.frombuffer(digests, f"S{DIGEST}")
    originals = _first_occurrences(keys)
    distinct = np.arange(len(keys), dtype=np.uint32)
    distinct = distinct[originals == distinct]
    distinct = distinct[np.argsort(~lengths[distinct], kind="stable")]
    ranks = np.empty(len(keys), np.uint32)
    ranks[distinct] = np.arange(len(distinct), dtype=np.uint32)
    return distinct, ranks[originals]


def _first_occurrences(keys: NDArray[np.bytes_]) -> Numbers:
    """Find where each key first occurs. `np.unique` would need twice the memory."""
    order = np.argsort(keys, kind="stable").astype(np.uint32)
    ordered = keys[order]
    new = np.ones(len(keys), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    del ordered
    firsts = np.empty_like(order)
    firsts[order] = order[new][np.cumsum(new, dtype=np.uint32) - 1]
    return firsts


@required("--feed", "folder", type=FOLDER, help="What feed wrote.")
@required("--job", type=click.IntRange(min=0), help="Which of feed's jobs, from 0.")
@click.option("--drop-unfinished", is_flag=True, help="Leave a line empty if the decoder hit its limit.")
@click.argument("outputs", type=FILE, nargs=-1, required=True)
def collect(folder: Path, outputs: Sequence[Path], job: int, drop_unfinished: bool) -> None:
    """Print one job's translations, from the decoder's output for each shard, named in their order."""
    work = files.read_json(folder / "feed.json")
    if job >= len(work["lines"]):
        raise UserError(f"There is no job {job} in {folder}: they go from 0 to {len(work['lines']) - 1}.")
    if len(outputs) != work["shards"]:
        raise UserError(f"{folder} has {work['shards']} shards. Name the translation of each, in order.")
    _check_order(outputs)
    targets = [_target(_source(folder, shard), output) for shard, output in enumerate(outputs)]
    all_counts, first = np.load(folder / "counts.npy"), sum(work["lines"][:job])
    counts = all_counts[first : first + work["lines"][job]]
    ranks = iter(np.load(folder / "ranks.npy")[all_counts[:first].sum() :].data)

    tally: Counter[str] = Counter()
    for count in counts.data:
        parts = [targets[r % len(targets)].line(r // len(targets)) for r in islice(ranks, count)]
        texts = [part.decode(errors="replace") for part in parts]
        cleaned = list(map(_clean, texts))
        cut_off = any(len(text.split()) >= work["max_length"] for text in texts)
        if drop_unfinished and (cut_off or not all(cleaned)):
            tally["came back empty or unfinished and are left empty"] += 1
            cleaned = []
        elif cut_off:
            tally[f"were cut off at the limit of {work['max_length']} subwords"] += 1
        elif not all(cleaned):
            tally["came back empty, wholly or in part"] += 1
        if count > 1:
            tally["were too long and were translated in parts"] += 1
        if "<unk>" in "".join(texts):
            tally["had unknown tokens in their translation"] += 1
        sys.stdout.buffer.write(f"{' '.join(filter(None, cleaned))}\n".encode())
    if tally:
        note(f"of {len(counts):,} lines, " + "; ".join(f"{n:,} {what}" for what, n in sorted(tally.items())))


def _check_order(outputs: Sequence[Path]) -> None:
    """Stop if numbered files are not in ascending order, as when a shell's `*` puts 10 before 2."""
    last: dict[str, list[int]] = {}
    for output in map(str, outputs):
        form, numbers = NUMBER.sub("#", output), list(map(int, NUMBER.findall(output)))
        if form in last and numbers <= last[form]:
            raise UserError(f"{output} is out of order or named twice. Name the shards from first to last.")
        last[form] = numbers


def _target(source: Path, output: Path) -> MappedFile:
    target = MappedFile.open(output)
    if len(target) != lines.count(source):
        raise lines.unequal([source, output])
    return target


def _clean(text: str) -> str:
    """Remove control tokens. A word left open before one, or at the end, is closed so it joins no other."""
    stretches = CONTROL.split(text) if "<" in text else [text]
    return " ".join(" ".join(stretch.rstrip().removesuffix(CONTINUED) for stretch in stretches).split())
