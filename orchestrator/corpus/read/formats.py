"""Telling a file's format, and reading the formats that have a sentence on each line."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import bilingual, delimited, markup, quoting, records, workbooks
from orchestrator.corpus.read.input_file import InputFile, MissingSide, Record
from orchestrator.corpus.read.spec import DEFAULTS, SUFFIXES, Format, format_by_name
from orchestrator.messages import UserError

ALT_ID = re.compile(r"\s*SNT\.\d+\.\d")
BARE_ID = re.compile(r"([\w.\u2212-]*\d)?")  # or a blank line
METADATA = re.compile(r"</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)\b[^>]*>")
# How other formats begin. Their names would not tell them: .pot, .srt and .ts are language codes too.
PO = re.compile(r'^msgid(_plural)? ".*\n(".*\n)*msgstr', re.M)
XLIFF = re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!][^<>]*>\s*)*<(\w+:)?xliff\b")
NOT_LINES = {
    "a subtitle file (SRT or WebVTT)": r"^[\d:]+[.,]\d{3} --> [\d:]+[.,]\d{3}",
    "a subtitle file (SubStation)": r"\A\[Script Info\]",
    "a CoNLL-U file": r"^1(\t[^\t\n]+){5}\t\d+(\t[^\t\n]+){3}\n2\t",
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
    told, start_bytes = format_by_name(file.name, SUFFIXES | DEFAULTS), file.head()
    if told in (None, "xml") and XLIFF.match(start_bytes):
        return "xliff"
    if start_bytes.startswith(b"PAR1\x15"):
        return "parquet"
    if other := re.search(r"\.(xls|arrow|docx)(\.(gz|bz2|xz|zst))?$", file.name.lower()):
        raise UserError(f"{file}: .{other[1]} files are not read. Save it as .xlsx, .csv or .parquet.")
    if told == "jsonl" or (file.spec.field and not told):
        return "json" if records.ARRAY.match(next(file.blocks())) else "jsonl"
    if told:
        return told
    head = next(file.blocks())
    if PO.search(head):
        return "po"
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
    "tsv": delimited.tsv,
    "csv": delimited.csv,
    "bars": delimited.bars,
    "xlsx": workbooks.sheet,
    "ods": workbooks.sheet,
    "jsonl": records.jsonl,
    "json": records.array,
    "parquet": records.parquet,
    "xliff": bilingual.xliff,
    "po": bilingual.po,
    "tmx": markup.tmx,
    "xml": markup.xml,
}
OPTIONS = dict.fromkeys(["field", "key", "where"], "jsonl json parquet") | {
    "quoted": "tsv csv",
    "separator": "csv",
    "sheet": "xlsx ods",
    "translator": "xml",
}


def read(file: InputFile, languages: Sequence[str]) -> Iterator[Record]:
    """A file's sentences in these languages."""
    name = format_of(file, len(languages))
    for option, meant in OPTIONS.items():
        if name not in meant.split() and getattr(file.spec, option):
            choices = " or ".join(f"`format: {each}`" for each in meant.split())
            raise UserError(f"{file} is read as {name}, but `{option}` is for {choices}.")
    if name in MULTILINGUAL:
        return MULTILINGUAL[name](file, languages)
    if len(languages) > 1:
        raise MissingSide(
            languages[-1],
            f"{file} holds one language, but {' and '.join(languages)} are needed. "
            "Give a file for each, or one with `columns:` split by tabs or |||.",
        )
    return MONOLINGUAL[name](file)
