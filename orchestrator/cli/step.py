"""`orch step`, which every script calls."""

import sys
from pathlib import Path
from typing import Any

import click


@click.command(hidden=True)
@click.argument("directory", type=Path)
@click.option("--kind", required=True)
@click.option("--makes", multiple=True, help="A file or folder that the commands must make.")
@click.option("--toolkit", "toolkits", multiple=True, help="A toolkit's folder, whose commands go on PATH.")
@click.option("--threads", type=int, default=0, help="0 for as many as there are.")
@click.option(
    "--gpus", type=int, default=0, help="How many it must see, if ORCH_GPUS says that there are any."
)
def step(directory: Path, **options: Any) -> None:
    """Run a step, given on standard input as the shell function `commands`, unless it is done."""
    from orchestrator.run.wrapper import Attempt

    sys.exit(Attempt(directory, commands=sys.stdin.buffer.read().decode(), **options).run())
