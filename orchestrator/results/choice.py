"""`orch corpus choose`: picks the decoding settings that scored best on dev."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from orchestrator.corpus.lines import refuse_overwriting
from orchestrator.corpus.options import repeated, required
from orchestrator.files import read_json, write_json
from orchestrator.values import FILE


@repeated("--candidate", "candidates", type=(json.loads, FILE), required=True, metavar="SETTINGS MEASUREMENT")
@click.option("--lowest", is_flag=True, help="A lower score is better.")
@required("--output", type=FILE)
def choose(candidates: Sequence[tuple[object, Path]], lowest: bool, output: Path) -> None:
    """Print the number of the best candidate, from 1, and write it with all scores. The first wins a tie."""
    refuse_overwriting([file for _, file in candidates], [output])
    tried = [{"settings": settings, "score": read_json(file)["score"]} for settings, file in candidates]
    best = (min if lowest else max)(tried, key=lambda each: each["score"])
    write_json(output, {"number": tried.index(best) + 1, "settings": best["settings"], "tried": tried})
    click.echo(tried.index(best) + 1)
