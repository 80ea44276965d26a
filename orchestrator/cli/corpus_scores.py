"""`orch corpus` commands that check and score translations."""

from pathlib import Path

import click

from orchestrator.cli.values import EXISTING, FILE


@click.command("same-lines")
@click.argument("files", type=FILE, nargs=-1, required=True)
def same_lines(files: tuple[Path, ...]) -> None:
    """Fail unless all files have the same number of lines."""
    from orchestrator.corpus import lines

    if len(set(map(lines.count, files))) > 1:
        raise lines.unequal(files)


@click.command()
@click.option(
    "--test",
    "tests",
    type=(str, str, FILE, FILE, FILE),
    multiple=True,
    required=True,
    metavar="LANG TOKENIZER HYPOTHESIS REFERENCE OUTPUT",
)
@click.option("--among", multiple=True, metavar="LANG", help="The languages that a line could be in.")
def score(tests: tuple[tuple[str, str, Path, Path, Path], ...], among: tuple[str, ...]) -> None:
    """Write BLEU with its interval, chrF and the off-target rate as JSON. Both sides are put into NFC."""
    from orchestrator.corpus.lines import refuse_overwriting
    from orchestrator.files import write_json
    from orchestrator.results import metrics

    refuse_overwriting([path for test in tests for path in test[2:4]], (test[4] for test in tests))
    for language, tokenizer, hypothesis, reference, output in tests:
        write_json(output, metrics.score(hypothesis, reference, language, tokenizer, among))


@click.command()
@click.option("--metric", required=True, help="The tokenizer of sacreBLEU.")
@click.option("--reference", type=FILE, required=True)
@click.option("--hypothesis", type=FILE, required=True)
@click.option("--rival", "rivals", type=FILE, multiple=True, required=True)
@click.option("--output", type=FILE, required=True)
def compare(metric: str, reference: Path, hypothesis: Path, rivals: tuple[Path, ...], output: Path) -> None:
    """Write a p-value against each rival as JSON, by paired bootstrap."""
    from orchestrator.corpus.lines import refuse_overwriting
    from orchestrator.files import write_json
    from orchestrator.results import metrics

    refuse_overwriting([reference, hypothesis, *rivals], [output])
    write_json(output, metrics.p_values(hypothesis, rivals, reference, metric))


@click.command("overlap-dev")
@click.option("--reference", type=FILE, required=True)
@click.option("--dev", type=EXISTING, multiple=True, required=True, help="A dev set's folder or file.")
@click.option("--output", type=FILE, required=True)
def overlap_dev(reference: Path, dev: tuple[Path, ...], output: Path) -> None:
    """Write how many references are also in a dev set, as JSON."""
    from orchestrator.corpus.lines import refuse_overwriting
    from orchestrator.corpus.ops.overlap import shared
    from orchestrator.files import write_json

    refuse_overwriting([reference, *dev], [output])
    write_json(output, vars(shared({reference.stem: reference}, dev)))


COMMANDS: list[click.Command] = [same_lines, score, compare, overlap_dev]
