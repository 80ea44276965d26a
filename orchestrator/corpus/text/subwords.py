"""Counting words for a subword tool to learn from, listing its vocabulary, and applying it to text."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from pathlib import Path

import click

from orchestrator import files, machine
from orchestrator.corpus import lines, options, streams
from orchestrator.corpus.ops.sizes import mixture_sizes
from orchestrator.corpus.options import repeated, required
from orchestrator.messages import note
from orchestrator.values import FILE, POSITIVE

TOOLKIT_TOKENS = {"<unk>", "<s>", "</s>", "<pad>"}
# Fewer word types than this do not repay starting another copy of the tool.
SMALLEST_SHARE = 20_000

Tally = Counter[str]


@options.output_file
@options.temperature
@options.cap
@options.files
def count_words(paths: Sequence[Path], temperature: float, cap: int | None, output: Path) -> None:
    """Write how often each word would occur in the mixture of some files, the most frequent first."""
    lines.refuse_overwriting(paths, [output])
    counted = [_count_file(path) for path in paths]
    sizes = mixture_sizes([available for available, _ in counted], temperature, cap)
    weighted: dict[str, float] = {}
    for (available, words), size in zip(counted, sizes, strict=True):
        for word, count in words.items():
            weighted[word] = weighted.get(word, 0) + count * size / available
    ranked = sorted((-max(1, round(count)), word) for word, count in weighted.items())
    files.write_text(output, "".join(f"{word} {-count}\n" for count, word in ranked))


def _count_file(path: Path) -> tuple[int, Counter[str]]:
    """Count a file's non-empty lines, and each of its words."""

    def count(block: streams.Block) -> tuple[int, Counter[str]]:
        sentences = list(filter(str.strip, block.lines()))
        return len(sentences), Counter(chain.from_iterable(map(str.split, sentences)))

    total, words = 0, Counter[str]()
    for sentences, found in streams.parallel(count, streams.file_blocks([path], 4 * lines.BLOCK)):
        total += sentences
        words.update(found)
    return total, words


@options.output_file
@required("--counts", type=FILE, help="From count-words; its characters are added.")
@repeated("--tag", "tags")
@repeated("--continued", "forms", help="Another form for each character, such as '{}@@'.")
def vocabulary(output: Path, counts: Path, tags: Sequence[str], forms: Sequence[str]) -> None:
    """Write a model's vocabulary: tags, the pieces on stdin, and characters."""
    lines.refuse_overwriting([counts], [output])
    characters = sorted(set(chain.from_iterable(line.rpartition(" ")[0] for line in lines.read(counts))))
    singles = (form.replace("{}", character) for character in characters for form in ("{}", *forms))
    entries = dict.fromkeys(map(str.strip, chain(tags, streams.read(sys.stdin.buffer), singles)))
    files.write_text(output, "".join(f"{x}\n" for x in entries if x and x not in TOOLKIT_TOKENS))


@required("--vocabulary", type=FILE)
@click.option("--by-word", is_flag=True, help="Send each distinct word to COMMAND once, not whole lines.")
@click.option("--max-length", type=POSITIVE, help="Count the lines with more pieces than this.")
@click.option("--report", type=FILE, help="Write the counts here, as JSON.")
@click.argument("command", nargs=-1, required=True)
def segment(
    command: Sequence[str], vocabulary: Path, by_word: bool, max_length: int | None, report: Path | None
) -> None:
    """Cut tokens into subwords with COMMAND, stdin to stdout, and count what a model could not take."""
    lines.refuse_overwriting([vocabulary], [report] if report else [])
    known = frozenset(lines.read(vocabulary))

    def apply(function: streams.Rewrite, stream: Iterable[streams.Block]) -> Tally:
        total = Tally(lines=0, pieces=0, unknown=0, too_long=0)
        for data, tally in streams.parallel(lambda b: _tally(function(b.lines()), known, max_length), stream):
            sys.stdout.buffer.write(data)
            total.update(tally)
        return total

    if by_word:
        with tempfile.TemporaryFile() as spool:
            words: set[str] = set()
            for block in streams.blocks(sys.stdin.buffer):
                spool.write(block.data)
                words.update(chain.from_iterable(map(str.split, block.lines())))
            pieces = dict(_segment_words(command, sorted(words))).__getitem__
            spool.seek(0)
            total = apply(
                lambda text: [" ".join(map(pieces, s.split())) for s in text], streams.blocks(spool)
            )
    else:
        stream = streams.blocks(sys.stdin.buffer, size=streams.COMMAND_BLOCK)
        total = apply(lambda text: streams.through(command, text), stream)

    findings = []
    if total["unknown"]:
        findings.append(f"{total['unknown']:,} of {total['pieces']:,} pieces are not in the vocabulary")
    if total["too_long"]:
        findings.append(f"{total['too_long']:,} of {total['lines']:,} lines have over {max_length} pieces")
    if findings:
        note("; ".join(findings))
    if report:
        files.write_json(report, total)


def _segment_words(command: Sequence[str], words: list[str]) -> Iterator[tuple[str, str]]:
    size = max(SMALLEST_SHARE, ceil(len(words) / machine.cores()))
    shares = (words[start : start + size] for start in range(0, len(words), size))
    results = streams.parallel(lambda share: streams.through(command, share), shares)
    return zip(words, chain.from_iterable(results), strict=True)


def _tally(segmented: list[str], known: frozenset[str], max_length: int | None) -> tuple[bytes, Tally]:
    """Join each line's pieces with single spaces, and count lines, pieces and faults."""
    output, lengths, unknown = [], [], 0
    for pieces in map(str.split, segmented):
        output.append(" ".join(pieces))
        lengths.append(len(pieces))
        if not known.issuperset(pieces):
            unknown += sum(piece not in known for piece in pieces)
    too_long = sum(length > max_length for length in lengths) if max_length else 0
    return streams.encode(output), Tally(
        lines=len(output), pieces=sum(lengths), unknown=unknown, too_long=too_long
    )
