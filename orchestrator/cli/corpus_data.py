"""`orch corpus`: the commands of the data stage."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from orchestrator.cli.values import EXISTING, EXISTING_FILE, EXISTING_FOLDER, PATH, POSITIVE


def sizes(context: click.Context, option: click.Parameter, values: list[str]) -> dict[str, int]:
    pairs = [value.rpartition("=")[::2] for value in values]
    if not all(name.strip(".") and "/" not in name and number.isdecimal() for name, number in pairs):
        raise click.BadParameter("Give a name and a number of lines, as in dev=1000.")
    return {name: int(number) for name, number in pairs}


named_size = partial(click.option, multiple=True, callback=sizes, metavar="NAME=N")
output = click.option("--output", type=PATH, required=True, metavar="DIR", help="The folder to write to.")
seed = click.option("--seed", type=click.IntRange(min=0), default=1, help="Decides the random choice.")
languages = click.option("--side", "sides", multiple=True, required=True, metavar="LANG", help="A language.")
side_files = click.option(
    "--side",
    "sides",
    type=(str, EXISTING),
    multiple=True,
    required=True,
    metavar="LANG FILE",
    help="A language and its lines.",
)


@click.command()
@output
@languages
@click.option("--also", multiple=True, metavar="LANG", help="A language to write if the data has it.")
@click.option("--held-out", is_flag=True, help="A dev or test set: keep the text before NFC in given/.")
@click.option("--part", "parts", multiple=True, required=True, metavar="JSON", help="What to read.")
def read(output: Path, sides: list[str], also: list[str], held_out: bool, parts: list[str]) -> None:
    """Read a corpus in any format into one aligned file for each language."""
    from orchestrator.corpus.read.reader import read
    from orchestrator.corpus.read.spec import parse_part

    read([parse_part(part) for part in parts], output, sides, also, held_out)


@click.command()
@click.argument("url")
@click.option("--to", "target", type=PATH, required=True, metavar="FILE", help="Where the file is kept.")
@click.option("--link", type=PATH, required=True, metavar="LINK", help="A link to make to the file.")
@click.option("--checksum", metavar="ALGO:HEX", help="What the file must hash to.")
def download(url: str, target: Path, link: Path, checksum: str | None) -> None:
    """Fetch a file unless it is there, verify it, and link to it."""
    from orchestrator.corpus.read.download import download

    download(url, target, link, checksum)


@click.command()
@click.option("--input", "folder", type=EXISTING, required=True, metavar="DIR", help="The corpus.")
@output
@languages
@seed
@named_size("--take", help="A set of N lines, or a tenth of all if that is less.")
@named_size("--leave", help="A set of whatever exceeds N lines.")
def split(
    folder: Path, output: Path, sides: list[str], seed: int, take: dict[str, int], leave: dict[str, int]
) -> None:
    """Split random held-out sets off a corpus. What remains goes to `rest`."""
    from orchestrator.corpus.ops.split import split

    split(folder, output, sides, seed, take, leave)


@click.command()
@output
@side_files
@click.option("--held-out", type=EXISTING, multiple=True, help="Drop lines of this held-out file or folder.")
@click.option("--exclude", type=EXISTING, multiple=True, help="Drop lines of this other file or folder.")
@click.option("--max-length", type=POSITIVE, metavar="CHARS", help="Drop rows with a longer side.")
@click.option(
    "--max-ratio", type=click.FloatRange(min=1), help="Drop rows whose sides differ more in length."
)
@click.option("--dedupe", is_flag=True, help="Drop repeated rows.")
@click.option("--language", is_flag=True, help="Drop rows with a side in the wrong language.")
@click.option("--no-copies", is_flag=True, help="Drop rows with two sides the same.")
@click.option("--lines", type=POSITIVE, metavar="N", help="Keep a random sample of this size.")
@seed
def clean(output: Path, sides: list[tuple[str, Path]], lines: int | None, seed: int, **filters: Any) -> None:
    """Drop the rows that should not be trained on, and sample from the others."""
    from orchestrator.corpus.ops.clean import Filters, clean

    clean(dict(sides), output, Filters(**filters), lines, seed)


@click.command("drop-empty")
@click.option("--name", required=True, metavar="CORPUS", help="The set's name, for messages.")
@click.option("--input", "folder", type=EXISTING, required=True, metavar="DIR", help="The dev or test set.")
@output
@languages
@click.option("--scored", multiple=True, metavar="LANG", help="A further language that must have no gaps.")
def drop_empty(name: str, folder: Path, output: Path, sides: list[str], scored: list[str]) -> None:
    """Drop the rows of a dev or test set that have no source or no reference."""
    from orchestrator.corpus.ops.clean import drop_empty

    drop_empty(name, folder, output, sides, scored)


@click.command("check-language")
@click.option("--name", required=True, metavar="CORPUS", help="The corpus's name under `data:`.")
@side_files
@click.option("--among", multiple=True, metavar="LANG", help="A language of the experiment.")
@click.option("--parts", type=Path, help="The report.json of `read`, to check each part by itself.")
def check_language(name: str, sides: list[tuple[str, Path]], among: list[str], parts: Path | None) -> None:
    """Stop if sides are swapped or one is plainly in the wrong language."""
    from orchestrator.corpus.text.identify import check
    from orchestrator.files import read_json

    check(name, dict(sides), among, read_json(parts)["parts"] if parts else ())


@click.command()
@output
@click.option("--held-out", type=EXISTING, required=True, help="A test set's folder or file.")
@click.option("--train", type=EXISTING, multiple=True, required=True, help="Training text: a file or folder.")
def overlap(output: Path, held_out: Path, train: list[Path]) -> None:
    """Count the held-out lines that occur in the training text."""
    from orchestrator.corpus.ops.overlap import overlap

    overlap(held_out, train, output)


@click.command("check-apart")
@click.option("--name", required=True, metavar="CORPUS", help="The test set's name under `data:`.")
@side_files
@click.option("--dev", type=(str, EXISTING), multiple=True, metavar="NAME PATH", help="A file or folder.")
@click.option("--count-only", is_flag=True, help="Report the shared lines, however many.")
def check_apart(
    name: str, sides: list[tuple[str, Path]], dev: list[tuple[str, Path]], count_only: bool
) -> None:
    """Stop if a test set's references are mostly those of a dev set."""
    from orchestrator.corpus.ops.overlap import check_apart

    check_apart(name, dict(sides), dict(dev), count_only)


@click.command()
@click.option("--rows", type=EXISTING_FILE, required=True, help="The rows.npy of `clean` or `drop-empty`.")
def pick(rows: Path) -> None:
    """Copy the rows that another corpus kept, stdin to stdout."""
    from orchestrator.corpus.ops.rows import pick

    pick(rows)


@click.command("import-lines")
@click.argument("file", type=EXISTING_FILE)
@click.option("--like", type=EXISTING_FILE, required=True, help="The reference that it must align with.")
@click.option("--rows", type=EXISTING_FILE, help="The rows.npy of the step that made the reference.")
def import_lines(file: Path, like: Path, rows: Path | None) -> None:
    """Print a translation that was made elsewhere, with a line for each line of the reference."""
    from orchestrator.corpus.filters import encode
    from orchestrator.corpus.ops.rows import import_lines

    sys.stdout.buffer.write(encode(import_lines(file, like, rows)))


shell_command = click.option("--command", required=True, help="A shell command. It is started once.")
shell_folder = click.option("--in", "folder", type=EXISTING_FOLDER, help="Run the command in this folder.")


@click.command()
@shell_command
@shell_folder
@click.option("--nfc", is_flag=True, help="Put the output into NFC.")
def pipe(command: str, folder: Path | None, nfc: bool) -> None:
    """Send stdin through your own command, which must print a line for each."""
    from orchestrator.corpus.ops.shell import pipe

    pipe(command, folder, nfc)


@click.command()
@shell_command
@shell_folder
@side_files
@click.option("--keep", type=(str, EXISTING), multiple=True, metavar="LANG FILE", help="A side to copy.")
@output
def run(
    command: str,
    folder: Path | None,
    sides: list[tuple[str, Path]],
    keep: list[tuple[str, Path]],
    output: Path,
) -> None:
    """Rewrite a corpus with your own command, which reads and prints tab-separated rows."""
    from orchestrator.corpus.ops.shell import run

    run(command, folder, dict(sides), dict(keep), output)


COMMANDS: list[click.Command] = [
    pick,
    import_lines,
    pipe,
    run,
    download,
    read,
    split,
    clean,
    drop_empty,
    check_language,
    check_apart,
    overlap,
]
