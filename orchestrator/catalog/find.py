"""Listing the public corpora of a language pair."""

from collections.abc import Iterable

import click

from orchestrator.catalog.entry import Entry
from orchestrator.catalog.index import Index
from orchestrator.languages import Language
from orchestrator.messages import UserError

HEADINGS = {"train": "Training corpora", "dev": "Dev sets", "test": "Test sets"}


@click.argument("languages", nargs=-1, required=True, metavar="LANG [LANG]")
@click.option(
    "--all", "everything", is_flag=True, help="Also list older versions, and what orch cannot read."
)
def find(languages: tuple[str, ...], everything: bool) -> None:
    """List the public corpora for a pair of languages, or the monolingual ones for one."""
    if len(languages) > 2:
        raise UserError("give one language or two, as in `orch corpus find en yo`.")
    names = " and ".join(Language.checked(code).name for code in languages)
    if not (found := sorted(Index().find(languages), key=lambda e: (e.corpus.lower(), e.labels, e.age))):
        click.echo(f"mtdata lists no corpus for {names}.", err=True)
        return
    current = {entry.id for entry in newest(found)}
    shown = [entry for entry in found if everything or entry.id in current]
    for use, heading in HEADINGS.items():
        lines = [
            f"  {entry.id}" + (f"   (not read: {entry.obstacle})" if entry.obstacle else "")
            for entry in shown
            if entry.use == use
        ]
        if lines:
            click.echo("\n".join([heading, *lines, ""]))
    click.echo("Under `data:`, write {mtdata: ID}, or a list of those.", err=True)
    if hidden := len(found) - len(shown):
        click.echo(f"--all lists {hidden} more, which are older versions or cannot be read.", err=True)


def newest(entries: Iterable[Entry]) -> list[Entry]:
    """The last readable version of each corpus. All dev and test sets stay, since each year's is another."""
    versions: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        if not entry.obstacle:
            key = (entry.corpus, *sorted(entry.labels)) if entry.use == "train" else (entry.id,)
            versions.setdefault(key, []).append(entry)
    return [max(each, key=lambda entry: entry.age) for each in versions.values()]
