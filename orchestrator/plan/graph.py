"""Collects steps, and gives each its identity."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, cast

from orchestrator.files import short_hash
from orchestrator.messages import UserError
from orchestrator.plan.kinds import KINDS
from orchestrator.plan.plan import SCRATCH
from orchestrator.plan.shell import Output, Shell
from orchestrator.plan.step import Effort, Step, form_of
from orchestrator.plan.toolkits import PLUMBING, Toolkit, Toolkits

MAX_STEPS = 50_000
# Commands are rendered with this for their own directory, whose real name depends on their hash.
OUT = "steps/this.000000000000"
WORK = f"{OUT}/{SCRATCH}"


def once[Method: Callable[..., Any]](method: Method) -> Method:
    """Have a method plan its steps only the first time that it is called with some arguments."""

    @wraps(method)
    def remembered(self: Any, *arguments: Any) -> Any:
        results = vars(self).setdefault(f"_{method.__name__}", {})
        if arguments not in results:
            results[arguments] = method(self, *arguments)
        return results[arguments]

    return cast(Method, remembered)


def calls(owner: object, *methods: str) -> list[tuple[Any, ...]]:
    """The arguments that these `once` methods of an object have been called with."""
    return [arguments for method in methods for arguments in vars(owner).get(f"_{method}", ())]


class Graph:
    def __init__(self, toolkits: Toolkits, existing: Iterable[str] = ()) -> None:
        """Steps keep the `existing` directories that have their hash, even if they were renamed."""
        self.toolkits = toolkits
        self.plumbing = toolkits[PLUMBING]
        self.directories = {directory[-12:]: directory for directory in existing}
        self.steps: dict[str, Step] = {}
        self.names: Counter[str] = Counter()
        self.links: dict[str, str] = {}
        self.notes: list[str] = []

    def render(self, operation: str, toolkit: Toolkit | None = None, /, **values: Any) -> Shell:
        return self.toolkits.render(
            toolkit or self.plumbing, operation, **{"out": OUT, "work": WORK} | values
        )

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def add(
        self,
        kind: str,
        name: str,
        body: Shell,
        stage: str,
        about: str,
        makes: Sequence[str],
        toolkits: Sequence[Toolkit] = (),
        *,
        threads: int | None = None,
        gpus: int = 0,
        cost: float | None = None,
        identity: str | None = None,
        counted: Sequence[str] = (),
        effort: Effort | None = None,
    ) -> Output:
        """Add a step, unless there is one that does the same, and return its directory.

        It needs the steps whose outputs its body names. `identity` stands in for the body where that holds
        something which decides nothing, such as the path of a user's file.
        """
        needs = [self.steps[step] for step in dict.fromkeys(output.step for output in body.reads)]
        folders = {toolkit.dir: self.toolkits.identity(toolkit) for toolkit in toolkits}
        text = " ".join([identity or body, *body.files.values()])
        form = form_of(text, OUT, needs, folders, self.plumbing.description.revisions)
        hashed = short_hash(form, *(need.hash for need in needs))
        if self.directories.get(hashed) in self.steps:
            return Output(self.directories[hashed])
        if len(self.steps) == MAX_STEPS:
            raise UserError(
                f"a plan may have at most {MAX_STEPS:,} steps. Use fewer seeds, shards or models."
            )
        self.names[name] += 1
        name += f"_{self.names[name]}" if self.names[name] > 1 else ""  # the same for another model, say
        directory = self.directories.setdefault(hashed, f"steps/{name[:200]}.{hashed}")
        self.steps[directory] = Step(
            name=name,
            kind=kind,
            stage=stage,
            about=about,
            dir=directory,
            body=body.replace(OUT, directory),
            form=form,
            needs=[need.dir for need in needs],
            reads=list(body.reads),
            makes=list(makes),
            toolkits=list(folders),
            threads=KINDS[kind].threads if threads is None else threads,
            gpus=gpus,
            cost=cost or KINDS[kind].cost,
            files=body.files,
            counted=[path.replace(OUT, directory) for path in counted],
            effort=effort or {},
        )
        return Output(directory)
