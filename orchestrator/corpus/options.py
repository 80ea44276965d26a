"""The options that several `orch corpus` commands take."""

from functools import partial

import click

from orchestrator.values import EXISTING, FACTOR, FILE, FOLDER, POSITIVE

required = partial(click.option, required=True)
repeated = partial(click.option, multiple=True)
# An option that is repeated with a name and a path, and arrives as a dictionary.
named_paths = partial(repeated, type=(str, EXISTING), callback=lambda context, option, pairs: dict(pairs))

output_folder = required("--output", type=FOLDER, metavar="DIR", help="The folder to write to.")
output_file = required("--output", type=FILE, help="The file to write.")
files = click.argument("paths", type=FILE, nargs=-1, required=True, metavar="FILES...")
name = required("--name", metavar="CORPUS", help="The corpus's name under `data:`, for messages.")
language = required("--lang", "language", help="The text's language code.")
languages = repeated("--side", "languages", required=True, metavar="LANG", help="A language.")
among = repeated("--among", metavar="LANG", help="A language of the experiment.")
side_files = named_paths("--side", "paths", required=True, metavar="LANG FILE", help="A language's lines.")
seed = click.option("--seed", type=click.IntRange(min=0), default=1, help="Decides the random choice.")
temperature = click.option(
    "--temperature", type=FACTOR, default=1.0, help="1 keeps the corpora's proportions; inf makes them equal."
)
cap = click.option("--cap", type=POSITIVE, help="Take no more lines than this from any corpus.")
max_length = required("--max-length", type=POSITIVE, help="In pieces, tags included.")
tag_position = required("--tag-position", type=click.Choice(["start", "both"]))
