"""Splitting held-out sets off a corpus."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from orchestrator import files
from orchestrator.corpus.lines import refuse_overwriting
from orchestrator.corpus.sides import copy, either, sample, scan
from orchestrator.messages import UserError, note

REST = "rest"


def split(
    folder: Path,
    output: Path,
    languages: Sequence[str],
    seed: int,
    take: dict[str, int],
    leave: dict[str, int],
) -> None:
    """`take` gives a set's size, and `leave` how many rows are left after it. The others go to `rest`."""
    if REST in take | leave or take.keys() & leave.keys():
        raise UserError(f"Each set needs a name of its own, other than '{REST}'.")
    paths = {language: folder / f"{language}.txt" for language in languages}
    outputs = (output / name / path.name for name in [*take, *leave, REST] for path in paths.values())
    refuse_overwriting(list(paths.values()), outputs)
    sides = scan(paths)
    whole = ~either(side.empty for side in sides)
    total = len(whole)
    sets, rest = {}, np.ones(total, bool)
    for place, (name, number) in enumerate((take | leave).items()):
        left = int(rest.sum())
        size = min(number, total // 10) if name in take else left - number
        sets[name] = sample(rest & whole, size, seed + place)
        rest &= ~sets[name]
        if not (size := int(sets[name].sum())):
            rule = "at most a tenth of them" if name in take else f"what exceeds {number:,} of them"
            raise UserError(
                f"No lines are left for '{name}': the corpus has {left:,}, and the set gets {rule}. "
                f"Give '{name}' data of its own."
            )
        if name in take and size < number:
            note(f"{name} gets {size:,} lines, not {number:,}: at most a tenth of the corpus's {total:,}")
    sets[REST] = rest
    for name, chosen in sets.items():
        copy(sides, chosen, output / name)
    sizes = {name: int(chosen.sum()) for name, chosen in sets.items()}
    files.write_json(output / "report.json", {"read": total, "sets": sizes})
