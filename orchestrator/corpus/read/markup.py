"""TMX, and the SGML and XML of WMT's and IWSLT's test sets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import unescape

from lxml import etree
from lxml.etree import _Element as Element

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read.input_file import MAX_LINE, InputFile, MissingSide, Record
from orchestrator.messages import UserError, suggest

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# In TMX and XLIFF these hold the formatting codes of the original document, not its text.
CODES = {"bpt", "ept", "it", "ph", "ut"}
SGML_TAG = re.compile(r"<(/?)(doc|seg)\b([^<>]*)>", re.IGNORECASE)
SGML_ID = re.compile(r"""\b(?:doc)?id\s*=\s*("[^"]*"|'[^']*'|[^\s/]+)""", re.IGNORECASE)
ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


def tmx(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    """Read a row from each translation unit. A language that a unit lacks is an empty side."""
    seen: set[str] = set()
    for unit in elements(file, "tu"):
        segments = _by_language(unit.iterfind("{*}tuv"))
        seen.update(segments)
        labels = [file.label(language, segments, languages) for language in languages]
        yield None, tuple(text_of(file, segments[label].find("{*}seg")) if label else "" for label in labels)
    _require(file, languages, seen)


def xml(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    """Read a test set: WMT's has a source and its references, and IWSLT's has one language.

    As in sacreBLEU, test suites are left out, and so are segments that nobody translated.
    """
    translators = _translators(file)
    if translators:
        _require(file, languages, set(translators))
    elif len(languages) > 1:
        raise MissingSide(languages[-1], f"{file} holds one language. Give a file for each.")
    labels = [file.label(language, translators, languages) or "" for language in languages]
    chosen = {label: _choose(file, translators[label]) for label in labels if label}
    for document in elements(file, "doc"):
        if "testsuite" in document.attrib:
            for original in document.iterchildren("src"):
                if _language(original) in chosen:
                    file.dropped["in a test suite"] += len(_segments(file, original))
            continue
        name = document.get("docid") or document.get("id")
        sides = [_side(file, document, *side) for side in chosen.items()] or [_segments(file, document)]
        for key in {key: None for side in sides for key in side}:
            if all(key in side for side in sides):
                yield f"{name} {key}", tuple(side[key] for side in sides)
            else:
                file.dropped["not in every language"] += 1


def _translators(file: InputFile) -> dict[str, Counter[str]]:
    """For each language of a WMT test set, the number of segments that each translator put into it."""
    found = defaultdict[str, Counter[str]](Counter)
    for document in elements(file, "doc"):
        for version in document.iterchildren("src", "ref"):
            counts = found[_language(version)]
            if version.tag == "ref" and "testsuite" not in document.attrib:
                counts[version.get("translator", "")] += sum(map(bool, _segments(file, version).values()))
    return found


def _choose(file: InputFile, counts: Counter[str]) -> str:
    """Choose one translator for the whole file: as given, or else who translated most, A before B."""
    given = file.spec.translator
    if given and counts and given not in counts:
        raise UserError(f"{file} has no `translator: {given}`. {suggest(given, counts)}")
    return given or min(counts, key=lambda name: (-counts[name], name), default="")


def _side(file: InputFile, document: Element, label: str, translator: str) -> dict[str, str]:
    """A document's segments in one language. Those that only another translator did are empty."""
    if (original := _by_language(document.iterchildren("src")).get(label)) is not None:
        return _segments(file, original)
    references = (version for version in document.iterchildren("ref") if _language(version) == label)
    texts = {version.get("translator", ""): _segments(file, version) for version in references}
    own = texts.get(translator, {})
    return {key: own.get(key, "") for segments in texts.values() for key, text in segments.items() if text}


def sgml(file: InputFile) -> Iterator[Record]:
    """Read WMT's older test sets. They have bare & and <, so no XML parser reads them."""
    document, key, text = "", None, ""
    for number, line in enumerate(file.lines(), 1):
        start = 0
        for tag in SGML_TAG.finditer(line):
            closes, name, attributes = tag.groups()
            label = found[1].strip("\"'") if (found := SGML_ID.search(attributes)) else ""
            if (key is not None) != (bool(closes) and name.lower() == "seg"):
                raise UserError(f"{file}, line {number}: <seg> and </seg> do not pair up.")
            if key is not None:
                text += line[start : tag.start()]
                yield key, (tidy(ENTITY.sub(lambda entity: unescape(entity[0]), text)),)
                key = None
            elif name.lower() == "doc":
                document = label
            elif attributes.endswith("/"):
                yield f"{document} {label}", ("",)
            else:
                key, text, start = f"{document} {label}", "", tag.end()
        if key is not None:
            text += line[start:].removesuffix("\r") + " "
            if len(text) > MAX_LINE:
                raise file.too_long(number)
    if key is not None:
        raise UserError(f"{file} ends inside a <seg>. Is the file complete?")


def elements(file: InputFile, *names: str) -> Iterator[Element]:
    """Yield each element of these names, and free it after use. No DTD or entity is loaded."""
    encoding = None if file.spec.encoding == "utf-8" else file.spec.encoding
    with file.open() as stream:
        try:
            for _, element in etree.iterparse(
                stream,
                tag=[f"{{*}}{name}" for name in names],
                encoding=encoding,
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            ):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except (etree.XMLSyntaxError, LookupError) as error:
            advice = ", or try `format: sgml`, which allows bare & and <" if "doc" in names else ""
            raise UserError(
                f"{file} is not well-formed XML: {tidy(str(getattr(error, 'msg', error)))}. "
                f"Mend it, or name its `encoding:`{advice}."
            ) from None


def _by_language(versions: Iterator[Element]) -> dict[str, Element]:
    """The first element in each language."""
    found: dict[str, Element] = {}
    for element in versions:
        found.setdefault(_language(element), element)
    return found


def _language(element: Element) -> str:
    return (element.get(XML_LANG) or element.get("lang") or "").strip()


def _segments(file: InputFile, parent: Element) -> dict[str, str]:
    segments = {}
    for place, segment in enumerate(parent.iter("{*}seg"), 1):
        key = segment.get("id", str(place))
        if key in segments:
            raise UserError(f"{file}, line {segment.sourceline}, uses the segment id {key} a second time.")
        segments[key] = text_of(file, segment)
    return segments


def text_of(file: InputFile, segment: Element | None) -> str:
    if segment is None:
        return ""
    text = "".join(_pieces(file, segment))
    if len(text) > MAX_LINE:
        raise file.too_long(segment.sourceline)
    return tidy(text)


def _pieces(file: InputFile, element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if not isinstance(child.tag, str):
            raise UserError(f"{file}, line {element.sourceline}, uses the entity {child.text} Write it out.")
        name = etree.QName(child).localname
        if name in ("x", "ph") and (child.get("ctype") == "lb" or child.get("subType") == "xlf:lb"):
            yield " "  # a line break in XLIFF
        elif name not in CODES and child.get("mtype") != "x-sdl-deleted":  # Trados's tracked deletions
            yield from _pieces(file, child)
        yield child.tail or ""


def _require(file: InputFile, languages: Sequence[str], seen: set[str]) -> None:
    for language in languages:
        if not file.label(language, seen, languages):
            raise file.lacks(language, seen)
