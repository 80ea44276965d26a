"""`orch port`: start an experiment on other languages."""

from pathlib import Path

import click

from orchestrator.values import FILE


@click.command()
@click.argument("name")
@click.argument("assignments", nargs=-1, metavar="ROLE=LANG...")
@click.option("-o", "--output", type=FILE, required=True)
@click.option(
    "--suggest/--no-suggest", default=True, help="Suggest public corpora, which installs mtdata once."
)
def port(name: str, assignments: tuple[str, ...], output: Path, suggest: bool) -> None:
    """Write a starter experiment for your own languages.

    \b
    orch port currey2019 x=de y=fr pivot=en -o mine.yaml
    orch port dabre2019 targets=sw,ha helpers=fr -o mine.yaml
    """
    from orchestrator.recipe import port

    click.echo(port.port(name, assignments, output, suggest))
