"""What users write under `data:`."""

import re
from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt, field_validator

from orchestrator.corpus.read.spec import Format
from orchestrator.recipe.checked import Checked
from orchestrator.recipe.document import Key
from orchestrator.recipe.settings import Filter

# A language code, or a role such as x or pivot. The planner checks it against the experiment's languages.
SIDE = re.compile(
    r"[A-Za-z]{1,3}(_[A-Za-z]{4})?(_([A-Za-z]{2}|\d{3}))?(-\w{2,8})*|pivot|source|target|helper"
)

# Options that hold for everything inside the source that gives them,
PLACE = ("path", "url", "checksum", "manual")
READING = ("member", "format", "encoding", "columns", "quoted", "field", "key", "where", "translator")
ROWS = ("every", "offset", "undecodable")
# those that only a whole corpus takes,
WHOLE = ("split", "lines", "leave", "exclude", "filter", "check_language", "evaluation_only")
# and those that mean nothing without another.
PARTNERS = {"on": "join", "seed": "phrases", "lines": "split", "leave": "split"}


class Source(Checked):
    """A file, a file for each language, or a list of those. Options on how to read hold for all inside."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, "Source"] = Field(init=False)

    path: str | None = None
    """A file or a glob. With `url`, it is the file's place in the data directory."""
    url: str | None = None
    checksum: str | None = Field(None, pattern=r"^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$")
    manual: str | None = None
    """The page where `path` is to be fetched by hand."""
    member: list[str] = []
    """A name or glob inside the archive. A list leads into an archive in an archive."""
    format: Format | None = None
    encoding: str = "utf-8"
    columns: list[str | None] = []
    quoted: bool | None = None
    """Whether a TSV has cells in quotes, as a spreadsheet writes them. By default the file tells."""
    translator: str | None = None
    """Whose references to read from WMT's XML. By default, those of the one who translated most."""
    field: str | None = None
    key: str | None = None
    where: dict[str, str] = {}
    undecodable: Literal["stop", "drop"] = "stop"
    every: PositiveInt = 1
    offset: NonNegativeInt = 0

    parts: list["Source"] = []
    """Sources to concatenate. A bare list means the same."""
    join: list["Source"] = []
    """Keep the rows of the first source whose `on` side is in the others, and add their sides."""
    on: str | None = None
    phrases: PositiveInt | None = Field(None, le=1_000_000)
    """Generate this many lines."""
    seed: NonNegativeInt = 1
    split: str | None = None
    """Take this dev or test set out of a training input: `lines` lines, or all but `leave`."""
    lines: PositiveInt | None = None
    leave: PositiveInt | None = None

    exclude: list[str] = []
    """Drop the pairs that share a line with these inputs."""
    filter: Filter = Filter()
    check_language: bool = True
    evaluation_only: bool = False
    """For a test set added after training: report its overlap with the training data, and remove nothing."""

    @classmethod
    def knows(cls, key: str) -> bool:
        return bool(SIDE.fullmatch(key))

    @classmethod
    def written_out(cls, value: Any) -> Any:
        if isinstance(value, list):
            return {"parts": value}
        if isinstance(value, str):
            return {"url" if re.match("https?://", value) else "path": value}
        return value

    @field_validator("member", mode="before")
    @classmethod
    def one_or_more(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("url")
    @classmethod
    def is_address(cls, url: str | None) -> str | None:
        if url is not None and urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("an address begins with http:// or https://.")
        return url

    @property
    def sides(self) -> dict[str, "Source"]:
        return self.__pydantic_extra__

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that were written here."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}

    def named(self) -> set[str]:
        """The languages and roles that this source says it has."""
        own = {*self.sides, *filter(None, self.columns)}
        if self.parts:
            return own | set.intersection(*(part.named() for part in self.parts))
        return own.union(*(part.named() for part in self.join))

    def idle(self) -> Iterator[tuple[Key, str]]:
        """The options that would have no effect where they stand, and why."""
        lists = {"parts": self.parts, "join": self.join}
        inner: dict[Key, Source] = {(name, n): s for name, each in lists.items() for n, s in enumerate(each)}
        inner |= {(name,): side for name, side in self.sides.items()}
        for name, partner in PARTNERS.items():
            if self.given(name) and not self.given(partner):
                yield (name,), f"this goes with `{partner}` only."
        if inner and all(part.given("path", "url") for part in inner.values()):
            for name in self.given(*PLACE):
                yield (name,), "each file inside has its own path or url, so put this beside one of those."
        for key, part in inner.items():
            for name in part.given(*WHOLE, *(("every", "offset") if key[0] in self.sides else ())):
                yield (*key, name), "this holds for a whole corpus: put it beside the languages or `parts`."
            yield from (((*key, *deeper), why) for deeper, why in part.idle())
