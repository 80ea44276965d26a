"""How the models derive from one another: by fine-tuning, and by learning from another's translations."""

from collections.abc import Callable
from dataclasses import dataclass, field

from orchestrator.plan.plan import Plan

READABLE = 24  # models in a tree; a larger one gets an outline by family


@dataclass(frozen=True)
class Node:
    """One model, or all of a family."""

    name: str
    models: list[str] = field(default_factory=list)
    corpora: dict[str, list[str]] = field(default_factory=dict)  # with the directions of its first model
    teachers: set[str] = field(default_factory=set)
    children: list["Node"] = field(default_factory=list)


def family(name: str) -> str:
    """A name without the values of `each`."""
    return name.partition(".")[0]


def lineage(plan: Plan, label: Callable[[str], str] = str) -> list[Node]:
    """The models that are trained from scratch, with their descendants. Seeds all have the same tree."""
    models = {model.name: model for model in plan.models if model.seed == plan.models[0].seed}
    translators = teachers(plan, {model.step: name for name, model in models.items()})
    nodes: dict[tuple[str, ...], Node] = {}
    roots: list[Node] = []

    def node(name: str) -> tuple[str, ...]:
        above = node(parent) if (parent := models[name].parent) else ()
        if (path := (*above, label(name))) not in nodes:
            nodes[path] = Node(path[-1])
            (nodes[above].children if above else roots).append(nodes[path])
        return path

    for name, model in models.items():
        found = nodes[node(name)]
        found.teachers.update(map(label, translators[model.step]))
        if not found.models:
            for corpus, _, direction in model.data:
                found.corpora.setdefault(label(corpus), []).append(direction)
        found.models.append(name)
    return roots


def outline(plan: Plan) -> list[Node]:
    names = {model.model for model in plan.models}
    return lineage(plan, family) if len(names) > max(READABLE, len(set(map(family, names)))) else []


def teachers(plan: Plan, names: dict[str, str]) -> dict[str, set[str]]:
    """For each training, the models whose translations are in its training or dev data."""
    behind: dict[str, set[str]] = {}  # for each step, the nearest trainings that lead to it
    found = {}
    for directory, step in plan.steps.items():
        if directory in names:
            found[directory] = {name for need in step.needs if need not in names for name in behind[need]}
            behind[directory] = {names[directory]}
        else:  # a step that uses a model stands for that model, whatever else it reads
            used = [need for need in step.needs if need in names] or step.needs
            behind[directory] = {name for need in used for name in behind[need]}
    return found
