"""What users write under `data:`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
)

from orchestrator.catalog.entry import labels_in
from orchestrator.corpus.read.spec import FileOptions
from orchestrator.recipe.checked import Checked
from orchestrator.recipe.document import Key
from orchestrator.recipe.settings import Filter

# Options that hold for everything inside the source that gives them,
ORIGINS = ("path", "url", "mtdata")
PLACE = (*ORIGINS, "checksum", "manual")
READING = tuple(name for name in FileOptions.model_fields if name not in PLACE)
ROWS = ("every", "offset", "undecodable")
# those that only a whole corpus takes,
WHOLE = ("split", "lines", "leave", "exclude", "filter", "check_language", "evaluation_only", "references")
# and those that mean nothing without another.
PARTNERS = {"on": "join", "seed": "phrases", "lines": "split", "leave": "split"}


class Source(Checked, FileOptions):
    """A file, a file for each language, or a list of those. Options on how to read hold for all inside."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Source] = Field(init=False)

    url: str | None = None
    mtdata: str | None = None
    """The id of a public corpus, as `orch corpus find` lists it."""
    checksum: str | None = Field(None, pattern=r"^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$")
    manual: str | None = None
    """The page where `path` is to be fetched by hand."""
    undecodable: Literal["stop", "drop"] = "stop"
    every: PositiveInt = 1
    offset: NonNegativeInt = 0

    parts: list[Source] = []
    """Sources to concatenate. A bare list means the same."""
    join: list[Source] = []
    """Keep the rows of the first source whose `on` side is in the others, and add their sides."""
    on: str | None = None
    phrases: PositiveInt | None = Field(None, le=1_000_000)
    """Generate this many lines."""
    seed: NonNegativeInt = 1
    split: str | None = None
    """Take this dev or test set out of a training input: `lines` lines, or all but `leave`."""
    lines: PositiveInt | None = None
    leave: PositiveInt | None = None

    references: dict[str, list[Source]] = {}
    """For a dev or test set: each language's further references, beside the one that it has."""
    exclude: list[str] = []
    """Drop the pairs that share a line with these inputs."""
    filter: Filter = Filter()
    check_language: bool = True
    evaluation_only: bool = False
    """For a test set added after training: report its overlap with the training data, and remove nothing."""

    @classmethod
    def accepts_extra_key(cls, key: str, value: Any) -> bool:
        """Take a key for a language or role, unless it and its value look like a mistyped option.

        The planner, which knows the roles, checks the keys that pass.
        """
        for option in get_close_matches(key, cls.model_fields, n=1, cutoff=0.8) if len(key) > 3 else ():
            with suppress(ValidationError):
                cls.model_validate({option: value})
                return False
        return len(key) <= 3 or not isinstance(value, int | float)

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

    @field_validator("mtdata")
    @classmethod
    def is_id(cls, text: str | None) -> str | None:
        if text is not None and not labels_in(text):
            raise ValueError(
                "an id is like OPUS-gourmet-v2-eng-yor. `orch corpus find LANG LANG` lists them."
            )
        return text

    @property
    def sides(self) -> dict[str, Source]:
        return self.__pydantic_extra__

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that were written here."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}

    def named(self) -> set[str]:
        """The languages and roles that this source says it has."""
        own = {*self.sides, *filter(None, self.columns)}
        own |= set() if self.sides else set(labels_in(self.mtdata or ""))
        if self.parts:
            return own | set.intersection(*(part.named() for part in self.parts))
        return own.union(*(part.named() for part in self.join))

    def unused_options(self) -> Iterator[tuple[Key, str]]:
        """Find the options that would have no effect where they stand, each with the reason."""
        lists = {"parts": self.parts, "join": self.join}
        inner: dict[Key, Source] = {(name, n): s for name, each in lists.items() for n, s in enumerate(each)}
        inner |= {(name,): side for name, side in self.sides.items()}
        for name, partner in PARTNERS.items():
            if self.given(name) and not self.given(partner):
                yield (name,), f"this goes with `{partner}` only."
        for name in self.given("path", "url", "manual") if self.mtdata else ():
            yield (name,), "`mtdata` says where the files are, so leave out one of the two."
        if inner and all(part.given(*ORIGINS) for part in inner.values()):
            for name in self.given(*PLACE):
                yield (name,), "each file inside has its own path or url, so put this beside one of those."
        inner |= {("references", x, n): s for x, each in self.references.items() for n, s in enumerate(each)}
        for key, part in inner.items():
            for name in part.given(*WHOLE, *(("every", "offset") if key[0] not in lists else ())):
                yield (*key, name), "this holds for a whole corpus: put it beside the languages or `parts`."
            yield from (((*key, *deeper), why) for deeper, why in part.unused_options())
