"""Translate raw text with the scripts of an exported model."""

import os
import select
import subprocess
import time
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from orchestrator import machine
from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read.input_file import MAX_LINE
from orchestrator.corpus.streams import Block, encode
from orchestrator.export.folder import SCRIPTS, Exported
from orchestrator.export.sentences import join, sentences
from orchestrator.languages import Language, find_label
from orchestrator.messages import NOTE, UserError, note
from orchestrator.plan.plan import EXPORT_SCRATCH
from orchestrator.run.environments.environment import Environment
from orchestrator.run.environments.shell import shell_variables

# The model is loaded anew for each block, so a block is large unless the input is slow to come.
BLOCK = 1 << 19  # bytes
PATIENCE = 0.5  # seconds


class ScriptFailed(Exception):
    """A script of the model failed. The message ends with what it said last."""


def translate(
    folder: Path, route: Sequence[str], source: IO[bytes], target: IO[bytes], split: bool = True
) -> None:
    """Translate along a `route` of languages: sentence by sentence, or without `split` line by line."""
    exported = Exported.read(folder)
    first, *later = resolve_route(exported, route)
    language, into = Language.parse(first), Language.parse(later[-1])
    number = exported.tuned.get(" ".join([first, *later]))
    script_name = f"translate.{number}.sh" if number else "translate.sh"
    scripts = [
        [f"{SCRIPTS}/tokenize.{first}.sh"],
        *([f"{SCRIPTS}/{script_name}", end, start] for start, end in pairwise([first, *later])),
        [f"{SCRIPTS}/detokenize.{later[-1]}.sh"],
    ]
    # The scripts run among links to the folder, which can so be read-only and serve many at once.
    with TemporaryDirectory(prefix="orch-translate-") as temporary:
        directory = Path(temporary)
        for path in folder.absolute().iterdir():
            if path.name not in (EXPORT_SCRATCH, "bin"):
                (directory / path.name).symlink_to(path)
        variables = install_toolkits(exported, folder, directory / "bin")
        for block in read_blocks(source):
            lines = [
                sentences(line, language) if split else [line] * bool(line) for line in normalised(block)
            ]
            texts = [segment for line in lines for segment in line]
            for script in scripts if texts else ():  # blank lines do not cost the loading of a model
                texts = run_script(script, texts, directory, variables)
            translations = iter(texts)
            target.write(encode(join(list(islice(translations, len(line))), into) for line in lines))
            target.flush()


def run_script(script: list[str], lines: list[str], directory: Path, variables: dict[str, str]) -> list[str]:
    """Pass lines through a script, check that as many come out, and repeat its notes."""
    command, name = ["bash", *script], script[0]
    done = subprocess.run(command, input=encode(lines), capture_output=True, cwd=directory, env=variables)
    said = done.stderr.decode(errors="replace").splitlines()
    if done.returncode:
        raise ScriptFailed("\n".join([f"{name} failed with exit status {done.returncode}:", *said[-15:]]))
    if len(output := Block(f"the output of {name}", 1, done.stdout).lines()) != len(lines):
        raise ScriptFailed(f"{name} was given {len(lines):,} lines and printed {len(output):,}.")
    for line in said:
        if line.startswith(NOTE):
            note(line.removeprefix(NOTE))
    return output


def resolve_route(exported: Exported, route: Sequence[str]) -> list[str]:
    """Put a route into the model's own language codes, and refuse one that it was not trained for."""

    def find(language: str, way: str, known: list[str]) -> str:
        if (label := find_label(language, known)) is None:
            raise UserError(
                f"{exported.model} was not trained to translate {way} '{language}', "
                f"only {way} {', '.join(known)}."
            )
        return label

    if exported.pivots and len(route) > 2:
        raise UserError(
            f"{exported.model} is a chain through {', '.join(exported.pivots)}, so it takes no --via."
        )
    legs = [
        (find(a, "from", exported.sources), find(b, "into", exported.targets)) for a, b in pairwise(route)
    ]
    for a, b in legs:
        if a == b:
            raise UserError(f"this would translate {a} into itself. Check --from, --via and --to.")
    return [legs[0][0], *(into for _, into in legs)]


def install_toolkits(exported: Exported, folder: Path, commands: Path) -> dict[str, str]:
    """Install the toolkits, link them into `commands`, and return the variables that the evaluation had."""
    gpu = bool(machine.gpus(None))
    environments = [Environment.copied_to(folder / toolkit) for toolkit in exported.toolkits]
    for environment in environments:
        if environment.needed:
            environment.install(gpu=gpu)
    return shell_variables(environments, commands, exported.threads, int(gpu))


def read_blocks(stream: IO[bytes]) -> Iterator[Block]:
    """Read whole lines in blocks. A block ends when it is full, or when the input keeps it waiting."""
    pending, number, ended = bytearray(), 1, False
    while not ended:
        deadline = None  # set by the block's first whole line
        while deadline is None or (len(pending) < BLOCK and has_input(stream, deadline)):
            chunk = os.read(stream.fileno(), 1 << 16)
            pending += chunk
            if ended := not chunk:
                break
            if deadline is None and b"\n" in chunk:
                deadline = time.monotonic() + PATIENCE
            elif deadline is None and len(pending) > 4 * MAX_LINE:  # UTF-8 has up to 4 bytes a character
                raise too_long(number)
        end = len(pending) if ended else pending.rindex(b"\n") + 1
        if data := bytes(pending[:end]):
            yield Block("the input", number, data)
        number += data.count(b"\n")
        del pending[:end]


def has_input(stream: IO[bytes], deadline: float) -> bool:
    """Wait for something to read, but no longer than until the deadline."""
    return bool(select.select([stream], [], [], max(0, deadline - time.monotonic()))[0])


def normalised(block: Block) -> list[str]:
    """Tidy a block's lines and put them into NFC, as the data stage does."""
    lines = block.lines()
    for number, line in enumerate(lines, block.first_line):
        if len(line) > MAX_LINE:
            raise too_long(number)
    return [unicodedata.normalize("NFC", tidy(line)) for line in lines]


def too_long(number: int) -> UserError:
    return UserError(
        f"Line {number} of the input is over the limit of {MAX_LINE:,} characters. Only LF ends a line."
    )
