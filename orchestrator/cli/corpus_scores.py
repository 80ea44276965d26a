"""`orch corpus` commands that score translations."""

from pathlib import Path

from orchestrator.corpus import options
from orchestrator.corpus.lines import refuse_overwriting
from orchestrator.corpus.options import repeated, required
from orchestrator.files import write_json
from orchestrator.results import metrics
from orchestrator.values import FILE


@repeated(
    "--test",
    "tests",
    type=(str, str, FILE, FILE, FILE),
    required=True,
    metavar="LANG TOKENIZER HYPOTHESIS REFERENCE OUTPUT",
)
@options.among
def score(tests: tuple[tuple[str, str, Path, Path, Path], ...], among: tuple[str, ...]) -> None:
    """Write BLEU with its interval, chrF and the off-target rate as JSON. Both sides are put into NFC."""
    refuse_overwriting([path for test in tests for path in test[2:4]], (test[4] for test in tests))
    for language, tokenizer, hypothesis, reference, output in tests:
        write_json(output, metrics.score(hypothesis, reference, language, tokenizer, among))


@required("--metric", help="The tokenizer of sacreBLEU.")
@required("--reference", type=FILE)
@required("--hypothesis", type=FILE)
@repeated("--rival", "rivals", type=FILE, required=True)
@options.output_file
def compare(metric: str, reference: Path, hypothesis: Path, rivals: tuple[Path, ...], output: Path) -> None:
    """Write a p-value against each rival as JSON, by paired bootstrap."""
    refuse_overwriting([reference, hypothesis, *rivals], [output])
    write_json(output, metrics.p_values(hypothesis, rivals, reference, metric))
