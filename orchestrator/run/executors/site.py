"""A site file: what each kind of step asks of a cluster. None of it is part of a step's identity."""

import re
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, field_validator

from orchestrator.messages import suggest
from orchestrator.plan.kinds import KINDS
from orchestrator.plan.step import Step
from orchestrator.recipe import document as documents
from orchestrator.recipe.checked import Checked, validate
from orchestrator.recipe.settings import overlay

SECTIONS = ["default", *KINDS, "report"]
FORMS = {
    "time": (r"(\d+-)?\d+(:\d+){0,2}", "minutes, hours:minutes:seconds or days-hours, such as 2-12"),
    "memory": (r"\d+[KMGT]B?", "a whole number with a unit, such as 32G"),
    "gpus": (
        r"[A-Za-z][\w.-]*|\d+g\.[\w.+]+",
        "any, none or a type such as a100 (training.gpus is the count)",
    ),
}


class Resources(Checked):
    partition: str | None = None
    account: str | int | None = None
    time: str | None = None
    memory: str | None = None
    cpus: PositiveInt | None = None
    gpus: str | None = None
    """For steps that can use them. With null: any, if the cluster has some."""
    setup: list[str] = []
    """Shell lines to run first."""
    options: list[str] = []
    """Further arguments for sbatch."""

    @field_validator("time", "memory", "gpus", mode="before")
    @classmethod
    def well_formed(cls, value: Any, info: Any) -> str | None:
        pattern, form = FORMS[info.field_name]
        if value is not None and not re.fullmatch(pattern, str(value)):
            raise ValueError(f"should be {form}, not {value!r}.")
        return None if value is None else str(value)

    def cores(self, step: Step, gpus: int) -> int:
        """How many cores to ask for. A step whose threads are fixed gets no more than it can use."""
        if step.threads and not gpus:
            return min(step.threads, self.cpus or step.threads)
        return self.cpus or max(step.threads, gpus, 1)

    def flags(self, cores: int, gpus: int) -> list[str]:
        kind = "" if self.gpus in (None, "any") else f"{self.gpus}:"
        given = {"partition": self.partition, "account": self.account, "time": self.time, "mem": self.memory}
        gres = f"gpu:{kind}{gpus}" if gpus else None
        given |= {"nodes": 1, "ntasks": 1, "cpus-per-task": cores, "gres": gres}
        return [*(f"--{flag}={value}" for flag, value in given.items() if value is not None), *self.options]


def read_site(path: Path | None) -> dict[str, Resources]:
    """Read the resources of every kind. Its own values replace the defaults, and its lists add to theirs."""
    sections = dict.fromkeys(SECTIONS, Resources())
    if path is None:
        return sections
    document = documents.read(path, None)
    for key, value in document.values.items():
        if key in Resources.model_fields:
            raise document.error((key,), "this belongs under `default:`, or under a kind of step.")
        if key not in SECTIONS:
            raise document.error((key,), f"there is no such kind of step. {suggest(key, SECTIONS)}")
        sections[key] = validate(Resources, value or {}, document, (key,))
    base = sections.pop("default")
    return {
        kind: overlay(base, own, Resources(setup=base.setup + own.setup, options=base.options + own.options))
        for kind, own in sections.items()
    }
