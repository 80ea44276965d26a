"""`orch step`, which every script calls."""

import sys
from pathlib import Path

import click


# The scripts in a work directory of format 1 add options, which say nothing that its manifests do not.
@click.command(hidden=True, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("directory", type=Path)
def step(directory: Path) -> None:
    """Run a step, given on standard input as the shell function `commands`, unless it is done."""
    from orchestrator.run.wrapper import run_step

    sys.exit(run_step(directory, sys.stdin.buffer.read().decode()))
