"""Downloading a public corpus by its id, with a note of how to read it and what to cite."""

from pathlib import Path

import click

from orchestrator.catalog.index import Index
from orchestrator.corpus import options
from orchestrator.corpus.read.download import download
from orchestrator.corpus.read.fetched import CONTENTS
from orchestrator.files import write_json
from orchestrator.messages import UserError
from orchestrator.plan.places import place_of
from orchestrator.values import EXISTING_FOLDER, FOLDER


@click.argument("corpus_id", metavar="ID")
@options.output_folder
@options.required("--data-dir", type=FOLDER, help="Where the files are kept.")
@click.option("--checksum", metavar="ALGO:HEX", help="What the corpus's file must hash to.")
@options.repeated("--mirror", "mirrors", nargs=2, metavar="HOST URL", help="Fetch a host's files from here.")
@click.option("--toolkit", type=EXISTING_FOLDER, help="The copy of the mtdata toolkit in a work directory.")
def fetch(
    corpus_id: str,
    output: Path,
    data_dir: Path,
    checksum: str | None,
    mirrors: tuple[tuple[str, str], ...],
    toolkit: Path | None,
) -> None:
    """Download the files of a corpus that `find` lists, and link to them."""
    index = Index(toolkit)
    entry = index[corpus_id]
    if entry.obstacle:
        raise UserError(
            f"{corpus_id} is not read by its id, since {entry.obstacle}. It is at {entry.urls[0]}"
        )
    if checksum and len(entry.urls) > 1:
        raise UserError(f"{corpus_id} has {len(entry.urls)} files, so one checksum cannot hold for it.")
    links, urls = [], []
    for number, url in enumerate(entry.urls, 1):
        place = place_of(data_dir, url)
        host, _, rest = url.partition("://")[2].partition("/")
        urls.append(f"{base.rstrip('/')}/{rest}" if (base := dict(mirrors).get(host)) else url)
        links.append(f"{number}.{place.name}")
        download(urls[-1], place, output / links[-1], checksum)
    contents = {"id": corpus_id, "urls": urls, "cite": index.citations(entry), "sides": entry.sides(links)}
    write_json(output / CONTENTS, contents)
