"""`orch report`: the results of a work directory."""

from pathlib import Path

import click

from orchestrator.cli.workdir import directory_argument


@click.command()
@directory_argument
def report(directory: Path) -> None:
    """Write results.json from what has finished, and print the tables."""
    from orchestrator.results.publish import publish
    from orchestrator.run.status import survey
    from orchestrator.run.workdir import Workdir

    workdir = Workdir(directory)
    plan = workdir.plan()
    click.echo(publish(workdir, plan, survey(workdir, plan)))
