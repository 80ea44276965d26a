"""Collects steps, and gives each its identity."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from orchestrator.files import short_hash
from orchestrator.messages import UserError
from orchestrator.plan.plan import SCRATCH, needs_of
from orchestrator.plan.step import Step, form_of
from orchestrator.plan.toolkits import PLUMBING, Shell, Toolkit, Toolkits

MAX_STEPS = 50_000
# Commands are rendered with this for their own directory, whose real name depends on their hash.
OUT = "steps/this.000000000000"
WORK = f"{OUT}/{SCRATCH}"
PATH = re.compile(r"(?<![\w/.-])steps/[\w.-]+\.[0-9a-f]{12}(?:/[\w.-]+)*")


class Graph:
    def __init__(self, toolkits: Toolkits, existing: Iterable[str] = ()) -> None:
        """Steps keep the `existing` directories that have their hash, even if they were renamed."""
        self.toolkits = toolkits
        self.plumbing = toolkits[PLUMBING]
        self.directories = {directory[-12:]: directory for directory in existing}
        self.steps: dict[str, Step] = {}
        self.links: dict[str, str] = {}
        self.notes: list[str] = []

    def render(self, operation: str, toolkit: Toolkit | None = None, /, **values: Any) -> Shell:
        return self.toolkits.render(toolkit or self.plumbing, operation, out=OUT, work=WORK, **values)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def add(
        self,
        name: str,
        body: str,
        *,
        kind: str,
        stage: str,
        about: str,
        makes: Sequence[str],
        toolkits: Sequence[Toolkit] = (),
        threads: int = 1,
        gpus: int = 0,
        cost: float = 1,
        files: dict[str, str] | None = None,
        identity: str | None = None,
        counted: Sequence[str] = (),
    ) -> str:
        """Add a step, unless there is one that does the same, and return its directory.

        `identity` stands in for the body where that holds something which decides nothing, such as a path.
        """
        needs = [self.steps[need] for need in needs_of(body, OUT)]
        folders = {toolkit.dir: self.toolkits.identity(toolkit) for toolkit in toolkits}
        form = form_of(identity or body, OUT, needs, folders, self.plumbing.description.revisions)
        hashed = short_hash(form, *(need.hash for need in needs))
        directory = self.directories.setdefault(hashed, f"steps/{name[:200]}.{hashed}")
        if directory not in self.steps:
            if len(self.steps) == MAX_STEPS:
                raise UserError(
                    f"a plan may have at most {MAX_STEPS:,} steps. Use fewer seeds, shards or models."
                )
            self.steps[directory] = Step(
                name=name,
                kind=kind,
                stage=stage,
                about=about,
                dir=directory,
                body=body.replace(OUT, directory),
                form=form,
                needs=[need.dir for need in needs],
                reads=[path for path in dict.fromkeys(PATH.findall(body)) if not path.startswith(OUT)],
                makes=list(makes),
                toolkits=list(folders),
                threads=threads,
                gpus=gpus,
                cost=cost,
                files=files or {},
                counted=[path.replace(OUT, directory) for path in counted],
            )
        return directory
