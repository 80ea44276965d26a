"""How much of each corpus goes into a mixture."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1  # 1 keeps the proportions; infinity makes every corpus as large as the largest
    cap: int | None = None

    def sizes(self, available: Sequence[int]) -> list[int]:
        """The number of lines to take from corpora of these sizes."""
        cap = self.cap if len(available) > 1 else None  # a corpus on its own outweighs nothing
        capped = [min(size, cap or size) for size in available]
        largest = max(capped)
        return [round(largest * (size / largest) ** (1 / self.temperature)) if size else 0 for size in capped]
