"""Loads a recipe: validates it, and looks up every name in it."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.recipe import layers
from orchestrator.recipe.checked import validate
from orchestrator.recipe.corpora import build_corpus, build_vocabulary
from orchestrator.recipe.document import Key
from orchestrator.recipe.lookup import Lookup
from orchestrator.recipe.models import check_text
from orchestrator.recipe.pretrained import untouched
from orchestrator.recipe.recipe import Comparison, Recipe, Route, System
from orchestrator.recipe.schema import Published, Settings
from orchestrator.recipe.systems import build_system


def load(
    name: str, profile: str | None = None, settings: Sequence[str] = (), data_dir: Path | None = None
) -> Recipe:
    """The recipe that a built-in name or a file, a profile and some `KEY=VALUE` settings make."""
    stack = layers.stack(name, profile, settings, data_dir)
    document = stack.document
    validated = validate(Settings, document.values, document)
    lookup = Lookup(validated, document, build_corpus, build_vocabulary, build_system)
    check_text(lookup, validated.text, ("text",))
    systems = {name: lookup.systems.build(i) for name, i in lookup.systems.names.by_name.items()}
    baseline = untouched(lookup, systems)
    systems = {**baseline, **systems}
    first = [Route(system, False) for system in baseline.values()]
    present = [i for i in lookup.inputs.instances if i.name in lookup.inputs.found] + lookup.derived
    corpora = {instance.name: lookup.corpora.build(instance) for instance in present}
    for instance in lookup.vocabularies.names.by_name.values():
        lookup.vocabularies.build(instance)
    check_labels(lookup, systems)
    if validated.published:
        check_published(lookup, validated.published)
    return Recipe(
        name=stack.record.name if stack.record else Path(name).stem,
        record=stack.record,
        profile=stack.profile,
        profiles=stack.profiles,
        folders=stack.folders,
        document=document,
        settings=validated,
        stages=["data", *lookup.stages, "evaluate"],
        languages=lookup.roles.languages,
        text=validated.text.at(document, "text"),
        inputs=lookup.inputs.found,
        corpora=corpora,
        systems=systems,
        comparisons=comparisons(lookup),
        tables={
            title: first + table(lookup, title, rows) for title, rows in validated.tables.items() if rows
        },
    )


def check_labels(lookup: Lookup, systems: dict[str, System]) -> None:
    """Refuse two systems whose scores would fall into one cell of the tables."""
    scored: dict[tuple[str, ...], System] = {}
    for system in systems.values():
        for test in system.tests:
            cell = (system.label, test.corpus.base, test.source, test.target)
            if scored.setdefault(cell, system) is not system:
                message = f"'{scored[cell].name}' has scores under this name already."
                raise lookup.error((*system.key, "system"), message)


def check_published(lookup: Lookup, published: Published) -> None:
    if len(set(published.columns)) < (columns := len(published.columns)):
        raise lookup.error(("published", "columns"), "a column is given twice.")
    for name, row in published.bleu.items():
        if len(row) != columns:
            message = f"this has {len(row)} figures for {columns} columns. Write null for a missing one."
            raise lookup.error(("published", "bleu", name), message)


def routes(lookup: Lookup, rows: list[str], values: dict[str, str], key: Key) -> list[Route]:
    """The routes that some rows of a table or a comparison mean. A model that was removed has none."""
    found = []
    for number, row in enumerate(rows):
        name, pivot = row.removesuffix(" (pivot)"), row.endswith(" (pivot)")
        removed = lookup.settings.models.get(name, {}) is None
        for instance in [] if removed else lookup.systems.names.all(name, values, (*key, number)):
            system, entry = lookup.systems.build(instance), instance.entry
            if not (entry.evaluate or entry.outputs) or (pivot and not system.through):
                lacking = "`through` to be scored by" if pivot else "`evaluate`"
                raise lookup.error((*key, number), f"'{name}' has no {lacking}.")
            found.append(Route(system, pivot))
    return found


def comparisons(lookup: Lookup) -> list[Comparison]:
    found = []
    for name, entry in lookup.settings.comparisons.items():
        for route in routes(lookup, entry.systems, {}, ("comparisons", name, "systems")) if entry else ():
            assert entry
            values = lookup.systems.names.by_name[route.system.name].values
            against = routes(lookup, entry.against, values, ("comparisons", name, "against"))
            found.append(Comparison(entry.mark, route, tuple(other for other in against if other != route)))
    return found


def table(lookup: Lookup, title: str, rows: list[str]) -> list[Route]:
    """A table's rows in the order written, grouped by the values of `each` that their labels hold."""
    groups: dict[str, list[Route]] = {}
    for route in routes(lookup, rows, {}, ("tables", title)):
        groups.setdefault(route.system.variation, []).append(route)
    return [route for group in groups.values() for route in group]
