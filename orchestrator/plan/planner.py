"""From a recipe to its plan."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator import files
from orchestrator.plan.commands import Commands
from orchestrator.plan.data import Data
from orchestrator.plan.export import plan_export
from orchestrator.plan.graph import Graph
from orchestrator.plan.plan import Plan, Trained, row
from orchestrator.plan.readable import plan_links
from orchestrator.plan.replica import Replica
from orchestrator.plan.scoring import Scoring
from orchestrator.plan.sources import Sources
from orchestrator.plan.text import Texts
from orchestrator.plan.toolkits import Toolkit, Toolkits
from orchestrator.recipe.recipe import Chain, Ensemble, Model, Outputs, Program, Recipe, System
from orchestrator.recipe.schema import Pretrained


@dataclass(frozen=True)
class Planned:
    plan: Plan
    toolkits: list[Toolkit]
    missing: list[str]  # local files that are not there, each with what to do


def make_plan(
    recipe: Recipe,
    data_dir: Path,
    options: Sequence[str] = (),
    existing: Iterable[str] = (),
    digest: Callable[[Path], str] = files.digest,
) -> Planned:
    settings, graph = recipe.settings, Graph(Toolkits(recipe.folders), existing)
    sources = Sources(recipe, graph, data_dir, digest)
    data = Data(recipe, graph, sources)
    data.plan()
    texts = Texts(graph, data, Commands(recipe.document, digest))
    replicas: list[Replica] = []
    for seed in settings.seeds:
        Replica(texts, seed, replicas)
    for setting in ("bulk_decoder", "test_decoder"):
        if (name := getattr(settings, setting)) != "toolkit":
            replicas[0].trainings.toolkit(name, "convert", (setting,))
    models = [trained(replica, model) for replica in replicas for model in recipe.models.values()]
    scores = [score for replica in replicas for score in Scoring(replica).plan()]
    if not scores:
        graph.note(
            f"there is no {' or '.join(settings.score_on)} set to evaluate on, so there will be no scores."
        )
    for system in recipe.systems.values() if scores else ():
        if system.unscored:
            graph.note(f"{system.name} has no set to be scored on for {', '.join(system.unscored)}.")
    exports = {
        name + replica.suffix: export
        for replica in replicas
        for name, system in recipe.systems.items()
        if (export := plan_export(replica, system, scores))
    }
    plan_links(replicas, scores)
    plan = Plan(
        name=recipe.name,
        title=settings.title,
        about=settings.about,
        profile=recipe.profile,
        options=list(options),
        stages=recipe.stages,
        steps=graph.steps,
        links=graph.links,
        models=models,
        others={name: about for name, system in recipe.systems.items() if (about := described(system))},
        scores=scores,
        metrics=Scoring(replicas[0]).metrics,
        round_trips=list(texts.round_trips),
        tables={
            title: list(dict.fromkeys(row(route.system.label, route.pivot) for route in routes))
            for title, routes in recipe.tables.items()
        },
        published=settings.published.model_dump() if settings.published else None,
        notes=graph.notes,
        revisions=graph.plumbing.description.revisions,
        exports=exports,
    )
    used = {folder for step in plan.steps.values() for folder in step.toolkits}
    toolkits = [toolkit for toolkit in graph.toolkits.loaded.values() if toolkit.dir in used]
    return Planned(plan, toolkits, list(sources.missing.values()))


def trained(replica: Replica, model: Model) -> Trained:
    weights = replica.trainings.train(model)
    return Trained(
        name=weights.name,
        model=model.name,
        family=model.base,
        seed=replica.seed,
        step=weights.dir,
        parent=model.parent.name + replica.suffix * bool(model.parent.train) if model.parent else None,
        source_vocabulary=weights.source.dir,
        target_vocabulary=weights.target.dir,
        data=[[p.corpus.name, p.corpus.base, f"{p.source}-{p.target}"] for p in model.train],
    )


def described(system: System) -> str | None:
    """A sentence for the report about a system that is not trained."""
    match system:
        case Model(train=(), pretrained=Pretrained(name=name)):
            return f"The pretrained model {name}, as it is."
        case Ensemble(members=[model]):
            return f"An ensemble of the seeds of {model.name}."
        case Ensemble():
            return f"An ensemble of {', '.join(model.name for model in system.members)}."
        case Chain():
            members = ", then ".join(member.name for member in system.members)
            return f"A chain through {', '.join(system.pivots)}: {members}."
        case Program():
            return f"The command {system.command.text}"
        case Outputs():
            return f"Translations made elsewhere: {', '.join(path for path, _ in system.files.values())}"
    return None
