"""One corpus of the index: what its id says, and how its files are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.corpus.read.spec import Format

ID = re.compile(r"([^\s/-]+-[^\s/-]+)-([^\s/-]+)((?:-[a-z]{2,3}(?:_[A-Za-z0-9]+)*){1,2})")
FORMATS: dict[str, Format] = {"txt": "lines", "tsv": "tsv", "tmx": "tmx", "sgm": "sgml", "wmt21xml": "xml"}
# The index does not say what a corpus is for, so its name must. OPUS's wmt_news is WMT's test sets.
DEV = re.compile(r"[-_](news)?(dev|tune|valid)(_|$)")
TEST = re.compile(
    r"[-_]((news|dev|flores|general)?testb?\d*|ntrex|tico_19|wmt24pp|wmt_news|cef_data_marketplace)(_|$)"
)
Use = Literal["train", "dev", "test"]


def labels_in(corpus_id: str) -> list[str]:
    """The languages that an id ends with, as the index spells them. There are none if it is no id."""
    return parts[3].split("-")[1:] if (parts := ID.fullmatch(corpus_id)) else []


@dataclass(frozen=True)
class Entry:
    id: str
    urls: Sequence[str]
    kind: str  # mtdata's name for the format
    members: Sequence[str] = ()  # in the archive
    places: Sequence[int] = ()  # the column of each language
    cite: Sequence[str] = ()
    has_placeholders: bool = False

    @property
    def corpus(self) -> str:
        """The id without the version and the languages."""
        return "-".join(self.id.split("-")[:2])

    @property
    def labels(self) -> list[str]:
        return self.id.split("-")[3:]

    @property
    def age(self) -> tuple[bool, list[int], str]:
        """Sorts versions from old to new, and a year's samples by size: v9, v10, 2020_300k, 2020_1m."""
        version = self.id.split("-")[2].removeprefix("v")
        numbers = re.findall(r"(\d+)([km]\b)?", version)
        return (
            version[:1].isdigit(),
            [int(n) * {"": 1, "k": 10**3, "m": 10**6}[u] for n, u in numbers],
            version,
        )

    @property
    def use(self) -> Use:
        return "dev" if DEV.search(self.corpus) else "test" if TEST.search(self.corpus) else "train"

    @property
    def format(self) -> Format | None:
        return FORMATS.get(self.kind.partition(".")[0])

    @property
    def files(self) -> list[tuple[int, list[str]]]:
        """Each file, as the number of its URL and its path in the archive there."""
        return [(0, [member]) for member in self.members] or [(n, []) for n in range(len(self.urls))]

    @property
    def obstacle(self) -> str | None:
        """Why the corpus cannot be taken by its id, if it cannot."""
        if self.kind == "hfds":
            return "it is a Hugging Face data set, not a file"
        if self.has_placeholders:
            return "it has placeholders for missing translations"
        if len(set(self.members)) < len(self.members):
            return "the index names the same file for both languages"
        if self.format is None:
            return f"its format is {self.kind}"
        if self.format in ("tmx", "xml") and len(self.files) > 1:
            return "it is spread over several files"
        if self.format in ("lines", "sgml") and len(self.files) != len(self.labels):
            return "the index does not name one file for each language"
        return None

    def sides(self, downloads: Sequence[str]) -> dict[str, dict[str, Any]]:
        """How to read each language, in the options of a `File`, given the path of each URL's file."""
        sides: dict[str, dict[str, Any]] = {}
        apart = len(self.files) > 1
        for number, label in enumerate(self.labels):
            url, member = self.files[number if apart else 0]
            sides[label] = {"path": downloads[url], "member": member, "format": self.format}
            if self.format == "tsv":
                held = dict(zip(self.places or (0, 1), [label] if apart else self.labels, strict=False))
                columns = [held.get(place) for place in range(max(held) + 1)]
                sides[label] |= {"columns": columns, "further_columns": True, "quoted": False}
        return sides
