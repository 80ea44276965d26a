"""Setting the files of several languages side by side, by position or by id."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat, zip_longest

from orchestrator.corpus.read import formats
from orchestrator.corpus.read.input_file import InputFile, Record, Row
from orchestrator.messages import UserError

Sides = Sequence[tuple[str, InputFile]]  # each file with its language


def align(sides: Sides) -> Iterator[Row]:
    """The rows of one file for each language."""
    among = [language for language, _ in sides]
    files = [replace(f, spec=f.spec.model_copy(update={"among": among + f.spec.among})) for _, f in sides]
    sides = list(zip(among, files, strict=True))
    keyed, readers = [], []
    for language, file in sides:
        records = formats.read(file, [language])
        first = next(records, None)
        keyed.append(first is not None and first[0] is not None)
        readers.append(chain([first] if first else [], records))
    # Test sets number every segment, so a missing one is a fault; a keyed corpus may well have gaps.
    gapped = [s for s in files if s.spec.key or formats.format_of(s, 1) in ("keyed", "po", "xliff")]
    if all(keyed):
        one_file = len({file.path for file in files}) == 1
        return _by_id(files, readers, gaps=bool(gapped) or one_file)
    if gapped and any(keyed):
        other = files[keyed.index(False)]
        raise UserError(f"{gapped[0]} has ids and {other} has none, so they cannot be aligned.")
    return trimmed(_by_position(sides, readers))


def trimmed(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out the blank rows at the end."""
    blanks = 0
    for row in rows:
        if not any(row):
            blanks += 1
            continue
        if blanks:
            yield from repeat(("",) * len(row), blanks)
            blanks = 0
        yield row


def _by_position(sides: Sides, readers: Iterable[Iterator[Record]]) -> Iterator[Row]:
    """Pair the files' lines in order, and stop unless their text ends on the same line.

    A blank last line opposite a sentence could be an empty side, but just as well hide a missing line.
    """
    last: Row = ()
    for row in zip_longest(*((text for _, (text,) in records) for records in readers), fillvalue=""):
        if any(row):
            last = row
        yield row
    if not all(last):
        raise _unequal(sides)


def _unequal(sides: Sides) -> UserError:
    def count(language: str, file: InputFile) -> int:
        return sum(1 for _ in trimmed(row for _, row in formats.read(file, [language])))

    counts = ", ".join(f"{file} has {count(language, file):,}" for language, file in sides)
    return UserError(
        f"Aligned files must have the same number of lines, but {counts}, blank last lines aside."
    )


def _by_id(files: list[InputFile], readers: Iterable[Iterator[Record]], gaps: bool) -> Iterator[Row]:
    """Pair rows by id, in the first file's order. An id used twice is ambiguous, so it is not paired."""
    sides = [list(records) for records in readers]
    uses = [Counter(key for key, _ in side) for side in sides]
    if (len(sides) == 1 or not gaps) and len({tuple(key for key, _ in side) for side in sides}) == 1:
        yield from zip(*([text for _, (text,) in side] for side in sides), strict=True)
        return
    keys = {key: None for used in uses for key in used}
    texts = [{key: text for key, (text,) in side} for side in sides]
    odd = [key for key in keys if any(used[key] != 1 for used in uses)]
    if len(odd) == len(keys) or (odd and not gaps):
        counts = ", ".join(f"{file} has {len(side):,}" for file, side in zip(files, sides, strict=True))
        raise UserError(
            f"Aligned files must have the same ids, but '{odd[0]}' is not once in each: {counts}."
        )
    for key in odd:
        times = max(used[key] for used in uses)
        files[0].dropped["with an id used twice" if times > 1 else "not in every language"] += times
        del keys[key]
    for key in keys:
        yield tuple(side[key] for side in texts)
