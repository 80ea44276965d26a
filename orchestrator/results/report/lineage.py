"""How the models derive from one another: by fine-tuning, and by learning from another's translations."""

from dataclasses import dataclass, field

from orchestrator.plan.plan import Plan, Trained

READABLE = 24  # models in a tree; a larger one gets an outline by family


@dataclass(frozen=True)
class Node:
    """One model, or all of a family."""

    models: list[str] = field(default_factory=list)
    corpora: dict[str, list[str]] = field(default_factory=dict)  # with the directions of its first model
    teachers: set[str] = field(default_factory=set)
    children: dict[str, Node] = field(default_factory=dict)


def tree(plan: Plan, by_family: bool = False) -> dict[str, Node]:
    """The models that are trained from scratch, with their descendants. Seeds all have the same tree."""
    names = {model.step: model.family if by_family else model.model for model in plan.models}
    root, teachers = Node(), teachers_of(plan, names)
    for model in (model for model in plan.models if model.seed == plan.models[0].seed):
        node = root
        for each in ancestry(plan, model):
            node = node.children.setdefault(names[each.step], Node())
        node.teachers.update(teachers[model.step])
        if not node.models:
            for corpus, family, direction in model.data:
                node.corpora.setdefault(family if by_family else corpus, []).append(direction)
        node.models.append(model.name)
    return root.children


def outline(plan: Plan) -> dict[str, Node]:
    """The tree by family, if there are too many models to read and that makes them fewer."""
    families = {model.model: model.family for model in plan.models}
    return tree(plan, by_family=True) if len(families) > max(READABLE, len(set(families.values()))) else {}


def ancestry(plan: Plan, model: Trained) -> list[Trained]:
    """A model after all that it was fine-tuned from, the oldest first."""
    parent = next((other for other in plan.models if other.name == model.parent), None)
    return [*ancestry(plan, parent), model] if parent else [model]


def teachers_of(plan: Plan, names: dict[str, str]) -> dict[str, set[str]]:
    """For each training in `names`, the models whose translations are in its training or dev data."""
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
