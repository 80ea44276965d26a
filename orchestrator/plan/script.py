"""Steps as shell scripts. The dry run and every executor use these same lines."""

import shlex
import textwrap

from orchestrator.plan.step import Step, is_free_form

SHEBANG = """\
#!/usr/bin/env bash
# shellcheck disable=SC2317,SC2329  # it cannot see that `step` calls `commands`
"""
WRAPPER = """\
# `step` runs the latest `commands` with `set -euo pipefail`, no input and the step's lock, unless the step is
# done or can take over the outputs of one that ran the same commands on the same contents. It logs them,
# checks the files that they make, and only then marks the step as done.
step() { declare -f commands | orch step "$@"; }
"""


def comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 108, break_on_hyphens=False))


def report(variant: str) -> str:
    return f"orch report . --variant {variant}"


def function(step: Step) -> str:
    """A step's commands as a shell function."""
    return f"commands() {{\n{textwrap.indent(step.body, '  ' * is_free_form(step.body))}\n}}\n"


def call(step: Step) -> str:
    return f"{function(step)}step {shlex.quote(step.dir)}\n"


def standalone(step: Step) -> str:
    """A step's run.sh, which works wherever its work directory is."""
    start = SHEBANG + 'set -euo pipefail\ncd "$(dirname "$0")/../.."\n'
    return f"{start}\n{WRAPPER}\n{comment(step.about)}{call(step)}"
