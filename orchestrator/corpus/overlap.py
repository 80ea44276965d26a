"""How much of a test set the models have met before."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator import files
from orchestrator.corpus.sides import either, fingerprints, known, occurs, scan, texts
from orchestrator.messages import UserError, note


@dataclass(frozen=True)
class Shared:
    lines: int
    overlap: int  # rows with any side in the other text
    sides: dict[str, int]

    def __str__(self) -> str:
        detail = ", ".join(f"{count:,} in {language}" for language, count in self.sides.items())
        return f"{self.overlap:,} of {self.lines:,} held-out lines" + (f" ({detail})" if self.overlap else "")


def shared(held_out: Path, others: Sequence[Path]) -> Shared:
    seen = known(others)
    sides = scan({path.stem: path for path in texts(held_out)})
    found = {side.language: occurs(fingerprints(side.path), seen) & ~side.empty for side in sides}
    counts = {language: int(mask.sum()) for language, mask in found.items()}
    return Shared(len(sides[0].sizes), int(either(found.values()).sum()), counts)


def overlap(held_out: Path, train: Sequence[Path], output: Path) -> None:
    found = shared(held_out, train)
    files.write_json(output / "report.json", vars(found))
    note(f"{found} occur in the training text")


def check_apart(name: str, test: Path, dev: Sequence[Path]) -> None:
    """Published sets share a few short lines. More than half means that one file stands for both."""
    found = shared(test, dev)
    if 2 * found.overlap > found.lines:
        raise UserError(
            f"The test set '{name}' is no test: {found} are also in a dev set, on which models are chosen. "
            f"Check the files of data.{name}, or score the dev sets with `score_on: [dev]`."
        )
    if found.overlap:
        note(f"{found} are also in a dev set")
