"""`orch recipe`: plan a recipe, and print or run it."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from orchestrator.values import EXISTING_FILE, FOLDER, POSITIVE

if TYPE_CHECKING:
    from orchestrator.run.request import Request


def variant_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that decide the plan, and what of it is run."""
    options = [
        click.option("--stage", default="all", help="Run only this stage, and what it needs."),
        click.option(
            "--only", multiple=True, metavar="MODEL", help="Run only this model, its scores and its needs."
        ),
        click.option("--profile", help="paper (the default), small or demo."),
        click.option("--set", "options", multiple=True, metavar="KEY=VALUE", help="Change a setting."),
        click.option(
            "--sweep",
            "sweeps",
            multiple=True,
            metavar="'KEY=[A, B]'",
            help="Try each value, and name the best on dev.",
        ),
        click.option("--workdir", "root", type=FOLDER, help="Default: runs/NAME-PROFILE, or runs/NAME."),
        click.option("--data-dir", type=FOLDER, help="Where a profile's files are, or are downloaded to."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def request_for(name: str, how: dict[str, Any], sweeps: tuple[str, ...], **choices: Any) -> Request:
    """A run or a sweep. The command that a sweep prints runs in the same way, which `how` has."""
    from orchestrator.run.request import Request
    from orchestrator.run.sweep import Sweep

    given = {key: value for key, value in how.items() if value and (key, value) != ("executor", "local")}
    running = tuple(f"--{key}" if value is True else f"--{key}={value}" for key, value in given.items())
    return Sweep(name, sweeps=sweeps, running=running, **choices) if sweeps else Request(name, **choices)


@click.command()
@click.argument("name", required=False, metavar="[NAME|FILE]")
@variant_options
@click.option("--dry-run", is_flag=True, help="Print the pending work as a script, and run nothing.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["bash", "outline", "snakemake"]),
    help="For --dry-run. Default: bash.",
)
@click.option("--all", "finished", is_flag=True, help="For --dry-run as bash: print finished steps too.")
@click.option("--jobs", type=POSITIVE, help="Steps to run at once. Default: one a core and GPU.")
@click.option("--gpus", metavar="0,1|none", help="Default: those in CUDA_VISIBLE_DEVICES, or all.")
@click.option("--executor", type=click.Choice(["local", "slurm"]), default="local", help="Where steps run.")
@click.option("--site", type=EXISTING_FILE, help="What steps ask of Slurm: partition, time and so on.")
@click.option("--wait", is_flag=True, help="Follow the Slurm jobs until they end.")
def recipe(name: str | None, dry_run: bool, form: str | None, finished: bool, **choices: Any) -> None:
    """Run a recipe or an experiment file. Without a name, list the recipes."""
    if name is None:
        from orchestrator.recipe.listing import listing

        click.echo(listing())
        return
    if form and not dry_run:
        raise click.UsageError("--format goes with --dry-run.")
    if finished and (not dry_run or form not in (None, "bash")):
        raise click.UsageError("--all goes with --dry-run, in the format bash.")
    how = {key: choices.pop(key) for key in ("executor", "gpus", "jobs", "site", "wait")}
    if (how["site"] or how["wait"]) and how["executor"] != "slurm":
        raise click.UsageError("--site and --wait go with --executor slurm.")
    request = request_for(name, how, **choices)
    if form == "outline":
        from orchestrator.outline.page import outline

        request.announce()
        click.echo(outline(request, how["gpus"]), nl=False)
    elif dry_run:
        from orchestrator.run.executors.dry_run import bash
        from orchestrator.run.executors.snakefile import snakefile

        request.announce()
        script = snakefile if form == "snakemake" else partial(bash, finished=finished)
        click.echo(script(request, how["gpus"]), nl=False)
    else:
        from orchestrator.run.executors.launch import launch

        sys.exit(launch(request, **how))


@click.command("open", hidden=True)
@click.argument("name")
@click.option("--variant", required=True)
@click.option("--snakemake", is_flag=True, help="Record nothing, and hide stale marks from Snakemake.")
@variant_options
def open_(name: str, variant: str, snakemake: bool, **choices: Any) -> None:
    """Record a plan in its work directory, as the script of a dry run does first."""
    request_for(name, {}, **choices).open(variant, snakemake)
