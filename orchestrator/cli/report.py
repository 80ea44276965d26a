"""`orch report`: the results of a work directory."""

from pathlib import Path

import click

from orchestrator.cli.workdir import directory_argument


@click.command()
@directory_argument
@click.option(
    "--format",
    "style",
    type=click.Choice(["markdown", "latex", "csv"]),
    help="Print tables to paste, and write nothing.",
)
@click.option("--variant", metavar="ID", help="Default: the latest. `orch gc` lists them.")
def report(directory: Path, style: str | None, variant: str | None) -> None:
    """Write report.html and results.json from what has finished, and print the tables."""
    from orchestrator.results.formats import FORMATS
    from orchestrator.results.legend import withheld
    from orchestrator.results.publish import publish, read_scores
    from orchestrator.run.store.status import standing, survey
    from orchestrator.run.store.workdir import Workdir

    workdir = Workdir(directory)
    plan = workdir.plan(variant)
    statuses = survey(workdir, plan)
    if style is None:
        click.echo(publish(workdir, plan, statuses))
        return
    _, scores = read_scores(workdir, plan, standing(workdir, plan, statuses))
    if style == "csv":  # the other formats have a place for these
        for line in [*(f"Warning: {warning}" for warning in scores.warnings), *withheld(plan, scores)]:
            click.echo(line, err=True)
    click.echo(FORMATS[style](plan, scores))
