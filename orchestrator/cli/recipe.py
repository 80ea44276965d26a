"""`orch recipe`: plan a recipe, and print or run it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


def variant_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that decide the plan."""
    options = [
        click.option("--profile", help="paper (the default), small or demo."),
        click.option("--set", "options", multiple=True, metavar="KEY=VALUE", help="Change a setting."),
        click.option("--workdir", "root", type=FOLDER, help="Default: runs/NAME-PROFILE."),
        click.option("--data-dir", type=FOLDER, help="Where a profile's files are, or are downloaded to."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("name", required=False, metavar="[NAME|FILE]")
@click.option("--stage", default="all", help="Run only this stage, and what it needs.")
@click.option("--only", multiple=True, metavar="MODEL", help="Run only this model, its scores and its needs.")
@variant_options
@click.option("--dry-run", is_flag=True, help="Print the pending work as a bash script, and run nothing.")
@click.option("--jobs", type=click.IntRange(min=1), help="Steps to run at once. Default: one a core.")
@click.option("--gpus", metavar="0,1|none", help="Default: those in CUDA_VISIBLE_DEVICES, or all.")
def recipe(name: str | None, dry_run: bool, jobs: int | None, gpus: str | None, **choices: Any) -> None:
    """Run a recipe or an experiment file. Without a name, list the recipes."""
    if name is None:
        from orchestrator.recipe.listing import listing

        click.echo(listing())
        return
    from orchestrator.run.request import Request

    request = Request(name, **choices)
    if dry_run:
        from orchestrator.run.dry_run import bash

        request.announce()
        click.echo(bash(request, gpus), nl=False)
    else:
        from orchestrator.run.launch import run_here

        sys.exit(run_here(request, jobs, gpus))


@click.command("open", hidden=True)
@click.argument("name")
@click.option("--variant", required=True)
@variant_options
def open_(name: str, variant: str, **choices: Any) -> None:
    """Record a plan in its work directory, as the script of a dry run does first."""
    from orchestrator.run.request import Request

    Request(name, **choices).open(variant)
