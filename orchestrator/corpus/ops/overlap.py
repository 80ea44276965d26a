"""Counting the lines of a test set that are also in the training text or in a dev set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from orchestrator import files
from orchestrator.corpus import options
from orchestrator.corpus.lines import refuse_overwriting
from orchestrator.corpus.ops.matching import fingerprints, known, loose, occurs
from orchestrator.corpus.ops.sides import either, scan, sides_of
from orchestrator.corpus.options import named_paths, repeated, required
from orchestrator.messages import UserError, note
from orchestrator.values import EXISTING, FILE


@dataclass(frozen=True)
class Shared:
    lines: int
    overlap: int  # rows with any side in the other text
    sides: dict[str, int]

    def __str__(self) -> str:
        detail = ", ".join(f"{count:,} in {language}" for language, count in self.sides.items())
        return f"{self.overlap:,} of {self.lines:,} test lines" + (f" ({detail})" if self.overlap else "")


def shared(corpus: dict[str, Path], others: Sequence[Path]) -> Shared:
    seen, sides = known(others, loose), scan(corpus)
    found = {side.language: occurs(fingerprints(side.path, loose), seen) & ~side.empty for side in sides}
    counts = {language: int(mask.sum()) for language, mask in found.items()}
    return Shared(len(sides[0].sizes), int(either(found.values()).sum()), counts)


@options.output_folder
@required("--held-out", type=EXISTING, help="A test set's folder or file.")
@repeated("--train", type=EXISTING, required=True, help="Training text: a file or folder.")
@repeated("--reference", "further", type=FILE, help="A further reference of the test set.")
def overlap(held_out: Path, train: Sequence[Path], output: Path, further: Sequence[Path] = ()) -> None:
    """Count the held-out lines that occur in the training text."""
    found = shared(sides_of(held_out) | {f"reference {n}": file for n, file in enumerate(further, 2)}, train)
    files.write_json(output / "report.json", vars(found))
    note(f"{found} occur in the training text")


@required("--reference", type=FILE)
@repeated("--dev", type=EXISTING, required=True, help="A dev set's folder or file.")
@options.output_file
def overlap_dev(reference: Path, dev: Sequence[Path], output: Path) -> None:
    """Write how many references are also in a dev set, as JSON."""
    refuse_overwriting([reference, *dev], [output])
    files.write_json(output, vars(shared({reference.stem: reference}, dev)))


@options.name
@options.side_files
@named_paths("--dev", metavar="NAME PATH", help="A file or folder.")
@click.option("--count-only", is_flag=True, help="Report the shared lines, however many.")
def check_apart(name: str, paths: dict[str, Path], dev: dict[str, Path], count_only: bool) -> None:
    """Stop if a test set and a dev set share over half of either. Published sets share a few short lines."""
    for other, path in dev.items():
        found, back = shared(paths, [path]), shared(sides_of(path), list(paths.values()))
        if not count_only and any(2 * way.overlap > way.lines for way in (found, back)):
            raise UserError(
                f"{found} of '{name}' are also in '{other}', on which models are chosen. Check the files "
                f"of data.{name}. If you meant it, give that set as files with `evaluation_only: true`."
            )
        if found.overlap:
            note(f"{found} are also in '{other}'")
