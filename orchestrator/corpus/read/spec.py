"""What to read: the plain description of a corpus that `orch corpus read` takes as JSON."""

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationError, model_validator

from orchestrator.messages import UserError

Format = Literal[
    "lines",
    "tsv",
    "bars",
    "jsonl",
    "tmx",
    "sgml",
    "xml",
    "tags",
    "keyed",
    "csv",
    "xlsx",
    "ods",
    "parquet",
    "json",
    "xliff",
    "po",
]
SUFFIXES: dict[str, Format] = {
    "tsv": "tsv",
    "tab": "tsv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "tmx": "tmx",
    "sgm": "sgml",
    "sgml": "sgml",
    "xml": "xml",
}
# These only stand in for a missing `format:`, so they are no part of the identity of a step that gives one.
DEFAULTS: dict[str, Format] = {
    "csv": "csv",
    "xlsx": "xlsx",
    "ods": "ods",
    "parquet": "parquet",
    "xlf": "xliff",
    "xliff": "xliff",
}


def format_by_name(path: str, suffixes: dict[str, Format] = SUFFIXES) -> Format | None:
    name = re.sub(r"\.(gz|bz2|xz|zst)$", "", re.split("[/:]", path)[-1].lower())
    return suffixes.get(name.rpartition(".")[2], "tags" if name.startswith("train.tags.") else None)


class FileOptions(BaseModel):
    """How to read a file. A recipe's `data:` takes the same options."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    path: str | None = None
    """A file or a glob. With `url`, it is the file's place in the data directory."""
    member: list[str] = []
    """A name or glob inside the archive. A list leads into an archive in an archive."""
    format: Format | None = None
    encoding: str = "utf-8"
    columns: list[str | None] = []
    """The language of each column, or null to pass one over."""
    quoted: bool | None = None
    """Whether a TSV has cells in quotes, as a spreadsheet writes them. By default the file tells."""
    separator: Literal[",", ";", "\t", "|"] | None = None
    """What stands between the cells of a CSV file. By default the file tells."""
    sheet: str | None = None
    """The name of the sheet to read, if a workbook has several."""
    translator: str | None = None
    """Whose references to read from WMT's XML. By default, those of the one who translated most."""
    field: str | None = None
    """In JSON and Parquet, the field with the text, dotted if nested."""
    key: str | None = None
    """In JSON and Parquet, the field that aligns the files of several languages."""
    where: dict[str, str] = {}
    """In JSON and Parquet, keep the records with these values."""


class File(FileOptions):
    path: str
    among: list[str] = []  # languages so alike that one could take another's label, as pt and pt-BR
    sha256: str | None = None  # the content that was planned for, which `orch step` checks
    side: str | None = None  # if `path` is a folder from `orch corpus fetch`: which of its languages
    further_columns: bool = False  # whether any columns after `columns` are passed over

    @model_validator(mode="before")
    @classmethod
    def with_default_format(cls, values: Any) -> Any:
        """Write out a format from DEFAULTS, so that a step's identity has it."""
        if isinstance(values, dict) and not values.get("format") and not values.get("member"):
            told = format_by_name(str(values.get("path")), DEFAULTS)
            return values | {"format": told} if told in DEFAULTS.values() else values
        return values


class Part(BaseModel):
    """Aligned sentences from one place. Exactly one of the first four fields is set."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    file: File | None = None  # all languages in one file
    files: dict[str, File] = {}  # one file for each language
    join: list[Part] = []  # the rows of the first whose `on` side occurs in the others, with their sides
    phrases: int | None = None  # this many generated lines
    order: dict[str, File] = {}  # files that `files` must align with, and whose order the rows take
    on: str | None = None
    seed: int = 1
    every: PositiveInt = 1  # take each n-th row,
    offset: NonNegativeInt = 0  # after passing over this many
    undecodable: Literal["stop", "drop"] = "stop"

    @property
    def own_files(self) -> list[File]:
        return [self.file] if self.file else [*self.files.values(), *self.order.values()]


def files_of(part: Part) -> list[File]:
    return part.own_files + [file for each in part.join for file in files_of(each)]


def parse_part(text: str) -> Part:
    try:
        part = Part.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--part {text}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    if sum(map(bool, (part.file, part.files, part.join, part.phrases))) != 1:
        raise UserError(f"--part {text} must have exactly one of file, files, join and phrases.")
    return part
