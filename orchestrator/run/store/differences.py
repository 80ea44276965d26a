"""How variants differ, in the words of their recipes: by settings and by input files."""

import json
from collections.abc import Sequence
from typing import Any

from orchestrator.plan.plan import Plan
from orchestrator.plan.step import Step
from orchestrator.run.store.workdir import Workdir

MOST_LINES = 10
UNSET = "unset"
# The settings that decide no translation,
PRESENTATION = ("title", "about", "tables", "comparisons", "published", "needs_gpu", "stages")
# and those that reach a training only through the steps that it reads.
INDIRECT = (
    "decoding",
    "bulk_decoding",
    "bulk_decoder",
    "test_decoder",
    "data",
    "corpora",
    "metrics",
    "score_on",
    "seeds",
)


def differing(plans: Sequence[Plan]) -> dict[str, list[str]]:
    """The settings in which some variants differ, each with its value in every one.

    Variants of format 1 have not kept their settings, so with any of those the options stand in.
    """
    tables = [plan.settings for plan in plans]
    if not all(tables):
        given = [dict(option.split("=", 1) for option in plan.options) for plan in plans]
        tables = [{"recipe": p.name, "profile": p.profile} | g for p, g in zip(plans, given, strict=True)]
    columns = {key: [shown(table.get(key)) for table in tables] for table in tables for key in table}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    return UNSET if value is None else value if isinstance(value, str) else json.dumps(value)


def changed_settings(old: Plan, new: Plan) -> dict[str, str]:
    return {
        key: f"{key} is now {now:.60}" if was in ("", UNSET) else f"{key} went from {was:.60} to {now:.60}"
        for key, (was, now) in differing([old, new]).items()
    }


def causes(workdir: Workdir, plan: Plan) -> dict[str, str]:
    """Say why each step of a plan takes the place of a finished one, for those that do."""
    found = {}
    for old in workdir.variants().values():  # the newest that finished a step has the last word
        if old.sweep or plan.sweep:
            continue
        before, why = {step.name: step for step in old.steps.values()}, dict[str, str]()
        changes = {k: v for k, v in changed_settings(old, plan).items() if not is_under(k, PRESENTATION)}
        for step in (step for step in plan.steps.values() if step.dir not in old.steps):
            earlier = before.get(step.name)
            inherited = next((why[need] for need in step.needs if need in why), None)
            why[step.dir] = inherited or cause(plan, step, earlier, changes)
            if earlier and earlier.dir not in plan.steps and workdir.has_finished(earlier):
                found[step.dir] = why[step.dir]
    return found


def cause(plan: Plan, step: Step, earlier: Step | None, changes: dict[str, str]) -> str:
    """Name the file or the settings that make a step new, though all that it reads is as before."""
    for name, digest in step.files.items():
        if earlier and digest not in earlier.files.values():
            return f"{name} has changed" if name in earlier.files else f"{name} is new"
    if model := next((model for model in plan.models if model.step == step.dir), None):
        others = [*INDIRECT, *(["finetuning"] if model.parent is None else [])]
        others += [f"models.{other.family}" for other in plan.models if other.family != model.family]
        keys = [key for key in changes if not is_under(key, others)]
    else:
        keys = [key for key in changes if not {"training", "finetuning"} & set(key.split("."))] or [*changes]
    if keys:
        return first_few([changes[key] for key in keys], 3)
    return f"the commands or the toolkit of {step.name} changed" if earlier else f"{step.name} is new"


def is_under(key: str, sections: Sequence[str]) -> bool:
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


def differences(old: Plan, new: Plan) -> list[str]:
    """List the settings and input files that changed from one variant to another."""
    had, has = ({f: d for step in plan.steps.values() for f, d in step.files.items()} for plan in (old, new))
    found = [f"{file} has changed" for file in has if had.get(file, has[file]) != has[file]]
    found += changed_settings(old, new).values()
    if len(found) > MOST_LINES:
        found[MOST_LINES - 1 :] = [f"and {len(found) - MOST_LINES + 1} more differences"]
    hashes = {step.hash for step in old.steps.values()}
    names = [step.name for step in new.steps.values() if step.hash not in hashes]
    return found or [f"the commands or toolkits of {first_few(names)}" if names else "no setting or file"]


def options(plan: Plan) -> list[str]:
    given = [f"--profile {plan.profile}"] * bool(plan.profile) + [
        f"--set {option}" for option in plan.options
    ]
    return given + [f"--sweep {option}" for option in plan.sweep.get("options", [])]


def first_few(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
