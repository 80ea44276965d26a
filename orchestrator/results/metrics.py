"""Computes BLEU, chrF and significance, all through sacreBLEU."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

from orchestrator.corpus import lines
from orchestrator.messages import UserError
from orchestrator.results.rows import trusted_off_target

RESAMPLES = 1000


def read_aligned(*paths: Path) -> list[list[str]]:
    """Read files that must have equally many lines. sacreBLEU would score unequal ones without a word."""
    if not (rows := list(lines.aligned(paths))):
        raise UserError(f"{paths[0]} is empty.")
    return [list(column) for column in zip(*rows, strict=True)]


def nfc(texts: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", text) for text in texts]


def score(
    hypothesis: Path, reference: Path, language: str, tokenizer: str, among: Sequence[str]
) -> dict[str, Any]:
    """Score a translation in NFC, since the two encodings of an accent never match, and also as given."""
    from orchestrator.corpus.text.identify import off_target

    given = read_aligned(hypothesis, reference)
    hypotheses, references = map(nfc, given)
    changed = given != [hypotheses, references]
    bleu, chrf = BLEU(tokenize=tokenizer, force=True), CHRF()
    plain = [metric.corpus_score(given[0], given[1:]).score for metric in (bleu, chrf) if changed]
    found = bleu.corpus_score(hypotheses, [references], n_bootstrap=RESAMPLES)
    normal = [found.score, chrf.corpus_score(hypotheses, [references]).score]
    margin, norm = float(found._ci), "|norm:nfc" * changed
    own = off_target(references, language, among)
    return {
        "bleu": normal[0],
        "interval": [max(0.0, found.score - margin), min(100.0, found.score + margin)],
        "signature": f"{bleu.get_signature()}{norm}",
        "chrf": normal[1],
        "chrf_signature": f"{chrf.get_signature()}{norm}",
        **dict(zip(("plain_bleu", "plain_chrf"), plain or normal, strict=True)),
        "off_target": trusted_off_target(off_target(hypotheses, language, among, references), own),
        "reference_off_target": own,
    }


def p_values(hypothesis: Path, rivals: Sequence[Path], reference: Path, tokenizer: str) -> list[float]:
    """Test the difference in BLEU between a system and each rival, by paired bootstrap."""
    references, own, *others = map(nfc, read_aligned(reference, hypothesis, *rivals))
    systems = [(str(number), system) for number, system in enumerate([own, *others])]
    metric = BLEU(tokenize=tokenizer, force=True)
    _, table = PairedTest(list(systems), {"BLEU": metric}, [references], "bs", RESAMPLES)()
    first, *rest = (result for result in table["BLEU"] if isinstance(result, Result))
    # Where there is no difference at all, sacreBLEU gives its smallest p-value.
    return [1.0 if result.score == first.score else float(result.p_value or 1) for result in rest]
