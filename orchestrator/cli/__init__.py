"""The `orch` command. Its modules parse arguments and call the other packages."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from orchestrator import __version__
from orchestrator.messages import UserError

# Each command module imports what it calls inside the command, since a run starts `orch` for every step.
MODULES = {
    "recipe": "recipe",
    "port": "port",
    "shell": "shell",
    "status": "workdir",
    "logs": "workdir",
    "cancel": "workdir",
    "gc": "workdir",
    "report": "report",
    "compare": "compare",
    "export": "export",
    "translate": "export",
    "toolkit": "toolkit",
    "corpus": "corpus",
    "step": "step",
    "open": "recipe",
}


class Orch(click.Group):
    """Loads only the command that was asked for, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in MODULES:
            return None
        module = import_module(f"{__name__}.{MODULES[name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=Orch, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Run a machine-translation paper with one command.

    Start with `orch recipe currey2019 --profile demo`; add `--dry-run --format outline` to see it first.
    """
    # A run starts `orch` hundreds of times, and a sixth of each start would go to looking for garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
