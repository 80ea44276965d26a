"""How much of a test set the models have met before."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator import files
from orchestrator.corpus.ops.matching import fingerprints, known, loose, occurs
from orchestrator.corpus.ops.sides import either, scan, sides_of
from orchestrator.messages import UserError, note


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


def overlap(held_out: Path, train: Sequence[Path], output: Path) -> None:
    found = shared(sides_of(held_out), train)
    files.write_json(output / "report.json", vars(found))
    note(f"{found} occur in the training text")


def check_apart(name: str, references: dict[str, Path], dev: dict[str, Path], count_only: bool) -> None:
    """Published sets share a few short lines. Over half of either set means a wrong file."""
    for other, path in dev.items():
        found, back = shared(references, [path]), shared(sides_of(path), list(references.values()))
        if not count_only and any(2 * way.overlap > way.lines for way in (found, back)):
            raise UserError(
                f"{found} of '{name}' are also in '{other}', on which models are chosen. Check the files "
                f"of data.{name}. If you meant it, give that set as files with `evaluation_only: true`."
            )
        if found.overlap:
            note(f"{found} are also in '{other}'")
