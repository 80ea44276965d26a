"""`orch report`: the results of a work directory."""

from pathlib import Path

import click

from orchestrator.cli.workdir import directory_argument


@click.command()
@directory_argument
@click.option(
    "--format", "style", type=click.Choice(["markdown", "latex", "csv"]), help="Print tables to paste."
)
@click.option("--variant", metavar="ID", help="Make this variant the latest first. `orch gc` lists them.")
def report(directory: Path, style: str | None, variant: str | None) -> None:
    """Write report.html and results.json from what has finished, and print the tables."""
    from orchestrator.results.formats import FORMATS
    from orchestrator.results.publish import publish, update
    from orchestrator.run.status import survey
    from orchestrator.run.workdir import Workdir

    workdir = Workdir(directory)
    plan = workdir.plan(variant)
    statuses = survey(workdir, plan)
    click.echo(
        FORMATS[style](plan, update(workdir, plan, statuses)) if style else publish(workdir, plan, statuses)
    )
