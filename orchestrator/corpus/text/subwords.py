"""Around a subword tool: the counts it learns from, the vocabulary it implies, and applying it."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from pathlib import Path

from orchestrator import files, machine
from orchestrator.corpus import filters, lines
from orchestrator.corpus.ops.sizes import Sampling
from orchestrator.messages import note

TOOLKIT_TOKENS = {"<unk>", "<s>", "</s>", "<pad>"}
# Fewer word types than this do not repay starting another copy of the tool.
SMALLEST_SHARE = 20_000

Tally = Counter[str]


def count_words(paths: Sequence[Path], sampling: Sampling, output: Path) -> None:
    """Write how often each word would occur in the mixture of some files, the most frequent first."""
    lines.refuse_overwriting(paths, [output])
    counted = [_count_file(path) for path in paths]
    sizes = sampling.sizes([available for available, _ in counted])
    weighted: dict[str, float] = {}
    for (available, words), size in zip(counted, sizes, strict=True):
        for word, count in words.items():
            weighted[word] = weighted.get(word, 0) + count * size / available
    ranked = sorted((-max(1, round(count)), word) for word, count in weighted.items())
    files.write_text(output, "".join(f"{word} {-count}\n" for count, word in ranked))


def _count_file(path: Path) -> tuple[int, Counter[str]]:
    """A file's lines that are not empty, and its words."""

    def count(block: filters.Block) -> tuple[int, Counter[str]]:
        sentences = list(filter(str.strip, block.lines()))
        return len(sentences), Counter(chain.from_iterable(map(str.split, sentences)))

    total, words = 0, Counter[str]()
    for sentences, found in filters.parallel(count, filters.file_blocks([path], 4 * lines.BLOCK)):
        total += sentences
        words.update(found)
    return total, words


def vocabulary(tags: Iterable[str], pieces: Iterable[str], counts: Path, forms: Sequence[str]) -> list[str]:
    """Every piece that the subword model can make of text in the counted words' characters."""
    characters = sorted(set(chain.from_iterable(line.rpartition(" ")[0] for line in lines.read(counts))))
    singles = (form.replace("{}", character) for character in characters for form in ("{}", *forms))
    entries = dict.fromkeys(map(str.strip, chain(tags, pieces, singles)))
    return [entry for entry in entries if entry and entry not in TOOLKIT_TOKENS]


def segment(command: Sequence[str], by_word: bool, known: frozenset[str], max_length: int | None) -> Tally:
    """Filter standard input through a subword tool, and count what a model could not take."""

    def apply(function: filters.Rewrite, stream: Iterable[filters.Block]) -> Tally:
        total = Tally(lines=0, pieces=0, unknown=0, too_long=0)
        for data, tally in filters.parallel(lambda b: _tally(function(b.lines()), known, max_length), stream):
            sys.stdout.buffer.write(data)
            total.update(tally)
        return total

    if by_word:
        with tempfile.TemporaryFile() as spool:
            words: set[str] = set()
            for block in filters.blocks(sys.stdin.buffer):
                spool.write(block.data)
                words.update(chain.from_iterable(map(str.split, block.lines())))
            pieces = dict(_segment_words(command, sorted(words))).__getitem__
            spool.seek(0)
            total = apply(
                lambda text: [" ".join(map(pieces, s.split())) for s in text], filters.blocks(spool)
            )
    else:
        stream = filters.blocks(sys.stdin.buffer, size=filters.COMMAND_BLOCK)
        total = apply(lambda text: filters.through(command, text), stream)

    findings = []
    if total["unknown"]:
        findings.append(f"{total['unknown']:,} of {total['pieces']:,} pieces are not in the vocabulary")
    if total["too_long"]:
        findings.append(f"{total['too_long']:,} of {total['lines']:,} lines have over {max_length} pieces")
    if findings:
        note("; ".join(findings))
    return total


def _segment_words(command: Sequence[str], words: list[str]) -> Iterator[tuple[str, str]]:
    size = max(SMALLEST_SHARE, ceil(len(words) / machine.cores()))
    shares = (words[start : start + size] for start in range(0, len(words), size))
    results = filters.parallel(lambda share: filters.through(command, share), shares)
    return zip(words, chain.from_iterable(results), strict=True)


def _tally(segmented: list[str], known: frozenset[str], max_length: int | None) -> tuple[bytes, Tally]:
    """Segmented lines with single spaces, and their counts."""
    output, lengths, unknown = [], [], 0
    for pieces in map(str.split, segmented):
        output.append(" ".join(pieces))
        lengths.append(len(pieces))
        if not known.issuperset(pieces):
            unknown += sum(piece not in known for piece in pieces)
    too_long = sum(length > max_length for length in lengths) if max_length else 0
    return filters.encode(output), Tally(
        lines=len(output), pieces=sum(lengths), unknown=unknown, too_long=too_long
    )
