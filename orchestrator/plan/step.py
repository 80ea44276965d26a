"""A step: one shell script, with what it reads and makes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from orchestrator.files import short_hash
from orchestrator.plan.kinds import KINDS, Kind

LAYOUT = re.compile(r"\\\n\s*|\n\s*#.*|(?<=\n)\s+")


class Effort(TypedDict, total=False):
    """The size of a training or a translation, for forecasts. It is no part of the step's identity."""

    operations: int  # floating-point operations for one update, or for one subword of a translation
    weights: int
    least: int  # updates, as are the next two
    most: int | None
    patience: int
    stop_on: str
    min_improvement: float
    targets: list[str]  # the step that splits the target of each training pair into subwords
    corpora: list[str]  # those that it translates one of `shards` parts of
    shards: int


@dataclass(frozen=True)
class Step:
    name: str
    kind: str
    stage: str
    about: str
    dir: str
    body: str
    form: str  # a hash of what it does, whatever it is given: see `form_of`
    needs: list[str]  # step directories, in the order in which the body first names them
    reads: list[str]  # the files and folders that it reads in those
    makes: list[str]
    toolkits: list[str]  # their folders in the work directory
    threads: int  # 0: as many as are free, since the result does not depend on it
    gpus: int
    cost: float  # a guess at its duration, to start the longest chain first
    files: dict[str, str]  # the local files that it reads, with their digests
    counted: list[str]  # a file that it reads and one that it writes, whose lines show its progress
    effort: Effort = field(default_factory=lambda: Effort())

    @property
    def hash(self) -> str:
        return self.dir[-12:]

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]


def form_of(
    body: str, own: str, needs: list[Step], toolkits: Mapping[str, str], revisions: Mapping[str, int]
) -> str:
    """Hash what some commands do, without the names of the steps that they read, comments or layout.

    Two steps of one form make the same outputs from the same inputs. `own` is the step's directory as the
    body names it, and `toolkits` has the identity of each toolkit's folder.
    """
    text = f"\n{body}"
    text = (LAYOUT.sub("", text) if is_free_form(text) else text).strip().replace(own, "<out>")
    for number, need in enumerate(needs):
        text = text.replace(need.dir, f"<{need.form if need.traits.opaque else number}>")
    for folder, identity in toolkits.items():
        text = text.replace(folder, f"<{identity}>")
    raised = [f"{name} {n}" for name, n in sorted(revisions.items()) if f"orch corpus {name} " in text]
    return short_hash(text, *raised, *toolkits.values())


def is_free_form(body: str) -> bool:
    """Whether indentation changes nothing, as it would in a here-document or a string of several lines."""
    lines = (line for line in body.splitlines() if not line.lstrip().startswith("#"))
    return "<<" not in body and not any(line.count("'") % 2 or line.count('"') % 2 for line in lines)
