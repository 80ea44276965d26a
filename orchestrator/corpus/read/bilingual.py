"""XLIFF and gettext PO, which hold a source and its translation for each message."""

import gettext
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from lxml.etree import _Element as Element

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import headers, markup
from orchestrator.corpus.read.input_file import MAX_LINE, InputFile, Record
from orchestrator.languages import is_variant
from orchestrator.messages import UserError

Pair = tuple[str, str]  # of the source and the target
Entry = tuple[str, Pair, Pair]  # a message's id, its languages and its texts

UNFINISHED = {"new", "initial", "needs-translation", "needs-adaptation", "needs-l10n"}  # states in XLIFF


def xliff(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    return _rows(file, languages, _units(file), "an XLIFF file")


def po(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    charset = re.search(rb'"Content-Type:[^"]*charset=(?!CHARSET|ASCII)([\w-]+)', file.head(), re.I)
    if charset and file.spec.encoding == "utf-8":
        file = replace(file, spec=file.spec.model_copy(update={"encoding": charset[1].decode()}))
    return _rows(file, languages, _messages(file), "a PO file")


def _rows(file: InputFile, languages: Sequence[str], entries: Iterable[Entry], kind: str) -> Iterator[Record]:
    """Read the translated entries as two columns, headed by the languages that they declare."""
    known, seen = (*languages, *file.spec.among), dict[Pair, list[int | None]]()

    def places(declared: Pair) -> list[int | None]:
        columns = [code or "" for code in file.spec.columns or headers.labels(declared, known)]
        if len(columns) != 2:
            raise UserError(
                f"{file} is {kind}, so `columns:` takes two languages: the source's and the target's."
            )
        if (
            file.spec.columns
            and declared[1]
            and is_variant(declared[1], columns[0]) > is_variant(declared[1], columns[1])
        ):
            raise UserError(f"{file} translates into {declared[1]}, so that comes second in `columns:`.")
        labels = (file.label(language, filter(None, columns), languages) for language in languages)
        # Where both are in one language, the source is a key or a draft.
        return [int(label == columns[1]) if label else None for label in labels]

    for key, declared, texts in entries:
        if declared not in seen:
            seen[declared] = places(declared)
        if not texts[1]:
            file.dropped["untranslated"] += 1
        elif any(place is not None for place in seen[declared]):
            row = tuple("" if place is None else texts[place] for place in seen[declared])
            yield f"{key} {texts[0]}", row
    for n, language in enumerate(languages):
        if seen and all(found[n] is None for found in seen.values()):
            example = ", ".join(sorted([*languages, "LANGUAGE"][:2], key=lambda code: code != "en"))
            advice = f" In {kind}, give those of the source and the target, as in `columns: [{example}]`."
            raise file.lacks(language, {code for declared in seen for code in declared if code}, advice)


def _units(file: InputFile) -> Iterator[Entry]:
    """The segments of XLIFF 1.2 or 2. Suggestions, such as those in alt-trans, are not translations."""
    for unit in markup.elements(file, "trans-unit", "unit"):
        around = {
            k: str(v) for element in reversed([unit, *unit.iterancestors()]) for k, v in element.items()
        }
        if around.get("translate") == "no":
            file.dropped["not to be translated"] += 1
            continue
        for number, segment in enumerate(unit.findall("{*}segment") or [unit]):
            source, target = segment.find("{*}source"), segment.find("{*}target")
            own = {} if target is None else {k: str(v) for k, v in target.items()}
            declared = (
                around.get("source-language") or around.get("srcLang") or "",
                around.get("target-language") or around.get("trgLang") or own.get(markup.XML_LANG) or "",
            )
            # Trados and others mark each sentence of a paragraph, in a copy of the source and in the target.
            sources, targets = _marked(segment.find("{*}seg-source")), _marked(target)
            if not sources or not targets:
                sources, targets = {"": source}, {"": target}
            for mark, original in sources.items():
                texts = markup.text_of(file, original), markup.text_of(file, targets.get(mark))
                if texts[1] and (own.get("state") or segment.get("state")) in UNFINISHED:
                    file.dropped["marked as unfinished"] += 1
                else:
                    yield f"{around.get('original')} {unit.get('id')} {number} {mark}", declared, texts


def _marked(parent: Element | None) -> dict[str, Element | None]:
    marks = () if parent is None else parent.iter("{*}mrk")
    return {mark.get("mid", ""): mark for mark in marks if mark.get("mtype") == "seg"}


def _messages(file: InputFile) -> Iterator[Entry]:
    """The messages of a PO file. One with plural forms gives two: those for one thing and for five."""
    messages = _parse(file)
    header = next((message.string for message in messages if not message.id and not message.context), "")
    fields = {name.lower(): value.strip() for name, value in re.findall(r"([\w-]+):(.*)", header)}
    declared = fields.get("x-source-language") or "en", fields.get("language", "")
    rule = re.search(r"\bplural\s*=([^;]+)", fields.get("plural-forms", ""))
    for message in (message for message in messages if message.id):
        if message.fuzzy:
            file.dropped["marked as fuzzy"] += 1
            continue
        pairs = [(message.id, message.string)]
        if message.pluralizable:
            with file.decoding("a PO file, for its Plural-Forms"):
                form = _plural(rule[1] if rule and "EXPRESSION" not in rule[1] else "n != 1")
                pairs = [(message.id[0], message.string[form(1)]), (message.id[1], message.string[form(5)])]
        for number, (source, target) in enumerate(pairs):
            if max(len(source), len(target)) > MAX_LINE:
                raise file.too_long(message.lineno)
            yield f"{message.context} {number}", declared, (tidy(source), tidy(target))


@cache
def _plural(rule: str) -> Callable[[int], int]:
    return gettext.c2py(rule)


def _parse(file: InputFile) -> list[Any]:
    """Babel's messages for a PO file, without the obsolete ones."""
    from babel.messages.catalog import Catalog
    from babel.messages.pofile import PoFileParser

    messages: list[Any] = []

    class Collector(Catalog):
        """Takes messages as they come. A real catalogue merges repeats, and refuses many a real header."""

        num_plurals = 10

        def __setitem__(self, key: object, message: object) -> None:
            messages.append(message)

    def lines() -> Iterator[str]:
        for number, line in enumerate(map(str.strip, file.lines()), 1):
            if line and not line.startswith("#") and not line.endswith('"'):  # Babel would cut off a letter
                raise UserError(f"{file}, line {number}, does not end in a quotation mark, as PO requires.")
            if not line.startswith("#") or line.startswith(("#,", "#~ ")):  # other comments only cost memory
                yield line
            else:
                yield ""

    with file.decoding("a PO file"):
        PoFileParser(Collector(), ignore_obsolete=True, abort_invalid=True).parse(lines())
    return messages
