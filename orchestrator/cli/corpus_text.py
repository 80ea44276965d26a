"""`orch corpus` commands between raw text and tokens."""

import sys
from pathlib import Path

import click

from orchestrator.cli.values import FILE

language_option = click.option("--lang", required=True, help="The text's language code.")
tokenizer_option = click.option("--tokenizer", type=click.Choice(["moses", "mecab", "jieba", "icu", "none"]))


def _tokenizer_name(tokenizer: str | None, command: str | None) -> str:
    if bool(tokenizer) == bool(command):
        raise click.UsageError("Give either --tokenizer or --command.")
    return tokenizer or "none"


@click.command()
@language_option
@tokenizer_option
@click.option("--command", help="Your own tokenizer: a shell command that prints a line for each it reads.")
def tokenize(lang: str, tokenizer: str | None, command: str | None) -> None:
    """Turn text into escaped tokens, stdin to stdout."""
    from orchestrator.corpus.text import tokenizers
    from orchestrator.languages import Language

    tokenizers.tokenize(Language.parse(lang), _tokenizer_name(tokenizer, command), command)


@click.command()
@language_option
@tokenizer_option
@click.option("--command", help="Your own detokenizer: a shell command that prints a line for each it reads.")
@click.option("--truecaser", type=FILE, help="Put back the capitals that this model took away.")
@click.option("--spacing", type=FILE, help="Place spaces as this model says. Needs --tokenizer moses.")
def detokenize(
    lang: str, tokenizer: str | None, command: str | None, truecaser: Path | None, spacing: Path | None
) -> None:
    """Turn tokens back into text, stdin to stdout."""
    from orchestrator.corpus.text import tokenizers
    from orchestrator.corpus.text.spacing import Spacing
    from orchestrator.corpus.text.truecase import Truecaser
    from orchestrator.languages import Language

    if spacing and tokenizer != "moses":
        raise click.UsageError("--spacing needs --tokenizer moses.")
    models = Truecaser.load(truecaser) if truecaser else None, Spacing.load(spacing) if spacing else None
    tokenizers.detokenize(Language.parse(lang), _tokenizer_name(tokenizer, command), command, *models)


@click.command("learn-spacing")
@language_option
@click.option("--output", type=FILE, required=True)
@click.argument("files", type=FILE, nargs=-1, required=True)
def learn_spacing(lang: str, output: Path, files: tuple[Path, ...]) -> None:
    """Learn where spaces stand between Moses tokens from untokenized files."""
    from orchestrator.corpus.lines import refuse_overwriting, require_file
    from orchestrator.corpus.text.moses import Moses
    from orchestrator.corpus.text.spacing import learn
    from orchestrator.languages import Language

    refuse_overwriting(files, [output])
    for file in files:
        require_file(file)
    moses = Moses(Language.parse(lang).base)
    learn(files, moses.language, moses.cut).save(output)


@click.command("learn-truecaser")
@click.option("--output", type=FILE, required=True)
@click.argument("files", type=FILE, nargs=-1, required=True)
def learn_truecaser(output: Path, files: tuple[Path, ...]) -> None:
    """Learn each word's usual case from tokenized files."""
    from orchestrator.corpus.lines import refuse_overwriting
    from orchestrator.corpus.text.truecase import learn

    refuse_overwriting(files, [output])
    learn(files).save(output)


@click.command()
@click.option("--model", type=FILE, required=True)
def truecase(model: Path) -> None:
    """Give each sentence's first word its usual case, stdin to stdout."""
    from orchestrator.corpus.filters import rewrite
    from orchestrator.corpus.text.truecase import Truecaser

    truecaser = Truecaser.load(model)
    rewrite(lambda lines: list(map(truecaser.truecase, lines)))


@click.command("round-trip")
@language_option
@click.option("--metric", required=True, help="The sacreBLEU tokenizer that will score this language.")
@click.option("--reference", type=FILE, required=True)
@click.option("--report", type=FILE, help="Write the BLEU of a perfect translation here, as JSON.")
def round_trip(lang: str, metric: str, reference: Path, report: Path | None) -> None:
    """Check that stdin, a reference after preparation and back, is still that reference."""
    from orchestrator.corpus.filters import read
    from orchestrator.corpus.text.round_trip import check
    from orchestrator.files import write_json

    bleu = check(lang, metric, reference, read(sys.stdin.buffer))
    if report:
        write_json(report, {"language": lang, "bleu": round(bleu, 1)})


COMMANDS: list[click.Command] = [tokenize, detokenize, learn_spacing, learn_truecaser, truecase, round_trip]
