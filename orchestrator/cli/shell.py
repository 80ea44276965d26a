"""`orch shell`: try a recipe's commands by hand."""

from typing import Any

import click

from orchestrator.cli.recipe import request_for, variant_options


@click.command()
@click.argument("name", metavar="NAME|FILE")
@variant_options
@click.option("--step", multiple=True, metavar="STEP", help="A step to try. Default: the pending ones.")
@click.option("--gpus", metavar="0,1|none", help="Default: those in CUDA_VISIBLE_DEVICES, or all.")
def shell(name: str, step: tuple[str, ...], gpus: str | None, **choices: Any) -> None:
    """Start a shell in which the commands of the dry run with these options can be pasted."""
    from orchestrator.run.environments.sandbox import open_shell

    open_shell(request_for(name, {}, **choices), step, gpus)
