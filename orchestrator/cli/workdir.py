"""Commands that look at a work directory."""

import json
from pathlib import Path

import click

directory_argument = click.argument(
    "directory", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


@click.command()
@directory_argument
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
def status(directory: Path, as_json: bool) -> None:
    """Show the state of every step, and why one will run again."""
    from orchestrator.run import overview
    from orchestrator.run.workdir import Workdir

    rows = overview.rows(Workdir(directory))
    click.echo(json.dumps(rows, indent=1) if as_json else overview.table(rows))


@click.command()
@directory_argument
@click.argument("step")
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the step ends.")
def logs(directory: Path, step: str, follow: bool) -> None:
    """Print a step's log."""
    from orchestrator.run import overview
    from orchestrator.run.workdir import Workdir

    for block in overview.log(Workdir(directory), step, follow):
        click.echo(block, nl=False)
