"""How much of each corpus goes into a mixture."""

from collections.abc import Sequence


def mixture_sizes(available: Sequence[int], temperature: float, cap: int | None) -> list[int]:
    """Work out how many lines to take from each corpus. Temperature 1 keeps their proportions."""
    cap = cap if len(available) > 1 else None  # a corpus on its own outweighs nothing
    capped = [min(size, cap or size) for size in available]
    largest = max(capped)
    return [round(largest * (size / largest) ** (1 / temperature)) if size else 0 for size in capped]
