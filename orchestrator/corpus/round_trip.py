"""Whether a reference survives preparation and its inverse. If it does not, no translation can match it."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from sacrebleu.metrics.bleu import BLEU

from orchestrator.corpus import lines
from orchestrator.messages import UserError, suggest

# Shares of the reference's words. Spacing around punctuation is not judged: Moses never restores all of it.
BROKEN_LIMIT = 0.004
RECASED_LIMIT = 0.05
MISHAPS = 2  # words that may be lost however short the reference is
JOINERS = "'’\u200c\u200d"


def check(language: str, metric: str, reference: Path, returned: Sequence[str]) -> None:
    originals = list(lines.read(reference))
    if len(originals) != len(returned):
        raise UserError(
            f"{reference} has {len(originals):,} lines, but {len(returned):,} came back from preparation. "
            f"Change text.tokenizers.{language}."
        )
    if metric not in BLEU.TOKENIZERS:
        raise UserError(f"sacreBLEU has no tokenizer '{metric}'. {suggest(metric, BLEU.TOKENIZERS)}")
    tokenize: Callable[[str], str] = BLEU(tokenize=metric).tokenizer

    total, broken, recased = 0, [], []
    for before, after in zip(originals, returned, strict=True):
        wanted, found = _words(tokenize(before)), _words(tokenize(after))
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


def _words(text: str) -> list[str]:
    """Runs of letters, marks and digits, with the apostrophes and joiners inside them."""
    kept = "".join(c if c in JOINERS or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return [word for run in kept.split() if (word := run.strip(JOINERS))]


def _missing(wanted: list[str], found: list[str]) -> int:
    return (Counter(wanted) - Counter(found)).total()


def _loose_marks(text: str) -> int:
    return sum(a.isspace() and unicodedata.category(b)[0] == "M" for a, b in pairwise(text))
