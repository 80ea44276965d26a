"""`orch compare`: the variants of some work directories in one table."""

from pathlib import Path

import click

from orchestrator.values import EXISTING_FOLDER


@click.command()
@click.argument("directories", nargs=-1, required=True, type=EXISTING_FOLDER, metavar="DIR...")
@click.option("--format", "style", type=click.Choice(["markdown", "latex", "csv"]), help="A table to paste.")
@click.option("--booktabs", is_flag=True, help="With --format latex: use the rules of that package.")
@click.option("--baseline", metavar="ID|DIR", help="Default: the variant with the fewest --set options.")
@click.option("--variant", "wanted", multiple=True, metavar="ID", help="Show only these, and the baseline.")
def compare(
    directories: tuple[Path, ...],
    style: str | None,
    booktabs: bool,
    baseline: str | None,
    wanted: tuple[str, ...],
) -> None:
    """Put variants in one table, with the settings that differ and significance against a baseline."""
    from orchestrator.results import variants

    if booktabs and style != "latex":
        raise click.UsageError("--booktabs goes with --format latex.")
    click.echo(variants.compare(directories, wanted, baseline).text(style, booktabs=booktabs))
