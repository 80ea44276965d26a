"""Running the user's own shell command over a stream or a corpus, and checking what it prints."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import click

from orchestrator import files
from orchestrator.corpus import lines, options, streams
from orchestrator.corpus.lines import tidy
from orchestrator.corpus.options import named_paths, required
from orchestrator.messages import UserError, note
from orchestrator.values import FOLDER

BATCH = 4096  # rows

shell_command = required("--command", help="A shell command. It is started once.")
shell_folder = click.option("--in", "folder", type=FOLDER, help="Run the command in this folder.")


@shell_command
@shell_folder
@click.option("--nfc", is_flag=True, help="Put the output into NFC.")
def pipe(command: str, folder: Path | None, nfc: bool) -> None:
    """Send stdin through your own command, which must print a line for each."""
    given = (block.lines() for block in streams.blocks(sys.stdin.buffer))
    with closing(streams.piped(command, given, folder)) as result:
        for printed in result:
            tidied = map(tidy, printed)
            sys.stdout.buffer.write(streams.encode(map(lines.nfc, tidied) if nfc else tidied))


class Summary:
    """Counts and hashes the rows that pass, so that two streams can be compared without holding either."""

    def __init__(self) -> None:
        self.rows, self.unordered, self.ordered = 0, 0, blake2b()

    def watch(self, batches: Iterable[list[str]]) -> Iterator[list[str]]:
        for batch in batches:
            self.rows += len(batch)
            self.unordered += sum(map(hash, batch))
            self.ordered.update(streams.encode(batch))
            yield batch

    def is_reordering_of(self, other: Summary) -> bool:
        return self.unordered == other.unordered and self.ordered.digest() != other.ordered.digest()


@shell_command
@shell_folder
@named_paths("--side", "shown", required=True, metavar="LANG FILE", help="A side that the command reads.")
@named_paths("--keep", "kept", metavar="LANG FILE", help="A side that is copied as it is.")
@options.output_folder
def run(
    command: str, folder: Path | None, shown: dict[str, Path], kept: dict[str, Path], output: Path
) -> None:
    """Rewrite a corpus with your own command, which reads and prints tab-separated rows."""
    if twice := shown.keys() & kept.keys():
        raise UserError(f"'{min(twice)}' is given with both --side and --keep.")
    inputs = [*shown.values(), *kept.values()]
    outputs = {language: output / f"{language}.txt" for language in [*shown, *kept]}
    lines.refuse_overwriting(inputs, outputs.values())
    for path in inputs:
        lines.require_file(path)
    lines.same_lines(inputs)
    output.mkdir(parents=True, exist_ok=True)

    rows = ("\t".join([cell.replace("\t", " ") for cell in row]) for row in lines.aligned([*shown.values()]))
    given, printed = Summary(), Summary()
    batches = given.watch(iter(lambda: list(islice(rows, BATCH)), []))
    with ExitStack() as stack:
        targets = [stack.enter_context(outputs[language].open("wb")) for language in shown]
        result = stack.enter_context(closing(streams.piped(command, batches, folder, bool(kept))))
        for batch in printed.watch(result):
            table = [row.split("\t") for row in batch]
            for number, cells in enumerate(table, printed.rows - len(table) + 1):
                if len(cells) != len(shown):
                    raise UserError(
                        f"Row {number:,} from `{command}` has {len(cells)} tab-separated columns, "
                        f"not {len(shown)} ({', '.join(shown)}): {cells!r:.200}"
                    )
            for target, column in zip(targets, zip(*table, strict=True), strict=True):
                target.write(streams.encode(map(lines.nfc, map(tidy, column))))
    if not printed.rows:
        raise UserError(f"`{command}` was given {given.rows:,} rows and printed none.")
    if kept and printed.is_reordering_of(given):
        raise UserError(
            f"`{command}` changed the order of the rows, so they no longer match those of {', '.join(kept)}. "
            "Keep their order, or let the command read every side."
        )
    for language, path in kept.items():
        shutil.copyfile(path, outputs[language])
    dropped = {"by the command": given.rows - printed.rows} if printed.rows < given.rows else {}
    files.write_json(output / "report.json", {"read": given.rows, "kept": printed.rows, "dropped": dropped})
    note(f"the command read {given.rows:,} lines and printed {printed.rows:,}")
