"""Steps as shell scripts. The dry run and every executor use these same lines."""

import shlex
import textwrap
from collections.abc import Sequence

from orchestrator.plan.plan import Step

SHEBANG = """\
#!/usr/bin/env bash
# shellcheck disable=SC2317,SC2329  # it cannot see that `step` calls `commands`
"""
WRAPPER = """\
# `step` runs the latest `commands` with `set -euo pipefail`, no input and the step's lock, unless the step is
# done. It logs them, checks the files that they make, and only then marks the step as done.
step() { declare -f commands | orch step "$@"; }
"""


def arguments(
    directory: str, kind: str, makes: Sequence[str], toolkits: Sequence[str], threads: int, gpus: int
) -> list[str]:
    """What follows `step`."""
    options = [
        ("--kind", kind),
        *(("--makes", name) for name in makes),
        *(("--toolkit", t) for t in toolkits),
    ]
    options += [("--threads", str(threads)), *([("--gpus", str(gpus))] if gpus else [])]
    return [directory, *(word for option in options for word in option)]


def arguments_of(step: Step) -> list[str]:
    return arguments(step.dir, step.kind, step.makes, step.toolkits, step.threads, step.gpus)


def comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 108, break_on_hyphens=False))


def report(variant: str) -> str:
    return f"orch report . --variant {variant}"


def is_free_form(body: str) -> bool:
    """Whether indentation changes nothing, as it would in a here-document or a string of several lines."""
    lines = (line for line in body.splitlines() if not line.lstrip().startswith("#"))
    return "<<" not in body and not any(line.count("'") % 2 or line.count('"') % 2 for line in lines)


def function(body: str) -> str:
    return f"commands() {{\n{textwrap.indent(body, '  ' * is_free_form(body))}\n}}\n"


def standalone(commands: str, words: Sequence[str]) -> str:
    """A step's run.sh, which works wherever its work directory is."""
    start = SHEBANG + 'set -euo pipefail\ncd "$(dirname "$0")/../.."\n'
    return f"{start}\n{WRAPPER}\n{commands}step {shlex.join(words)}\n"
