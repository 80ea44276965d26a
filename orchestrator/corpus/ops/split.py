"""Splitting held-out sets off a corpus."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from orchestrator import files
from orchestrator.corpus import options
from orchestrator.corpus.lines import generator, refuse_overwriting
from orchestrator.corpus.ops.matching import fingerprints, loose
from orchestrator.corpus.ops.sides import Mask, ScannedSide, copy, either, scan
from orchestrator.corpus.options import repeated, required
from orchestrator.messages import UserError, note
from orchestrator.values import EXISTING

REST = "rest"
LARGEST_SHARE = 0.05  # of a set that one group of equal lines may fill, unless such groups are the rule


def _parse_sizes(context: click.Context, option: click.Parameter, values: list[str]) -> dict[str, int]:
    pairs = [value.rpartition("=")[::2] for value in values]
    if not all(name.strip(".") and "/" not in name and number.isdecimal() for name, number in pairs):
        raise click.BadParameter("Give a name and a number of lines, as in dev=1000.")
    return {name: int(number) for name, number in pairs}


@required("--input", "folder", type=EXISTING, metavar="DIR", help="The corpus.")
@options.output_folder
@options.languages
@options.seed
@repeated("--take", callback=_parse_sizes, metavar="NAME=N", help="A set of N lines, at most a tenth of all.")
@repeated("--leave", callback=_parse_sizes, metavar="NAME=N", help="A set of whatever exceeds N lines.")
def split(
    folder: Path,
    output: Path,
    languages: Sequence[str],
    seed: int,
    take: dict[str, int],
    leave: dict[str, int],
) -> None:
    """Split random held-out sets off a corpus. What remains goes to `rest`."""
    if REST in take | leave or take.keys() & leave.keys():
        raise UserError(f"Each set needs a name of its own, other than '{REST}'.")
    paths = {language: folder / f"{language}.txt" for language in languages}
    outputs = (output / name / path.name for name in [*take, *leave, REST] for path in paths.values())
    refuse_overwriting(list(paths.values()), outputs)
    sides = scan(paths)
    whole = ~either(side.empty for side in sides)
    total, groups = len(whole), _groups(sides)
    sets, rest = {}, np.ones(total, bool)
    for place, (name, number) in enumerate((take | leave).items()):
        left = int(rest.sum())
        wanted = min(number, total // 10) if name in take else left - number
        sets[name] = _draw(groups, rest & whole, wanted, seed + place)
        rest &= ~sets[name]
        size = int(sets[name].sum())
        rule = "at most a tenth of them" if name in take else f"what exceeds {number:,} of them"
        if size < wanted:
            rule += ", but no row with an empty side, and rows that share a line only all together"
        why = f"the corpus has {total if name in take else left:,}, and the set gets {rule}"
        if not size:
            raise UserError(f"No lines are left for '{name}': {why}. Give '{name}' data of its own.")
        if size < (asked := number if name in take else wanted):
            note(f"{name} gets {size:,} lines, not {asked:,}: {why}")
    sets[REST] = rest
    for name, chosen in sets.items():
        copy(sides, chosen, output / name)
    sizes = {name: int(chosen.sum()) for name, chosen in sets.items()}
    files.write_json(output / "report.json", {"read": total, "sets": sizes})


def _groups(sides: Sequence[ScannedSide]) -> NDArray[np.intp]:
    """Group the rows that share a line on any side, even indirectly. A group is named by its first row."""
    groups = np.arange(len(sides[0].sizes))
    for side in sides:
        _, firsts, places = np.unique(fingerprints(side.path, loose), return_index=True, return_inverse=True)
        twins = firsts[places]
        while (apart := (groups != groups[twins]) & ~side.empty).any():
            ends = groups[apart], groups[twins[apart]]
            np.minimum.at(groups, np.maximum(*ends), np.minimum(*ends))
            while ((above := groups[groups]) != groups).any():
                groups = above
    return groups


def _draw(groups: NDArray[np.intp], among: Mask, wanted: int, seed: int) -> Mask:
    """Choose whole groups at random, up to `wanted` rows. A large group is no likelier than a small one."""
    rows = np.flatnonzero(among)
    order = np.empty_like(rows)
    order[generator(seed).permutation(len(rows))] = rows
    sizes = np.bincount(groups, minlength=len(groups))  # 0 for any row but a group's first
    sizes[groups[~among]] = 0
    order, chosen = order[sizes[order] > 0], np.zeros_like(among)
    largest = max(wanted * LARGEST_SHARE, 2 * float(np.median(sizes[order])) if len(order) else 0)
    for group in order[sizes[order] <= largest]:
        if sizes[group] <= wanted:
            chosen[group], wanted = True, wanted - int(sizes[group])
        if wanted <= 0:
            break
    return chosen[groups]
