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
@click.option("--booktabs", is_flag=True, help="For LaTeX: use the rules of the booktabs package.")
@click.option("--variant", metavar="ID", help="Default: the latest. `orch gc` lists them.")
def report(directory: Path, style: str | None, booktabs: bool, variant: str | None) -> None:
    """Write report.html and results.json from what has finished, and print the tables."""
    from orchestrator.results.formats import FORMATS, latex
    from orchestrator.results.legend import legend
    from orchestrator.results.publish import publish
    from orchestrator.results.reading import done_steps, read_results
    from orchestrator.results.variants import of_sweep
    from orchestrator.run.store.status import standing, survey
    from orchestrator.run.store.workdir import Workdir

    if booktabs and style != "latex":
        raise click.UsageError("--booktabs goes with --format latex.")
    workdir = Workdir(directory)
    plan = workdir.plan(variant)
    statuses = survey(workdir, plan)
    if style is None:
        click.echo(publish(workdir, plan, statuses))
        return
    if plan.sweep:
        click.echo(of_sweep(workdir, plan).text(style, booktabs=booktabs))
        return
    results = read_results(workdir, plan, done_steps(standing(workdir, plan, statuses)))
    if style == "csv":  # the other formats have a place for these
        for line in [f"Warning: {text}" for text in results.warnings] + legend(results, "failed_checks"):
            click.echo(line, err=True)
    click.echo(latex(results, booktabs=True) if booktabs else FORMATS[style](results))
