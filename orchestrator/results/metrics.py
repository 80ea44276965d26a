"""Scores and significance, all through sacreBLEU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

from orchestrator.corpus import lines
from orchestrator.messages import UserError

RESAMPLES = 1000


def columns(*paths: Path) -> list[list[str]]:
    """The lines of files of equal length. sacreBLEU itself would score unequal ones without a word."""
    if not (rows := list(lines.aligned(paths))):
        raise UserError(f"{paths[0]} is empty.")
    return [list(column) for column in zip(*rows, strict=True)]


def score(
    hypothesis: Path, reference: Path, language: str, tokenizer: str, among: Sequence[str]
) -> dict[str, Any]:
    from orchestrator.corpus.identify import off_target

    hypotheses, references = columns(hypothesis, reference)
    bleu, chrf = BLEU(tokenize=tokenizer, force=True), CHRF()
    found = bleu.corpus_score(hypotheses, [references], n_bootstrap=RESAMPLES)
    margin = float(found._ci)
    return {
        "bleu": found.score,
        "interval": [max(0.0, found.score - margin), min(100.0, found.score + margin)],
        "signature": str(bleu.get_signature()),
        "chrf": chrf.corpus_score(hypotheses, [references]).score,
        "chrf_signature": str(chrf.get_signature()),
        "off_target": off_target(hypotheses, language, among),
        "reference_off_target": off_target(references, language, among),
    }


def p_values(hypothesis: Path, rivals: Sequence[Path], reference: Path, tokenizer: str) -> list[float]:
    """By paired bootstrap, for the difference in BLEU between a system and each rival."""
    references, own, *others = columns(reference, hypothesis, *rivals)
    systems = [(str(number), system) for number, system in enumerate([own, *others])]
    metric = BLEU(tokenize=tokenizer, force=True)
    _, table = PairedTest(list(systems), {"BLEU": metric}, [references], "bs", RESAMPLES)()
    first, *rest = (result for result in table["BLEU"] if isinstance(result, Result))
    # Where there is no difference at all, sacreBLEU gives its smallest p-value.
    return [1.0 if result.score == first.score else float(result.p_value or 1) for result in rest]
