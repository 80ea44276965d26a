"""Picks a few lines of each test set, with every system's translation."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from orchestrator.corpus import lines
from orchestrator.languages import CHINESE, UNSPACED, Language
from orchestrator.plan.plan import Score
from orchestrator.results.tables import Table

EXAMPLES = 4  # for each test set and direction
LONGEST = 600  # characters shown of a line


@dataclass(frozen=True)
class Example:
    score: Score  # any on its test set and direction
    number: int
    source: str
    reference: str
    translations: dict[str, list[str]]  # each with the systems that gave it

    def words(self, translation: str) -> list[tuple[str, bool]]:
        """Each word, and whether to mark it as not in the reference. Scripts without spaces get none."""
        spaced = Language.parse(self.score.target).script not in UNSPACED | CHINESE
        return [(word, spaced and word not in self.reference.split()) for word in translation.split(" ")]


def examples(root: Path, table: Table, done: Collection[str]) -> dict[str, list[Example]]:
    """For each column, lines spread evenly over its test set, and so picked with no regard to quality."""
    found = {}
    for column, cells in table.columns.items():
        score = next(iter(cells.values())).score
        if not all(step in done for step in score.texts):
            continue
        total = lines.count(root / score.reference)
        numbers = sorted({1 + total * n // EXAMPLES for n in range(EXAMPLES)})
        texts = [read_lines(root / file, numbers) for file in (score.original, score.reference)]
        found[column] = [Example(score, n, a, b, {}) for n, a, b in zip(numbers, *texts, strict=True)]
        for system, cell in cells.items():
            translations = read_lines(root / cell.rows[0]["hypothesis"], numbers)
            for example, text in zip(found[column], translations, strict=True):
                example.translations.setdefault(text, []).append(system)
    return found


def read_lines(path: Path, numbers: list[int]) -> list[str]:
    """The lines with these numbers, each cut short if it is long."""
    texts = (line for n, line in enumerate(islice(lines.read(path), numbers[-1]), 1) if n in numbers)
    return [text if len(text) <= LONGEST else f"{text[:LONGEST]}…" for text in texts]
