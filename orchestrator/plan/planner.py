"""From a recipe to its plan."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator import files
from orchestrator.messages import suggest
from orchestrator.plan.data import Data
from orchestrator.plan.decoding import Decoders
from orchestrator.plan.evaluation import Evaluation
from orchestrator.plan.exports import Exports
from orchestrator.plan.graph import Graph
from orchestrator.plan.models import Models
from orchestrator.plan.plan import Plan, Trained, row
from orchestrator.plan.sources import Sources
from orchestrator.plan.text import Text
from orchestrator.plan.toolkits import Toolkit, Toolkits
from orchestrator.recipe.document import Key
from orchestrator.recipe.recipe import Recipe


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
    settings, toolkits = recipe.settings, Toolkits(recipe.folders)
    trainer, subwords = choose_toolkits(recipe, toolkits)
    graph = Graph(toolkits, existing)
    sources = Sources(recipe, graph, data_dir, digest)
    data = Data(recipe, graph, sources)
    data.plan()
    text = Text(recipe, graph, data, subwords)
    decoders = Decoders(recipe, graph, text, trainer)
    trained, scores, networks = [], [], []
    for seed in settings.seeds:
        models = Models(recipe, graph, text, decoders, seed)
        for model in recipe.models.values():
            network = models.network(model.name)
            networks.append(network)
            trained.append(
                Trained(
                    name=network.name,
                    model=model.name,
                    seed=seed,
                    step=network.dir,
                    parent=model.parent and model.parent + models.suffix,
                    source_vocabulary=network.source.dir,
                    target_vocabulary=network.target.dir,
                    data=[str(pair) for pair in model.train],
                )
            )
        scores += Evaluation(models).plan()
    if not scores:
        graph.note(
            f"there is no {' or '.join(settings.score_on)} set, so there will be models and no scores."
        )
    exports = Exports(decoders)
    plan = Plan(
        name=recipe.name,
        title=settings.title,
        about=settings.about,
        profile=recipe.profile,
        options=list(options),
        stages=recipe.stages,
        steps=graph.steps,
        links=graph.links,
        models=trained,
        scores=scores,
        tables={
            title: list(
                dict.fromkeys(row(recipe.models[route.model].system, route.pivot) for route in routes)
            )
            for title, routes in recipe.tables.items()
        },
        published=settings.published.model_dump() if settings.published else None,
        notes=graph.notes,
        revisions=graph.plumbing.description.revisions,
        exports={network.name: exports.plan(network) for network in networks},
        scripts=exports.scripts,
    )
    used = {folder for step in plan.steps.values() for folder in step.toolkits}
    return Planned(
        plan, [t for t in toolkits.loaded.values() if t.dir in used], list(sources.missing.values())
    )


def choose_toolkits(recipe: Recipe, toolkits: Toolkits) -> tuple[Toolkit, Toolkit]:
    """The toolkits that train and that learn subwords."""
    settings = recipe.settings

    def need(name: str, choices: list[str], key: Key) -> None:
        if name not in choices:
            raise recipe.document.error(key, f"'{name}' is not a choice here. {suggest(name, choices)}")

    need(settings.toolkit, toolkits.able("train"), ("toolkit",))
    for setting in ("bulk_decoder", "test_decoder"):
        need(getattr(settings, setting), ["toolkit", *toolkits.able("convert")], (setting,))
    trainer = toolkits[settings.toolkit]
    subwords = settings.text.subwords or trainer.description.subwords
    need(subwords, toolkits.able("learn"), ("text", "subwords"))
    if refused := trainer.refused("network", settings.network):
        raise recipe.document.error(("network", refused[0]), refused[1])
    return trainer, toolkits[subwords]
