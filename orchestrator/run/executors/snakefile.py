"""The pending work as a Snakefile, for the schedulers that Snakemake has executors for."""

import re
import shlex

from orchestrator.plan import script
from orchestrator.plan.plan import waits
from orchestrator.plan.step import Step
from orchestrator.run.executors import dry_run
from orchestrator.run.request import Request
from orchestrator.run.store.marks import DONE

FREE_THREADS = 4  # for a step that can use any number
HEAD = """\
# A rule's only output is its step's done mark: Snakemake deletes outputs, checkpoints included.
# orch, not file times, decides what is out of date, so every input is ancient.
import subprocess

if workflow.is_main_process:
    subprocess.run(["bash", "-euc", {opening}], check=True)

workdir: {root!r}
shell.prefix({prefix!r})

# Only a real start makes this plan the latest variant.
onstart:
    subprocess.run(["bash", "-euc", {installing}], check=True)

onerror:
    shell("{report}")

# Write results.json and the report, and print the tables.
rule all:
    input:{marks}
    localrule: True
    shell: "{report}"
"""


def snakefile(request: Request, gpus: str | None) -> str:
    exports = [*dry_run.exports(request, gpus, scheduled=True), "export ORCH_EXECUTOR=snakemake"]
    head = HEAD.format(
        report=script.report(request.plan.variant),
        opening=lines([*exports[:1], *dry_run.opening(request, snakemake=True)]),
        root=str(request.workdir.root),
        prefix=literal("; ".join(["set -euo pipefail", *exports, ""])),
        installing=lines([*exports, *dry_run.opening(request), *dry_run.installing(request, gpus)]),
        marks=marks([step.dir for step in request.pending]) or " []",
    )
    waiting = waits(request.pending)
    gpu = dry_run.wants_gpu(request, gpus)
    rules = [rule(step, waiting[step.dir], gpu) for step in request.pending]
    return "\n".join([dry_run.heading(request), head, *rules])


def rule(step: Step, after: list[str], gpu: bool) -> str:
    name = step.name if step.name.startswith(step.kind) else f"{step.kind}.{step.name}"
    command = "ORCH_THREADS={threads} bash " + literal(shlex.quote(f"{step.dir}/run.sh"))
    parts = [
        f"rule {re.sub(r'[^A-Za-z0-9]', '_', name)}_{step.hash}:",
        *([f"    input:{marks(after)}"] if after else []),
        f"    output: {f'{step.dir}/{DONE}'!r}",
        f"    threads: {step.threads or FREE_THREADS}",
        *([f"    resources: gpu={step.gpus}"] if gpu and step.gpus else []),
        *(["    localrule: True"] if step.traits.online else []),
        f"    shell: {command!r}",
    ]
    return script.comment(f"[{step.stage}] {step.about}") + "\n".join(parts) + "\n"


def marks(directories: list[str]) -> str:
    """The marks of these steps, as the inputs of a rule."""
    return "".join(f"\n        ancient({f'{step}/{DONE}'!r})," for step in dict.fromkeys(directories))


def lines(commands: list[str]) -> str:
    """A shell script as a Python expression, with a line for each command."""
    texts = [repr(f"{line}\n") for line in commands if not line.lstrip().startswith("#")]
    return "(" + "".join(f"\n        {text}" for text in texts) + "\n    )"


def literal(text: str) -> str:
    """Escape braces, which Snakemake would take for a field."""
    return text.replace("{", "{{").replace("}", "}}")
