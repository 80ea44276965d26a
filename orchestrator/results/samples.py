"""A few test sentences with every system's translation."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from orchestrator.corpus import lines
from orchestrator.languages import CHINESE, UNSPACED, Language
from orchestrator.plan.plan import needs_of
from orchestrator.results.tables import Table

SENTENCES = 4
LONGEST = 600  # characters shown of a line


@dataclass(frozen=True)
class Sample:
    number: int
    source: str
    reference: str
    translations: dict[str, list[str]]  # each with the systems that gave it

    def words(self, translation: str) -> list[tuple[str, bool]]:
        """Each word, and whether the reference lacks it."""
        known = set(self.reference.split())
        return [(word, word not in known) for word in translation.split(" ")]


@dataclass(frozen=True)
class Samples:
    column: str
    source: str
    target: str
    sentences: list[Sample]

    @property
    def spaced(self) -> bool:
        """Whether spaces part the target's words."""
        return Language.parse(self.target).script not in UNSPACED | CHINESE


def samples(root: Path, table: Table, done: Collection[str]) -> list[Samples]:
    """The lines are spread evenly over each test set, so they are picked with no regard to quality."""
    found = []
    for column in table.columns:
        scores = {row: cell.score for row, cell in table.column(column).items()}
        first = next(iter(scores.values()))
        if not all(step in done for step in needs_of(f"{first.original} {first.reference}", "")):
            continue
        total = lines.count(root / first.reference)
        numbers = sorted({total * n // SENTENCES for n in range(SENTENCES)})
        sources, references = picked(root / first.original, numbers), picked(root / first.reference, numbers)
        sentences = [Sample(n + 1, a, b, {}) for n, a, b in zip(numbers, sources, references, strict=True)]
        for row, score in scores.items():
            for sample, text in zip(sentences, picked(root / score.hypothesis, numbers), strict=True):
                sample.translations.setdefault(text, []).append(row)
        found.append(Samples(column, first.source, first.target, sentences))
    return found


def picked(path: Path, numbers: list[int]) -> list[str]:
    texts = (line for n, line in enumerate(islice(lines.read(path), numbers[-1] + 1)) if n in numbers)
    return [text if len(text) <= LONGEST else f"{text[:LONGEST]}…" for text in texts]
