"""Choosing the public corpora that `orch port` suggests for an input."""

from collections.abc import Sequence

from orchestrator.catalog.entry import Entry, Use
from orchestrator.catalog.find import newest
from orchestrator.catalog.index import Index

# The index has neither sizes nor quality. Translations of general text come first, and mined ones after.
PARALLEL = (
    "europarl news_commentary ted2020 globalvoices gourmet wikimedia tatoeba bible_uedin nllb ccaligned"
)
MONOLINGUAL = ["Leipzig-news", "Leipzig-newscrawl", "Statmt-news_crawl", "Leipzig-wikipedia"]
PREFERRED = [*(f"OPUS-{name}" for name in PARALLEL.split()), *MONOLINGUAL]
HELD_OUT = {"dev": ["Flores-flores200_dev"], "test": ["Flores-flores200_devtest", "Microsoft-ntrex"]}


def suggestion(index: Index, use: Use, languages: Sequence[str]) -> list[dict[str, str]]:
    """The parts of an input in these languages, each with the id that holds each language."""
    if use != "train":
        return held_out(index, HELD_OUT[use], languages)
    found = {name: entry for name, entry in by_corpus(index, languages).items() if entry.use == "train"}
    names = [name for name in PREFERRED if name in found] or sorted(found)
    return [dict.fromkeys(languages, found[name].id) for name in names[: 3 if len(languages) > 1 else 1]]


def held_out(index: Index, names: list[str], languages: Sequence[str]) -> list[dict[str, str]]:
    """The first multi-parallel set with all the languages. An id names two, so it may take several."""
    *others, last = languages
    pairs = {code: by_corpus(index, [code, last]) for code in others}
    for name in names if others else ():
        if all(name in found for found in pairs.values()):
            ids = {code: found[name].id for code, found in pairs.items()}
            return [ids | {last: ids[others[0]]}]
    return []


def by_corpus(index: Index, languages: Sequence[str]) -> dict[str, Entry]:
    """The newest entry of each corpus, in the closest variant of each language."""
    return {entry.corpus: entry for entry in reversed(newest(index.find(languages)))}
