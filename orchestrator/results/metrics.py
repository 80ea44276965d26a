"""Measures a translation with one of sacreBLEU's metrics, or averages the numbers of another metric."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.ter import TER
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS

from orchestrator.corpus import lines
from orchestrator.files import digest, read_json, short_hash
from orchestrator.messages import UserError
from orchestrator.results.ngrams import QuickCHRF
from orchestrator.results.statistics import BOOTSTRAP, NFC, Measurement

Texts = list[list[str]]  # the lines of a translation, and then those of each reference
FORMULAS: dict[type[Metric], str] = {BLEU: "bleu", QuickCHRF: "chrf", TER: "ter"}


def read_aligned(*paths: Path) -> Texts:
    """Read files that must have equally many lines. sacreBLEU would score unequal ones without a word."""
    if not (rows := list(lines.aligned(paths))):
        raise UserError(f"{paths[0]} is empty.")
    return [list(column) for column in zip(*rows, strict=True)]


def nfc(texts: Texts) -> Texts:
    return [list(map(lines.nfc, text)) for text in texts]


def references_hash(texts: Texts) -> str:
    return short_hash(*sorted("\n".join(reference) for reference in texts[1:]))


def sacrebleu_metric(name: str, tokenizer: str, model: Path | None = None) -> Metric:
    """One of sacreBLEU's metrics, for a language whose BLEU takes this tokenizer."""
    if name == "ter":  # which would otherwise take a whole sentence of Chinese or Japanese for one word
        asian = tokenizer in ("zh", "ja-mecab")
        return TER(normalized=asian, asian_support=asian)
    if name in ("chrf", "chrf++"):
        return QuickCHRF(word_order=name.count("+"))
    bleu = BLEU(tokenize="none" if model else tokenizer, force=True)
    if model:
        from sentencepiece import SentencePieceProcessor

        try:
            pieces = SentencePieceProcessor(model_file=str(model))
        except OSError, RuntimeError:
            raise UserError(f"{model} is not a SentencePiece model.") from None
        bleu.tokenizer = lambda line: " ".join(pieces.EncodeAsPieces(line))
        known = {Path(each["url"]).name: each["signature"] for each in SPM_MODELS.values()}
        bleu.tokenizer_signature = f"{known.get(model.name, 'spm')}-{digest(model)[:8]}"
    return bleu


def measure(metric: Metric, texts: Texts) -> Measurement:
    statistics = metric._extract_corpus_statistics(texts[0], texts[1:])
    score, formula = metric._aggregate_and_compute(statistics).score, FORMULAS[type(metric)]
    signature = str(metric.get_signature()).replace("|", f"{BOOTSTRAP}|", 1)
    return Measurement(score, signature, references_hash(texts), formula, statistics)


def measure_again(name: str, hypothesis: Path, reference: Path, figures: Path) -> Measurement:
    """Measure a translation that has no statistics, with the tokenizer that its signature names."""
    signature = read_json(figures)["signature"]
    tokenizer = next(known for known in BLEU.TOKENIZERS if f"|tok:{known}" in signature)
    return measure(sacrebleu_metric(name, tokenizer), nfc(read_aligned(hypothesis, reference)))


def average(numbers: Path, texts: Texts, signature: str) -> Measurement:
    """The mean of a file with a number for each sentence."""
    try:
        values = [float(line) for line in lines.read(numbers)]
    except ValueError as error:
        raise UserError(f"{numbers} must have one number on each line: {error}.") from None
    if len(values) != len(texts[0]) or not all(map(math.isfinite, values)):
        finite = sum(map(math.isfinite, values))
        raise UserError(f"{numbers} has {finite:,} finite numbers for {len(texts[0]):,} sentences.")
    signature = f"nrefs:{len(texts) - 1}{BOOTSTRAP}|{signature}"
    return Measurement(fmean(values), signature, references_hash(texts), "mean", [[v, 1] for v in values])


def score(
    given: Texts, language: str, tokenizer: str, among: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Measurement]]:
    """The figures that every translation gets, and the measurements behind its BLEU and chrF.

    It is scored in NFC, since the two encodings of an accent never match, and also as given.
    """
    from orchestrator.corpus.text.identify import off_target

    texts, found, plain = nfc(given), {}, {}
    for name in ("bleu", "chrf"):
        metric = sacrebleu_metric(name, tokenizer)
        found[name] = plain[name] = measure(metric, texts)
        if texts != given:
            plain[name] = measure(metric, given)
            found[name] = replace(found[name], signature=found[name].signature + NFC)
    return {
        "bleu": found["bleu"].score,
        "interval": found["bleu"].interval,
        "signature": found["bleu"].signature,
        "chrf": found["chrf"].score,
        "chrf_signature": found["chrf"].signature.replace(BOOTSTRAP, ""),
        **{f"plain_{name}": measurement.score for name, measurement in plain.items()},
        "off_target": off_target(texts[0], language, among, texts[1]),
        "reference_off_target": off_target(texts[1], language, among),
    }, found
