"""Telling a file's format, and reading the formats that have a sentence on each line."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import markup, quoting, records, tables
from orchestrator.corpus.read.input_file import InputFile, MissingSide, Record
from orchestrator.corpus.read.spec import Format, format_by_name
from orchestrator.messages import UserError

ALT_ID = re.compile(r"\s*SNT\.\d+\.\d")
BARE_ID = re.compile(r"([\w.\u2212-]*\d)?")  # or a blank line
METADATA = re.compile(r"</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)\b[^>]*>")
# How other formats begin. Their names would not tell them: .pot, .srt and .ts are language codes too.
NOT_LINES = {
    "a gettext PO file": r'^msgid(_plural)? ".*\n(".*\n)*msgstr',
    "a subtitle file (SRT or WebVTT)": r"^[\d:]+[.,]\d{3} --> [\d:]+[.,]\d{3}",
    "a subtitle file (SubStation)": r"\A\[Script Info\]",
    "a CoNLL-U file": r"^1(\t[^\t\n]+){5}\t\d+(\t[^\t\n]+){3}\n2\t",
    "an XLIFF file": r"\A\s*(<[?!][^<>]*>\s*)*<xliff\b",
    "a web page": r"(?i)\A\s*<(!doctype html|html)\b",
    "XML or SGML": r"(?i)\A\s*<(\?xml|!doctype|tmx|(src|ref|tst)set|mteval|dataset|doc|seg|url)[\s>]",
    "JSON": r'\A\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\A\s*\[\s*".*",\s*"',
    "an RTF or PDF document": r"\A(\{\\rtf|%PDF-)",
    "a zip archive or an office document": r"\APK\x03\x04",
    "a Git LFS pointer": r"\Aversion https://git-lfs",
}


def format_of(file: InputFile, sides: int) -> Format:
    """The format as given, or else as the name and the first lines tell it."""
    if file.spec.format:
        return file.spec.format
    if told := format_by_name(file.name):
        return told
    if other := re.search(r"\.(csv|xlsx?|ods|parquet|arrow|docx)(\.(gz|bz2|xz|zst))?$", file.name.lower()):
        raise UserError(f"{file}: .{other[1]} files are not read. Save it as tab-separated text, named .tsv.")
    if file.spec.field:
        return "jsonl"
    head = next(file.blocks())
    if other_format := next((name for name, sign in NOT_LINES.items() if re.search(sign, head, re.M)), None):
        raise UserError(
            f"{file} seems to be {other_format}, not one sentence on each line. Convert it, or give its "
            f"`format:` if it is one of {', '.join([*MONOLINGUAL, *MULTILINGUAL])}."
        )
    start = [line for line in islice(file.lines(), 50) if tidy(line)]
    if any(ALT_ID.match(line) for line in start) and not file.spec.columns:
        return "keyed"
    tabs, bars = (sum(mark in line.strip() for line in start) for mark in ("\t", "|||"))
    if file.spec.columns or (sides > 1 and tabs + bars):
        return "bars" if bars > tabs else "tsv"
    if len(start) >= 5 and max(tabs, bars) > 0.9 * len(start):
        raise UserError(
            f"{file} seems to have columns. Name their languages with `columns:`, or set `format: keyed` "
            "if the first is an id, or `format: lines` if each line is one sentence."
        )
    if quoting.is_quoted_column(head.split("\n")[:-1]):
        raise UserError(
            f"{file} seems to be a spreadsheet's column, with cells in quotes. "
            "Name its language with `columns:`, or set `format: lines` to keep the quotes."
        )
    return "lines"


def plain(file: InputFile) -> Iterator[Record]:
    return zip(repeat(None), zip(map(tidy, file.lines())))


def tags(file: InputFile) -> Iterator[Record]:
    """Read IWSLT's training files, where lines of metadata stand among the text."""
    return ((key, row) for key, row in plain(file) if not METADATA.match(row[0]))


def keyed(file: InputFile) -> Iterator[Record]:
    """Read lines of an id, a tab and a sentence. ALT's ids have stray spaces, and minus signs as hyphens."""
    for number, line in enumerate(file.lines(), 1):
        key, tab, text = line.partition("\t")
        if not tab and not BARE_ID.fullmatch(tidy(line)):
            text = file.unreadable(number, "has no tab after its id. Mend the line")
        if tidy(line):
            yield "".join(tidy(key).split()).replace("\u2212", "-"), (tidy(text),)


MONOLINGUAL: dict[Format, Callable[[InputFile], Iterator[Record]]] = {
    "lines": plain,
    "tags": tags,
    "keyed": keyed,
    "sgml": markup.sgml,
}
MULTILINGUAL: dict[Format, Callable[[InputFile, Sequence[str]], Iterator[Record]]] = {
    "tsv": tables.tsv,
    "bars": tables.bars,
    "jsonl": records.jsonl,
    "tmx": markup.tmx,
    "xml": markup.xml,
}
OPTIONS = {"field": "jsonl", "key": "jsonl", "where": "jsonl", "quoted": "tsv", "translator": "xml"}


def read(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    """A file's sentences in these languages."""
    name = format_of(file, len(languages))
    for option, meant in OPTIONS.items():
        if name != meant and getattr(file.spec, option):
            raise UserError(f"{file} is read as {name}, but `{option}` is for `format: {meant}`.")
    if name in MULTILINGUAL:
        return MULTILINGUAL[name](file, languages)
    if len(languages) > 1:
        raise MissingSide(
            languages[-1],
            f"{file} holds one language, but {' and '.join(languages)} are needed. "
            "Give a file for each, or one with `columns:` split by tabs or |||.",
        )
    return MONOLINGUAL[name](file)
