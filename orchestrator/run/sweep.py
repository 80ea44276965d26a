"""A sweep: every combination of some settings as a variant, with all their steps in one plan.

The joined plan is recorded like any other, so every executor, `status` and `logs` work on it as they are.
Its `sweep` has the values of --sweep as `options`, and as `commands` what scores each variant on test.
"""

import math
import shlex
from collections import Counter
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import SequenceNode

from orchestrator.messages import UserError, note
from orchestrator.plan.planner import Planned
from orchestrator.plan.step import Step
from orchestrator.recipe import document
from orchestrator.recipe.recipe import Recipe
from orchestrator.run.request import Request

MOST_COMBINATIONS = 64
UNSWEPT = {
    "seeds": "the best seed is only luck. With --set 'seeds=[1, 2]' each combination gets the mean of both",
    "score_on": "a sweep scores on dev",
    "metrics": "one metric must judge all combinations",
}


def choices(option: str) -> list[str]:
    """Turn `KEY=[A, B]` into `KEY=A` and `KEY=B`, with each value as it was typed."""
    key, _, text = option.partition("=")
    values = document.setting(("values",), text, f"--sweep {option}").values["values"]
    node = YAML(typ="safe", pure=True).compose(text)
    if not key or not isinstance(node, SequenceNode) or not values:
        raise UserError(
            f"--sweep {option}: write KEY=[A, B] in quotes, such as 'training.dropout=[0.1, 0.3]'."
        )
    if key in UNSWEPT:
        raise UserError(f"--sweep {option}: {UNSWEPT[key]}.")
    if any(value in values[:n] for n, value in enumerate(values)):
        raise UserError(f"--sweep {option}: a value is given twice.")
    return [f"{key}={text[item.start_mark.index : item.end_mark.index]}" for item in node.value]


@dataclass(frozen=True)
class Sweep(Request):
    sweeps: tuple[str, ...] = ()
    running: tuple[str, ...] = ()  # the options on how to run, for the command that scores on test

    @cached_property
    def combinations(self) -> list[tuple[str, ...]]:
        lists = [choices(option) for option in self.sweeps]
        for key, count in Counter(option.partition("=")[0] for option in self.sweeps).items():
            if count > 1:
                raise UserError(f"--sweep {key} is given twice.")
        if (count := math.prod(map(len, lists))) > MOST_COMBINATIONS:
            raise UserError(
                f"this sweep has {count:,} combinations, and {MOST_COMBINATIONS} is the most. "
                "Sweep in parts: `orch compare` puts them in one table."
            )
        return list(product(*lists))

    def request(self, combination: tuple[str, ...], score_on: str) -> Request:
        own: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Request)}
        options = [option for option in self.options if not option.startswith("score_on=")]
        return replace(Request(**own), options=(*options, *combination, f"score_on=[{score_on}]"))

    @cached_property
    def variants(self) -> list[Request]:
        return [self.request(combination, "dev") for combination in self.combinations]

    @cached_property
    def recipe(self) -> Recipe:
        return self.variants[0].recipe

    @cached_property
    def chosen(self) -> list[list[Step]]:
        """Plan each variant, and give the steps of it that --stage and --only select."""
        directories: list[str] = []
        for variant in self.variants:
            # Shared between them, so that a step has one directory and a large file is read once.
            vars(variant)["workdir"] = self.workdir
            vars(variant)["planned"] = variant.planned_beside(directories)
            directories += variant.plan.steps
            if not variant.plan.scores:
                raise UserError("a sweep scores on dev, but no dev set has a direction that is evaluated.")
        return [variant.plan.select(self.stage, self.only) for variant in self.variants]

    @cached_property
    def planned(self) -> Planned:
        """One plan with each step once. Where steps have one name, each gets its variant's number."""
        first: dict[str, tuple[int, Step]] = {}
        for number, chosen in enumerate(self.chosen, 1):
            first |= {step.dir: (number, step) for step in chosen if step.dir not in first}
        names = Counter(step.name for _, step in first.values())
        plans = [variant.plan for variant in self.variants]
        commands = {p.variant: self.test_command(c) for p, c in zip(plans, self.combinations, strict=True)}
        joined = replace(
            plans[0],
            options=list(self.options),
            settings={},
            sweep={"options": list(self.sweeps), "commands": commands},
            steps={
                directory: replace(step, name=f"{step.name}@{number}") if names[step.name] > 1 else step
                for directory, (number, step) in first.items()
            },
            links={k: v for k, v in plans[0].links.items() if all(p.links.get(k) == v for p in plans)},
            notes=list(dict.fromkeys(text for plan in plans for text in plan.notes)),
            models=[],
            scores=[],
            exports={},
            others={},
        )
        toolkits = {t.dir: t for variant in self.variants for t in variant.planned.toolkits}
        missing = dict.fromkeys(text for variant in self.variants for text in variant.planned.missing)
        return Planned(joined, list(toolkits.values()), list(missing))

    @cached_property
    def selected(self) -> list[Step]:
        return self.plan.select()

    def selection(self) -> list[str]:
        only = [word for model in self.only for word in ("--only", model)]
        return [*only, *(["--stage", self.stage] if self.stage != "all" else [])]

    def arguments(self) -> str:
        sweeps = [word for option in self.sweeps for word in ("--sweep", option)]
        return f"{super().arguments()} {shlex.join([*sweeps, *self.selection()])}"

    def test_command(self, combination: tuple[str, ...]) -> str:
        request = self.request(combination, "test")
        vars(request)["recipe"] = self.recipe  # for its profile and its work directory alone
        return " ".join(
            ["orch recipe", request.arguments(), *map(shlex.quote, [*self.selection(), *self.running])]
        )

    def announce(self) -> None:
        """List the combinations, and warn of any that cannot be told apart or compared."""
        for message in self.plan.notes:
            note(message)
        trainings = sum(step.traits.trains for step in self.pending)
        rows = [f"\n  @{n}  {'  '.join(values)}" for n, values in enumerate(self.combinations, 1)]
        note(f"this sweep has {len(rows)} combinations, with {trainings} trainings to do:{''.join(rows)}")
        steps = [{step.dir for step in chosen} for chosen in self.chosen]
        if same := [
            f"@{n} as @{steps.index(own) + 1}" for n, own in enumerate(steps, 1) if own in steps[: n - 1]
        ]:
            note(f"some settings change nothing that is to run, so these run the same: {', '.join(same)}.")
        references = {(s.column, s.reference) for variant in self.variants for s in variant.plan.scores}
        if len(references) > len(dict(references)):
            note("the combinations make their dev sets differently. If those differ, there will be no table.")

    def record(self) -> None:
        for variant in self.variants:
            self.workdir.keep(variant.plan)
        super().record()

    def write_recipe(self) -> None:
        for variant in self.variants:
            variant.write_recipe()

    def after_downloads(self) -> None:
        for variant in self.variants:
            variant.after_downloads()
