"""`orch corpus` commands between tokens and a model."""

import sys
from math import isfinite
from pathlib import Path

import click

from orchestrator.cli.values import FILE, FOLDER, POSITIVE

WEIGHT = click.FloatRange(min=0, min_open=True)
temperature_option = click.option(
    "--temperature",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    help="1 keeps the corpora's proportions; inf repeats each to the size of the largest.",
)
cap_option = click.option("--cap", type=POSITIVE, help="Take no more lines than this from any corpus.")
length_option = click.option("--max-length", type=POSITIVE, required=True, help="In pieces, tags included.")
position_option = click.option("--tag-position", type=click.Choice(["start", "both"]), required=True)


@click.command("count-words")
@click.option("--output", type=FILE, required=True)
@temperature_option
@cap_option
@click.argument("files", type=FILE, nargs=-1, required=True)
def count_words(output: Path, temperature: float, cap: int | None, files: tuple[Path, ...]) -> None:
    """Count the words of a mixture of files, to learn subwords from."""
    from orchestrator.corpus.ops.sizes import Sampling
    from orchestrator.corpus.text import subwords

    subwords.count_words(files, Sampling(temperature, cap), output)


@click.command()
@click.option("--output", type=FILE, required=True)
@click.option("--counts", type=FILE, required=True, help="From count-words; its characters are added.")
@click.option("--tag", "tags", multiple=True)
@click.option("--continued", "forms", multiple=True, help="Another form for each character, such as '{}@@'.")
def vocabulary(output: Path, counts: Path, tags: tuple[str, ...], forms: tuple[str, ...]) -> None:
    """Write a model's vocabulary: tags, the pieces on stdin, and characters."""
    from orchestrator.corpus import filters, lines
    from orchestrator.corpus.text import subwords
    from orchestrator.files import write_text

    lines.refuse_overwriting([counts], [output])
    entries = subwords.vocabulary(tags, filters.read(sys.stdin.buffer), counts, forms)
    write_text(output, "".join(f"{entry}\n" for entry in entries))


@click.command()
@click.option("--vocabulary", type=FILE, required=True)
@click.option("--by-word", is_flag=True, help="Send each distinct word to COMMAND once, not whole lines.")
@click.option("--max-length", type=POSITIVE, help="Count the lines with more pieces than this.")
@click.option("--report", type=FILE, help="Write the counts here, as JSON.")
@click.argument("command", nargs=-1, required=True)
def segment(
    vocabulary: Path, by_word: bool, max_length: int | None, report: Path | None, command: tuple[str, ...]
) -> None:
    """Cut tokens into subwords with COMMAND, stdin to stdout."""
    from orchestrator.corpus import lines
    from orchestrator.corpus.text import subwords
    from orchestrator.files import write_json

    lines.refuse_overwriting([vocabulary], [report] if report else [])
    tally = subwords.segment(command, by_word, frozenset(lines.read(vocabulary)), max_length)
    if report:
        write_json(report, tally)


@click.command()
@click.option("--output", type=FOLDER, required=True)
@click.option("--seed", type=click.IntRange(min=0), required=True)
@length_option
@position_option
@temperature_option
@cap_option
@click.option("--weights", metavar="W,W,...", help="Multiply each part's lines, after temperature and cap.")
@click.option("--shuffle/--no-shuffle", default=True)
@click.option(
    "--part",
    "parts",
    type=(str, str, FILE, FILE),
    multiple=True,
    required=True,
    metavar="LABEL TAGS SOURCE TARGET",
)
def mix(
    output: Path,
    seed: int,
    max_length: int,
    tag_position: str,
    temperature: float,
    cap: int | None,
    weights: str | None,
    shuffle: bool,
    parts: tuple[tuple[str, str, Path, Path], ...],
) -> None:
    """Tag, oversample and shuffle segmented corpora into one."""
    from orchestrator.corpus.ops.mix import Part, mix
    from orchestrator.corpus.ops.sizes import Sampling
    from orchestrator.corpus.text.tags import Tags

    factors = [WEIGHT(weight) for weight in weights.split(",")] if weights else [1] * len(parts)
    if len(factors) != len(parts) or not all(map(isfinite, factors)):
        raise click.UsageError(f"--weights needs a positive number for each of the {len(parts)} parts.")
    tagged = [
        Part(label, Tags.parse(tags, tag_position), source, target, weight)
        for (label, tags, source, target), weight in zip(parts, factors, strict=True)
    ]
    mix(tagged, output, max_length, Sampling(temperature, cap), seed, shuffle)


@click.command()
@click.option("--output", type=FOLDER, required=True)
@length_option
@position_option
@click.option("--shards", type=POSITIVE, default=1, help="Deal the lines out to this many files.")
@click.option("--job", "jobs", type=(str, FILE), multiple=True, required=True, metavar="TAG FILE")
def feed(
    output: Path, max_length: int, tag_position: str, shards: int, jobs: tuple[tuple[str, Path], ...]
) -> None:
    """Write a decoder's input, source.1.txt and on: split, tagged, sorted, without repeats."""
    from orchestrator.corpus.ops.feed import Job, feed
    from orchestrator.corpus.text.tags import Tags

    feed([Job(Tags.parse(tags, tag_position), path) for tags, path in jobs], output, max_length, shards)


@click.command()
@click.option("--feed", "folder", type=FOLDER, required=True, help="What feed wrote.")
@click.option("--job", type=click.IntRange(min=0), required=True, help="Which of feed's jobs, from 0.")
@click.option("--drop-unfinished", is_flag=True, help="Leave a line empty if the decoder hit its limit.")
@click.argument("targets", type=FILE, nargs=-1, required=True)
def collect(folder: Path, job: int, drop_unfinished: bool, targets: tuple[Path, ...]) -> None:
    """Print one job's translations, from the decoder's output for each shard, named in their order."""
    from orchestrator.corpus.ops.feed import collect

    collect(folder, targets, job, drop_unfinished)


COMMANDS: list[click.Command] = [count_words, vocabulary, segment, mix, feed, collect]
