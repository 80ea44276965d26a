"""Check that a reference survives preparation and its inverse. If not, no translation can match it."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import click
from sacrebleu.metrics.bleu import BLEU

from orchestrator.corpus import lines, options, streams
from orchestrator.corpus.options import required
from orchestrator.corpus.text.spacing import TOKENIZED
from orchestrator.files import write_json
from orchestrator.messages import UserError, note, suggest
from orchestrator.values import FILE

# Shares of the reference's words.
BROKEN_LIMIT = 0.004
RECASED_LIMIT = 0.05
# The BLEU of a perfect translation, case aside, below which spacing gets a note and stops the run.
GOOD_SPACING, BAD_SPACING = 99, 80
MISHAPS = 2  # words that may be lost, or lines spaced otherwise, however short the reference is
JOINERS = "'’\u200c\u200d"


@options.language
@required("--metric", help="The sacreBLEU tokenizer that will score this language.")
@required("--reference", type=FILE)
@click.option("--report", type=FILE, help="Write the BLEU of a perfect translation here, as JSON.")
def round_trip(language: str, metric: str, reference: Path, report: Path | None) -> None:
    """Check that stdin, a reference after preparation and back, still has its words, case and spacing."""
    originals, returned = list(lines.read(reference)), streams.read(sys.stdin.buffer)
    if len(originals) != len(returned):
        raise UserError(
            f"{reference} has {len(originals):,} lines, but {len(returned):,} came back from preparation. "
            f"Change text.tokenizers.{language}."
        )
    if metric not in BLEU.TOKENIZERS:
        raise UserError(f"sacreBLEU has no tokenizer '{metric}'. {suggest(metric, BLEU.TOKENIZERS)}")
    bleu = BLEU(tokenize=metric, force=True)
    tokenize: Callable[[str], str] = bleu.tokenizer

    total, broken, recased = 0, [], []
    for before, after in zip(originals, returned, strict=True):
        wanted, found = _words(tokenize(before)), _words(tokenize(after))
        # Words that were joined at an apostrophe, as in `geht ' s`, differ only in spacing.
        found += [part for word in found if len(parts := re.split("['’]", word)) > 1 for part in parts]
        lost = _missing([word.casefold() for word in wanted], [word.casefold() for word in found])
        total += len(wanted)
        # A character metric ignores spaces, but a reader cannot ignore one before a combining mark.
        broken.append(max(lost, _loose_marks(after) - _loose_marks(before)))
        recased.append(_missing(wanted, found) - lost)

    for counts, limit, fate, advice in (
        (broken, BROKEN_LIMIT, "broken", f"Set text.tokenizers.{language} to a tokenizer that suits it."),
        (recased, RECASED_LIMIT, "in another case", "Set text.truecase to []."),
    ):
        if sum(counts) > max(limit * total, MISHAPS):
            damaged = (i for i, count in enumerate(counts) if count)
            example = max(damaged, key=lambda i: counts[i] / (1 + len(originals[i])))
            raise UserError(
                f"Text in '{language}' does not survive preparation: {sum(counts) / max(total, 1):.1%} of "
                f"the words of {reference} come back {fate}. Line {example + 1}:\n"
                f"  before: {originals[example]}\n  after:  {returned[example]}\n{advice}"
            )
    _judge_spacing(language, metric, reference, list(zip(originals, returned, strict=True)))
    if report:
        score = bleu.corpus_score(returned, [originals]).score if originals else 0
        write_json(report, {"language": language, "bleu": round(score, 1)})


def _judge_spacing(language: str, metric: str, reference: Path, pairs: list[tuple[str, str]]) -> None:
    """Note or stop if changed spacing costs BLEU. A reference that came tokenized only gets the note."""
    bleu = BLEU(tokenize=metric, lowercase=True, effective_order=True, force=True)
    changed = [(a, b) for a, b in pairs if bleu.tokenizer(a.lower()) != bleu.tokenizer(b.lower())]
    if len(changed) <= MISHAPS:
        return
    score = bleu.corpus_score([after for _, after in pairs], [[before for before, _ in pairs]]).score
    before, after = min(changed, key=lambda pair: len(pair[0]))
    finding = (
        f"with its spacing as it comes back from preparation, {reference} scores only {score:.1f} BLEU "
        f"against itself. For example, `{before}` becomes `{after}`."
    )
    tokenized = 2 * sum(bool(TOKENIZED.search(before)) for before, _ in changed) > len(changed)
    if score < BAD_SPACING and not tokenized:
        raise UserError(
            f"{finding} Set text.tokenizers.{language} to `none`, or to a command with an `undo`."
        )
    if score < GOOD_SPACING:
        note(finding + " It seems to be tokenized already. Give untokenized text." * tokenized)


def _words(text: str) -> list[str]:
    """Runs of letters, marks and digits, with the apostrophes and joiners inside them."""
    kept = "".join(c if c in JOINERS or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return [word for run in kept.split() if (word := run.strip(JOINERS))]


def _missing(wanted: list[str], found: list[str]) -> int:
    return (Counter(wanted) - Counter(found)).total()


def _loose_marks(text: str) -> int:
    return sum(a.isspace() and unicodedata.category(b)[0] == "M" for a, b in pairwise(text))
