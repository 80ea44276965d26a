"""`orch toolkit`: the toolkits and their environments."""

from pathlib import Path

import click

from orchestrator.values import EXISTING_FOLDER


@click.group()
def toolkit() -> None:
    """List and install the toolkits. Those under ./templates count too."""


@toolkit.command("list")
def list_() -> None:
    """Show each toolkit, and where it is installed."""
    from orchestrator.plan.toolkits import Toolkits
    from orchestrator.run.environments.environment import Environment

    toolkits = Toolkits([Path()])
    for name in toolkits.names:
        click.echo(f"{name:14}{toolkits[name].description.about}")
        click.echo(f"{'':14}{Environment.of(toolkits[name]).whereabouts()}")


@toolkit.command()
@click.argument("name")
@click.option("--python", metavar="PATH", help="The interpreter to make the environment with.")
@click.option("--gpu/--cpu", default=None, help="With a GPU build, if it has one. Default: by this machine.")
@click.option("--force", is_flag=True, help="Make a new environment even if there is one.")
@click.option("--env", type=EXISTING_FOLDER, help="Use this environment.")
@click.option(
    "--launcher", metavar="COMMAND", help="Run the toolkit's commands through this, as for a container."
)
def install(
    name: str, python: str | None, gpu: bool | None, force: bool, env: Path | None, launcher: str | None
) -> None:
    """Make a toolkit's environment now, or point at one that exists.

    NAME may also be a toolkit's folder in a work directory or an exported model.
    """
    from orchestrator import machine
    from orchestrator.run.environments.environment import Environment

    environment = Environment.named(name)
    if env or launcher:
        environment.use(env, launcher)
    elif environment.needed:
        made = environment.install(python, bool(machine.gpus(None)) if gpu is None else gpu, force)
        if not made and python:
            click.echo("There is an environment already, and it stays. Add --force for a new one.", err=True)
    click.echo(f"{environment.name}: {environment.whereabouts()}", err=True)
