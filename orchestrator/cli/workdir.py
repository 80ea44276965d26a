"""Commands that look at a work directory."""

import json
import sys
from pathlib import Path

import click

from orchestrator.values import EXISTING_FOLDER

directory_argument = click.argument("directory", type=EXISTING_FOLDER)


@click.command()
@directory_argument
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
def status(directory: Path, as_json: bool) -> None:
    """Show the state of every step, and why one will run again."""
    from orchestrator.run.store import overview
    from orchestrator.run.store.workdir import Workdir

    rows = overview.rows(Workdir(directory))
    click.echo(json.dumps(rows, indent=1) if as_json else overview.table(rows))


@click.command()
@directory_argument
@click.argument("step")
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the step ends.")
def logs(directory: Path, step: str, follow: bool) -> None:
    """Print a step's log."""
    from orchestrator.run.store import overview
    from orchestrator.run.store.workdir import Workdir

    for block in overview.log(Workdir(directory), step, follow):
        click.echo(block, nl=False)


@click.command()
@directory_argument
def cancel(directory: Path) -> None:
    """Cancel the Slurm jobs, and stop the steps that run on this machine."""
    from orchestrator.run.executors.cancel import cancel
    from orchestrator.run.store.workdir import Workdir

    click.echo(cancel(Workdir(directory)))


@click.command()
@directory_argument
@click.option(
    "--drop", multiple=True, metavar="VARIANT", help="Give up a variant, and the steps only it uses."
)
@click.option("--yes", is_flag=True, help="Delete what is listed without asking.")
def gc(directory: Path, drop: tuple[str, ...], yes: bool) -> None:
    """List variants and unused steps with their sizes, and offer to delete."""
    from orchestrator.run.store.garbage import collect
    from orchestrator.run.store.workdir import Workdir

    def confirm(question: str) -> bool:
        """The end of the input is a no, so that a script can ask for the list."""
        click.echo(f"\n{question} [y/N] {'y' if yes else ''}", nl=yes)
        return yes or sys.stdin.readline().strip().lower() in ("y", "yes")

    collect(Workdir(directory), drop, confirm)
