"""Decoding that is tuned on dev: each candidate translates a dev set, and the best one's test output counts.

The plan depends on no result, so the test sets are translated with every candidate too. Only the chosen
translation is ever scored.
"""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from orchestrator.plan.shell import Output, Shell
from orchestrator.recipe.recipe import Leg, Model, Pair, System, models_of

if TYPE_CHECKING:
    from orchestrator.plan.scoring import Scoring

Routes = dict[tuple[Pair, bool], list[Leg]]  # by test, and by whether it goes through the pivot
Candidate = dict[str, float]


def candidates_of(system: System) -> list[Candidate]:
    """The settings to choose among. A command has none."""
    return system.decoding.candidates() if any(models_of(leg.system) for leg in system.legs("", "")) else []


def with_settings(legs: list[Leg], candidate: Candidate) -> list[Leg]:
    return [replace(leg, decoding=leg.decoding.model_copy(update=candidate)) for leg in legs]


def dev_pair(scoring: Scoring, system: System, test: Pair) -> Pair:
    """The dev set to tune a direction on: one that the system validates on, or else the first."""
    validated = [pair.corpus for pair in system.validate] if isinstance(system, Model) else []
    for item in sorted(scoring.data.inputs, key=lambda item: item not in validated):
        if item.use == "dev" and {test.source, test.target} <= set(item.sides):
            return Pair(item, test.source, test.target)
    message = f"there is no dev set in {test.source} and {test.target} to tune '{system.name}' on."
    raise system.decoding.error("tuned", message)


def tune(scoring: Scoring, system: System) -> dict[tuple[Pair, bool], tuple[Shell, Output]]:
    """For each route, the command that prints its chosen translation, and the file that names it."""
    graph, metric, name = scoring.graph, scoring.metrics[0], system.name + scoring.replica.suffix
    tests, candidates = system.routes(), candidates_of(system)
    dev_of = {(test, pivot): (dev_pair(scoring, system, test), pivot) for test, pivot in tests}
    devs = {dev_of[route]: legs for route, legs in tests.items()}

    def translated(routes: Routes, suffix: str) -> list[dict[tuple[Pair, bool], Shell]]:
        return [
            scoring.printers(
                f"{name}.try{n}{suffix}", {r: with_settings(legs, each) for r, legs in routes.items()}
            )
            for n, each in enumerate(candidates, 1)
        ]

    on_dev, on_test = translated(devs, ".dev"), translated(tests, "")
    scored = scoring.score(f"{name}.tuning", [(route[0], each[route]) for route in devs for each in on_dev])
    for folder in scoring.folders:
        if folder.metric == metric:
            folder.measure(f"{name}.tuning", scored)
    files = iter(each.statistics[metric.name] for each in scored)
    choices = [[(json.dumps(each), next(files)) for each in candidates] for _ in devs]
    body = graph.render("choose", choices=choices, lowest=not metric.higher_is_better)
    makes = [f"{n}.{ending}" for n in range(len(devs)) for ending in ("json", "txt")]
    about = f"Choose the decoding of {name} by {metric.title} on dev"
    step = graph.add("tune", f"tune.{name}", body, "evaluate", about, makes)
    found = {}
    for route in tests:
        n = list(devs).index(dev_of[route])
        printer = graph.render("chosen", number=step / f"{n}.txt", printers=[each[route] for each in on_test])
        found[route] = printer, step / f"{n}.json"
    return found
