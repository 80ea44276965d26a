"""`orch corpus` commands that score translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from orchestrator.corpus import options
from orchestrator.corpus.lines import refuse_overwriting
from orchestrator.corpus.options import repeated, required
from orchestrator.files import write_json, write_text
from orchestrator.results import metrics
from orchestrator.values import FILE

Tests = Sequence[tuple[str, str, Path, Path, Path]]
Further = Sequence[tuple[Path, Path]]
tests_option = repeated(
    "--test",
    "tests",
    type=(str, str, FILE, FILE, FILE),
    required=True,
    metavar="LANG TOKENIZER HYPOTHESIS REFERENCE OUTPUT",
)
further_option = repeated(
    "--reference", "further", type=(FILE, FILE), metavar="HYPOTHESIS FILE", help="One more reference."
)


def read(tests: Tests, further: Further, *suffixes: str) -> Iterator[tuple[str, str, metrics.Texts, Path]]:
    """Each test with its texts. Files with these suffixes will be written beside its output."""
    inputs = [path for paths in (*(test[2:4] for test in tests), *further) for path in paths]
    refuse_overwriting(
        inputs, (t[4].with_suffix(suffix) for t in tests for suffix in (t[4].suffix, *suffixes))
    )
    for language, tokenizer, hypothesis, reference, output in tests:
        more = (file for translation, file in further if translation == hypothesis)
        yield language, tokenizer, metrics.read_aligned(hypothesis, reference, *more), output


@tests_option
@further_option
@options.among
def score(tests: Tests, further: Further, among: tuple[str, ...]) -> None:
    """Write BLEU with its interval, chrF and the off-target rate as JSON. Both sides are put into NFC.

    Beside N.json go each sentence's statistics, as N.bleu.json and N.chrf.json, and the translation as N.nfc.
    """
    for language, tokenizer, texts, output in read(tests, further, ".bleu.json", ".chrf.json", ".nfc"):
        figures, measurements = metrics.score(texts, language, tokenizer, among)
        write_json(output, figures)
        write_text(output.with_suffix(".nfc"), "".join(f"{line}\n" for line in metrics.nfc(texts)[0]))
        for name, measurement in measurements.items():
            measurement.write(output.with_suffix(f".{name}.json"))


@required("--metric", type=click.Choice(["bleu", "chrf", "chrf++", "ter"]))
@click.option("--pieces", type=FILE, help="A SentencePiece model, for spBLEU.")
@tests_option
@further_option
def measure(metric: str, pieces: Path | None, tests: Tests, further: Further) -> None:
    """Write the score of one of sacreBLEU's metrics as JSON, with each sentence's statistics."""
    for _, tokenizer, texts, output in read(tests, further):
        metrics.measure(metrics.sacrebleu_metric(metric, tokenizer, pieces), texts).write(output)


@required("--signature", help="What decides the numbers.")
@tests_option
@further_option
def average(signature: str, tests: Tests, further: Further) -> None:
    """Write the mean of a number for each sentence as JSON. The numbers for N.json are read from N.txt."""
    for _, _, texts, output in read(tests, further):
        metrics.average(output.with_suffix(".txt"), texts, signature).write(output)
