"""JSON Lines: a file for each language, or records with a field for each."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read.input_file import UNREADABLE, InputFile, MissingSide, Record
from orchestrator.messages import UserError, suggest

SURROGATE = re.compile(r"[\ud800-\udfff]")
# Numbers stay as they were written, since they are ids or text here.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def jsonl(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    spec, unseen, fields = file.spec, set(languages), set[str]()
    for number, record in _records(file):
        if record is None and spec.key:
            file.dropped["unreadable"] += 1
        elif record is None:
            yield None, (UNREADABLE,) * len(languages)
        elif all(_spelled(_field(file, number, record, name)) == v for name, v in spec.where.items()):
            content = _field(file, number, record, spec.field) if spec.field else record
            if isinstance(content, dict):
                found = _by_language(file, content, languages)
                fields = fields or set(content)
            elif len(languages) == 1:
                found = {languages[0]: content}
            else:
                raise MissingSide(languages[-1], f"{file} has one language in `field: {spec.field}`.")
            unseen -= found.keys()
            key = _spelled(_field(file, number, record, spec.key)).strip() if spec.key else None
            yield key, tuple(_sentence(file, number, found.get(language)) for language in languages)
    if fields and unseen:
        raise MissingSide(
            language := min(unseen),
            f"{file} has no field for '{language}'. Name the one with the text in `field:`. "
            + suggest("", sorted(fields)),
        )


def _records(file: InputFile) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each record with its line number; None for one that is to be dropped."""
    for number, line in enumerate(file.lines(), 1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                record = DECODER.decode(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                file.unreadable(number, "is not a JSON object. JSON Lines has one on each line: mend it")
            yield number, record if isinstance(record, dict) else None


def _field(file: InputFile, number: int, record: dict[str, Any], name: str) -> Any:
    value: Any = record
    for step in [name] if name in record else name.split("."):
        if not isinstance(value, dict) or step not in value:
            choices = suggest(step, value if isinstance(value, dict) else record)
            raise UserError(f"{file}, line {number}, has no field '{name}'. {choices}")
        value = value[step]
    return value


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _by_language(file: InputFile, record: dict[str, Any], languages: Sequence[str]) -> dict[str, Any]:
    """Find the fields named for languages. Nested ones win, so an `id` beside them is not Indonesian."""
    places = [*(value for value in record.values() if isinstance(value, dict)), record]
    found = [
        {
            language: place[label]
            for language in languages
            if (label := file.label(language, place, languages))
        }
        for place in places
    ]
    return max(found, key=len)


def _sentence(file: InputFile, number: int, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return file.unreadable(number, f"has {_spelled(value)[:40]} in place of text. Check `field:`")
    if SURROGATE.search(value):
        return file.unreadable(number, "has half of a surrogate pair. Mend it")
    return tidy(value)
