"""What to read: the plain description of a corpus that `orch corpus read` takes as JSON."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from orchestrator.messages import UserError

Format = Literal["lines", "tsv", "bars", "jsonl", "tmx", "sgml", "xml", "tags", "keyed"]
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


def format_by_name(path: str) -> Format | None:
    name = re.sub(r"\.(gz|bz2|xz|zst)$", "", re.split("[/:]", path)[-1].lower())
    return SUFFIXES.get(name.rpartition(".")[2], "tags" if name.startswith("train.tags.") else None)


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class File(Spec):
    path: str
    member: list[str] = []  # a name or glob inside the archive; several for an archive in an archive
    format: Format | None = None  # None: told from the name of the member, or else of the file
    encoding: str = "utf-8"
    columns: list[str | None] = []  # the language of each column; None for a column to pass over
    quoted: bool | None = None  # TSV: whether cells may be in quotes; None: told from the file
    translator: str | None = None  # WMT's XML: whose references to read
    among: list[str] = []  # languages so alike that one could take another's label, as pt and pt-BR
    field: str | None = None  # JSON Lines: the field with the text, dotted if nested
    key: str | None = None  # JSON Lines: the field that aligns the files of a part
    where: dict[str, str] = {}  # JSON Lines: keep the records with these values
    sha256: str | None = None  # the content that was planned for


class Part(Spec):
    """Aligned sentences from one place. Exactly one of the first four fields is set."""

    file: File | None = None  # all languages in one file
    files: dict[str, File] = {}  # one file for each language
    join: list["Part"] = []  # the rows of the first whose `on` side occurs in the others, with their sides
    phrases: int | None = None  # this many generated lines
    on: str | None = None
    seed: int = 1
    every: int = 1  # take each n-th row,
    offset: int = 0  # after passing over this many
    undecodable: Literal["stop", "drop"] = "stop"

    @property
    def own_files(self) -> list[File]:
        return [self.file] if self.file else list(self.files.values())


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
    if part.every < 1 or part.offset < 0:
        raise UserError(f"--part {text}: `every` must be at least 1, and `offset` at least 0.")
    return part
