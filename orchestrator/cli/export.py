"""`orch export` and `orch translate`: a model outside its work directory."""

import sys
from pathlib import Path

import click

from orchestrator.cli.workdir import directory_argument
from orchestrator.values import EXISTING_FOLDER, PATH


@click.command()
@directory_argument
@click.argument("model")
@click.option("-o", "--output", type=PATH, required=True, help="The folder to make.")
@click.option("--variant", metavar="ID", help="Take the model from this variant and not from the latest.")
def export(directory: Path, model: str, output: Path, variant: str | None) -> None:
    """Copy a finished model into a folder that holds all that it needs."""
    from orchestrator.export import folder
    from orchestrator.run.store.workdir import Workdir

    made = folder.export(Workdir(directory), model, output, variant)
    click.echo(
        f"{output} translates from {', '.join(made.sources)} into {', '.join(made.targets)}.", err=True
    )


@click.command()
@click.argument("folder", type=EXISTING_FOLDER)
@click.option("--from", "source", required=True, metavar="LANG")
@click.option("--to", "target", required=True, metavar="LANG")
@click.option("--via", metavar="LANG", help="Translate into this language first, and on from there.")
@click.option(
    "--whole-lines", is_flag=True, help="Do not cut lines into sentences, just as evaluation does not."
)
def translate(folder: Path, source: str, target: str, via: str | None, whole_lines: bool) -> None:
    """Translate stdin to stdout with an exported model, a line for each line."""
    from orchestrator.export.translate import ScriptFailed, translate

    route = [source, target] if via is None else [source, via, target]
    try:
        translate(folder, route, sys.stdin.buffer, sys.stdout.buffer, split=not whole_lines)
    except ScriptFailed as failure:
        sys.exit(f"error: {failure}")
