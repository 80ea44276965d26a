"""Records with named fields, from JSON Lines, a JSON array or Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import headers, tables
from orchestrator.corpus.read.input_file import MAX_LINE, UNREADABLE, InputFile, MissingSide, Record
from orchestrator.languages import is_variant
from orchestrator.messages import UserError, suggest

Fields = Iterable[tuple[int, dict[str, Any] | None]]  # each record with its number; None is to be dropped

ARRAY = re.compile(r'\s*\[(?=\s*[]["{])')
SPACE = re.compile(r"\s*")
AFTER_ITEM = re.compile(r"\s*([],])")
SURROGATE = re.compile(r"[\ud800-\udfff]")
# Numbers stay as they were written, since they are ids or text here.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def jsonl(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    return _sentences(file, languages, _lines(file))


def array(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    """Read a JSON array of records. One of lists or of strings is a table."""
    file = replace(file, unit="item")
    spec = file.spec
    if spec.field or spec.key or spec.where or isinstance(next(_items(file), (0, {}))[1], dict):
        return _sentences(file, languages, ((n, _object(file, n, item)) for n, item in _items(file)))

    def rows() -> tables.Rows:
        for n, item in _items(file):
            yield n, [_sentence(file, n, cell) for cell in (item if isinstance(item, list) else [item])]

    return tables.table(file, languages, rows)


def parquet(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    file = replace(file, unit="row")
    return _sentences(file, languages, enumerate(_parquet_rows(file), 1))


def _sentences(file: InputFile, languages: Sequence[str], records: Fields) -> Iterator[Record]:
    spec, unseen, first = file.spec, set(languages), dict[str, Any]()
    aliases: dict[str, str] = {}
    for number, record in records:
        if record is None and spec.key:
            file.dropped["unreadable"] += 1
        elif record is None:
            yield None, (UNREADABLE,) * len(languages)
        elif all(_spelled(_field(file, number, record, name)) == v for name, v in spec.where.items()):
            content = _field(file, number, record, spec.field) if spec.field else record
            if isinstance(content, dict):
                if not first:
                    first, aliases = content, _aliases(file, content, languages)
                found = _by_language(file, content, languages, aliases)
            elif len(languages) == 1:
                found = {languages[0]: content}
            else:
                raise MissingSide(languages[-1], f"{file} has one language in `field: {spec.field}`.")
            unseen -= found.keys()
            key = _spelled(_field(file, number, record, spec.key)).strip() if spec.key else None
            yield key, tuple(_sentence(file, number, found.get(language)) for language in languages)
    if first and unseen:
        raise MissingSide(x := min(unseen), f"{file} has no field for '{x}'. {_advice(first, languages)}")


def _advice(record: dict[str, Any], languages: Sequence[str]) -> str:
    """Show what to write for records whose fields are not named for their languages."""
    inner = {name: value if isinstance(value, dict) else [""] for name, value in record.items()}
    fields = [f"{name}.{key}" if key else name for name, keys in inner.items() for key in keys]
    if len(languages) == 1:
        advice = "Name the one with the text in `field:`."
    elif fields == list(record):
        advice = headers.advice(fields, languages)
    else:
        advice = f"Give each language its field, as in `{languages[0]}: {{field: NAME}}`."
    return f"Its fields: {', '.join(fields[:20])}. {advice}"


def _lines(file: InputFile) -> Fields:
    for number, line in enumerate(file.lines(), 1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                record = DECODER.decode(line)
            except ValueError, RecursionError:
                record = None
            yield number, _object(file, number, record)


def _object(file: InputFile, number: int, value: object) -> dict[str, Any] | None:
    if isinstance(value, dict):
        return value
    file.unreadable(
        number, "is not a JSON object. A file has one on each line, or is one array of them: mend it"
    )
    return None


def _items(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each item of a JSON array with its number. They are decoded one by one, so the file is streamed."""
    blocks = file.blocks()
    text = next(blocks)
    if not (opening := ARRAY.match(text)):
        raise UserError(f"{file} is not a JSON array. For an object on each line, set `format: jsonl`.")
    place = opening.end()
    for number in count(1):
        while True:
            start = place + len(next(SPACE.finditer(text, place))[0])
            if text.startswith("]", start):  # an empty array, or a comma after the last item
                break
            try:
                item, end = DECODER.raw_decode(text, start)
                if after := AFTER_ITEM.match(text, end):
                    break
                complaint = "Expecting ',' or ']' after it"
            except (ValueError, RecursionError) as error:
                complaint = getattr(error, "msg", "It is nested too deeply").removesuffix(" at")
            if len(text) - start > 4 * MAX_LINE or (block := next(blocks, None)) is None:
                raise UserError(
                    f"{file}, item {number}, is not JSON, is cut off or is too long: {complaint}."
                )
            text, place = text[start:] + block, 0
        if text.startswith("]", start):
            break
        assert after
        yield number, item
        place = after.end() if after[1] == "," else after.start(1)
    if any(map(tidy, chain([text[start + 1 :]], blocks))):
        raise UserError(f"{file} goes on after its JSON array ends. Give each array a file of its own.")


def _parquet_rows(file: InputFile) -> Iterator[dict[str, Any]]:
    """Each row of a Parquet file, read a batch at a time."""
    from arro3.io import read_parquet

    with file.seekable(b"PAR1") as stream, file.decoding("Parquet"):
        for batch in read_parquet(stream):
            names = batch.column_names
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield dict(zip(names, row, strict=True))


def _field(file: InputFile, number: int, record: dict[str, Any], name: str) -> Any:
    value: Any = record
    for step in [name] if name in record else name.split("."):
        if not isinstance(value, dict) or step not in value:
            choices = suggest(step, value if isinstance(value, dict) else record)
            raise UserError(f"{file}, {file.unit} {number}, has no field '{name}'. {choices}")
        value = value[step]
    return value


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _aliases(file: InputFile, record: dict[str, Any], languages: Sequence[str]) -> dict[str, str]:
    """The fields that are not named by a language's code, as `columns:` or a header would tell them."""
    nested = [value for value in record.values() if isinstance(value, dict)]
    if len(file.spec.columns) == len(record) and not nested:
        given = {code: name for code, name in zip(file.spec.columns, record, strict=True) if code}
        named = headers.labels(tuple(given.values()), tuple(given))
        if all(not told or is_variant(told, code) for told, code in zip(named, given, strict=True)):
            return {x: given[code] for x in languages if (code := file.label(x, given, languages))}
    aliases = {}
    names = tuple(name for place in [*nested, record] for name in place if not headers.could_be_id(name))
    codes = headers.labels(names, (*languages, *file.spec.among))
    coded = _by_language(file, record, languages, {})
    for x in languages:
        found = [
            name for name, code in zip(names, codes, strict=True) if code and file.label(x, [code], languages)
        ]
        if len(found) == 1 and (x not in coded or (headers.could_be_id(x) and not nested)):
            aliases[x] = found[0]
    return aliases


def _by_language(
    file: InputFile, record: dict[str, Any], languages: Sequence[str], aliases: dict[str, str]
) -> dict[str, Any]:
    """Find the fields named for languages. Nested ones win, so an `id` beside them is not Indonesian."""
    places = [*(value for value in record.values() if isinstance(value, dict)), record]
    found = [
        {
            x: place[label]
            for x in languages
            if (label := aliases.get(x) or file.label(x, place, languages)) in place
        }
        for place in places
    ]
    return max(found, key=len)


def _sentence(file: InputFile, number: int, value: object) -> str:
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return file.unreadable(number, f"has {_spelled(value)[:40]} in place of text. Check `field:`")
    if len(value) > MAX_LINE:
        raise file.too_long(number)
    if UNREADABLE in value and file.unit == "item":
        return file.unreadable(
            number, f"is not {file.spec.encoding}. Name the file's `encoding:`, such as cp1252"
        )
    if SURROGATE.search(value):
        return file.unreadable(number, "has half of a surrogate pair. Mend it")
    return tidy(value)
