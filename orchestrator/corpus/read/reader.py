"""Reading a corpus in any format into one clean, aligned file for each language."""

import shutil
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import ne
from pathlib import Path

import click

from orchestrator import files
from orchestrator.corpus import options
from orchestrator.corpus.lines import nfc, refuse_overwriting
from orchestrator.corpus.options import repeated
from orchestrator.corpus.read import archives, formats
from orchestrator.corpus.read.align import align, trimmed
from orchestrator.corpus.read.fetched import located
from orchestrator.corpus.read.globs import Stem, unpaired
from orchestrator.corpus.read.input_file import UNREADABLE, InputFile, MissingSide, Row
from orchestrator.corpus.read.spec import File, Part, files_of, parse_part
from orchestrator.corpus.streams import encode
from orchestrator.messages import UserError, note

BATCH = 256


@options.output_folder
@repeated("--side", "sides", required=True, metavar="LANG", help="A language.")
@repeated("--also", metavar="LANG", help="A language to write if the data has it.")
@click.option("--held-out", is_flag=True, help="A dev or test set: keep the text before NFC in given/.")
@repeated("--part", "parts", type=parse_part, required=True, metavar="JSON", help="What to read.")
def read(
    parts: Sequence[Part],
    output: Path,
    sides: Sequence[str],
    also: Sequence[str] = (),
    held_out: bool = False,
) -> None:
    """Read a corpus in any format into one aligned file for each language.

    A language in --also is written if every part has it. For a held-out set one part is enough, since all
    of its text must be kept out of training.
    """
    parts = [*map(located, parts)]
    inputs = [Path(file.path) for part in parts for file in files_of(part)]
    forms = ["{}.txt", "given/{}.txt"] if held_out else ["{}.txt"]
    refuse_overwriting(inputs, (output / form.format(x) for x in [*sides, *also] for form in forms))
    scratch = output / ".scratch"
    (scratch / "given").mkdir(parents=True, exist_ok=True)
    reader = Reader(scratch)

    def write(languages: list[str]) -> tuple[list[int], Counter[str]]:
        reader.dropped.clear()
        return _write((reader.rows(part, languages) for part in parts), scratch, languages, forms)

    try:
        if held_out:
            languages, tables = reader.padded(parts, list(sides), also)
            sizes, changed = _write(map(iter, tables), scratch, languages, forms)
        else:
            languages, (sizes, changed) = _with_available(write, sides, also)
        if edited := [path for path, stamp in reader.stamps.items() if _stamp(path) != stamp]:
            raise UserError(f"{edited[0]} changed while it was read. Start the run again.")
        for name in (form.format(x) for x in also for form in forms):
            (output / name).unlink(missing_ok=True)
        for name in (form.format(x) for x in languages for form in forms):
            (output / name).parent.mkdir(exist_ok=True)
            (scratch / name).replace(output / name)
    finally:
        shutil.rmtree(scratch)
    total, dropped = sum(sizes), dict(sorted(reader.dropped.items()))
    normalised = {language: changed[language] for language in languages}
    files.write_json(
        output / "report.json",
        {"lines": total, "parts": sizes, "sides": languages, "dropped": dropped, "nfc": normalised},
    )
    if dropped:
        note(f"read {total:,} lines; dropped " + ", ".join(f"{n:,} {why}" for why, n in dropped.items()))
    if held_out and changed.total():
        counts = ", ".join(f"{n:,} in {language}" for language, n in normalised.items() if n)
        note(f"normalising to NFC changed reference lines: {counts} (of {total:,})")


@dataclass(frozen=True)
class Reader:
    """Turns parts into rows, unpacking each archive member once."""

    scratch: Path
    dropped: Counter[str] = field(default_factory=Counter)
    unpacked: dict[str, list[tuple[Stem, str, Path]]] = field(default_factory=dict)
    stamps: dict[Path, tuple[int, ...]] = field(default_factory=dict)  # of each file before it was opened

    def rows(self, part: Part, languages: list[str]) -> Iterator[Row]:
        before = self.dropped.copy()
        rows: Iterator[Row] = islice(self._all_rows(part, languages), part.offset, None, part.every)
        if part.undecodable == "drop":
            rows = self._readable(rows)
        if (first := next(rows, None)) is None:
            why = ", ".join(f"{n:,} {why}" for why, n in (self.dropped - before).items())
            raise UserError(
                f"No sentences were found in {_describe(part)}." + f" Dropped: {why}." * bool(why)
            )
        return chain([first], rows)

    def padded(
        self, parts: Sequence[Part], sides: list[str], also: Sequence[str]
    ) -> tuple[list[str], list[list[Row]]]:
        """Read each part's rows in every language that any part has. A missing side in `also` is empty."""
        languages = list(dict.fromkeys(sides))
        needed, uncounted = list(languages), replace(self, dropped=Counter())
        tables = [list(self.rows(part, needed)) for part in parts]
        for language in dict.fromkeys(x for x in also if x not in needed):
            found: defaultdict[tuple[int, Row], deque[str]] = defaultdict(deque)
            for n, part in enumerate(parts):
                with suppress(MissingSide):
                    for row in uncounted.rows(part, [*needed, language]):
                        found[n, row[:-1]].append(row[-1])
            if found:
                languages.append(language)
                for n, rows in enumerate(tables):
                    texts = (found[n, row[: len(needed)]] for row in rows)
                    rows[:] = [
                        (*r, text.popleft() if text else "") for r, text in zip(rows, texts, strict=True)
                    ]
        return languages, tables

    def _all_rows(self, part: Part, languages: list[str]) -> Iterator[Row]:
        if part.phrases is not None:
            from orchestrator.corpus.read.phrases import generate

            return generate(part.phrases, part.seed, languages)
        if part.join:
            return self._joined(part, languages)
        if part.file:
            sources = self._sources(part, part.file)
            return chain.from_iterable(
                trimmed(row for _, row in formats.read(source, languages)) for source in sources
            )
        return self._aligned(part, languages)

    def _aligned(self, part: Part, languages: list[str]) -> Iterator[Row]:
        for language in languages:
            if language not in part.files:
                raise MissingSide(language, f"There is no file for '{language}' beside {_describe(part)}.")
        files = [*part.order.items(), *((language, part.files[language]) for language in languages)]
        sides = [[(x, source) for source in self._sources(part, file)] for x, file in files]
        if fault := unpaired({x: [found[:2] for found in self._unpack(file)] for x, file in files}):
            raise UserError(f"In {_describe(part)}, {fault}")
        rows = chain.from_iterable(map(align, zip(*sides, strict=True)))
        return (row[len(part.order) :] for row in rows) if part.order else rows

    def _joined(self, part: Part, languages: list[str]) -> Iterator[Row]:
        """Join parts on one language. A side comes from the first part that has it, and its first match."""
        if not (on := part.on):
            raise UserError("A `join:` needs `on:`, the language that its parts share.")
        joined: list[dict[str, str]] = []
        missing = [language for language in languages if language != on]
        for place, member in enumerate(part.join):
            sides, rows = self._table(member, on, missing)
            missing = [language for language in missing if language not in sides]
            if place == 0:
                joined = rows
            else:
                index = {nfc(row[on]): row for row in reversed(rows) if row[on]}
                matched = [match | row for row in joined if (match := index.get(nfc(row[on])))]
                self.dropped.update(+Counter({"with no match in the join": len(joined) - len(matched)}))
                joined = matched
        if missing:
            raise MissingSide(missing[0], f"There is no text in '{missing[0]}' in {_describe(part)}.")
        return (tuple(row[language] for language in languages) for row in joined)

    def _table(self, part: Part, on: str, others: list[str]) -> tuple[list[str], list[dict[str, str]]]:
        """A part's rows in `on` and in whichever other languages it has."""
        before = self.dropped.copy()

        def load(sides: list[str]) -> list[dict[str, str]]:
            self.dropped.subtract(self.dropped - before)
            return [dict(zip(sides, row, strict=True)) for row in self.rows(part, sides)]

        return _with_available(load, [on], others)

    def _sources(self, part: Part, spec: File) -> list[InputFile]:
        lenient = part.undecodable == "drop"
        return [InputFile(spec, path, name, lenient, self.dropped) for _, name, path in self._unpack(spec)]

    def _unpack(self, spec: File) -> list[tuple[Stem, str, Path]]:
        key = spec.model_dump_json(include={"path", "member"})
        if key not in self.unpacked:
            path = Path(spec.path)
            if not path.is_file():
                raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
            self.stamps.setdefault(path, _stamp(path))
            self.unpacked[key] = archives.unpack(path, spec.path, spec.member, self.scratch)
        return self.unpacked[key]

    def _readable(self, rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            if UNREADABLE in "".join(row):
                self.dropped["unreadable"] += 1
            else:
                yield row


def _with_available[T](
    attempt: Callable[[list[str]], T], needed: Sequence[str], optional: Sequence[str]
) -> tuple[list[str], T]:
    """Leave out optional sides until the attempt succeeds. Only reading a file shows which it has."""
    languages = list(dict.fromkeys([*needed, *optional]))
    while True:
        try:
            return languages, attempt(languages)
        except MissingSide as missing:
            if missing.language in needed or missing.language not in languages:
                raise
            languages.remove(missing.language)


def _write(
    parts: Iterator[Iterator[Row]], folder: Path, languages: list[str], forms: list[str]
) -> tuple[list[int], Counter[str]]:
    """Write each side's file. Return each part's number of rows, and each side's lines not in NFC."""
    sizes, changed = [], Counter[str]()
    with ExitStack() as stack:
        outputs = [[stack.enter_context((folder / f.format(x)).open("wb")) for f in forms] for x in languages]
        for rows in parts:
            sizes.append(0)
            while batch := list(islice(rows, BATCH)):
                sizes[-1] += len(batch)
                for language, output, lines in zip(languages, outputs, zip(*batch, strict=True), strict=True):
                    normal = list(map(nfc, lines))
                    changed[language] += sum(map(ne, lines, normal, strict=True))
                    for file, text in zip(output, (normal, lines), strict=False):
                        file.write(encode(text))
    return sizes, changed


def _stamp(path: Path) -> tuple[int, ...]:
    """Stamp a file, to notice any edit. Unlike a digest, this shows one that was undone again."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _describe(part: Part) -> str:
    if part.join:
        return f"the join of {' with '.join(map(_describe, part.join))} on '{part.on}'"
    names = [
        ":".join([spec.path, *spec.member]) + (f" with `where: {spec.where}`" if spec.where else "")
        for spec in part.own_files
    ]
    return ", ".join(names or ["the generated phrases"]) + (f" past row {part.offset}" if part.offset else "")
