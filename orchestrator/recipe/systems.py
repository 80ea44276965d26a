"""Builds a recipe's systems from the entries under `models`, and refuses those that could not work."""

from collections.abc import Iterable
from typing import Any

from orchestrator.messages import suggest
from orchestrator.recipe.document import Key
from orchestrator.recipe.entries import Instance
from orchestrator.recipe.lookup import Lookup
from orchestrator.recipe.models import build_model, mismatch, pairs
from orchestrator.recipe.recipe import (
    Chain,
    Ensemble,
    Input,
    Leg,
    Model,
    Outputs,
    Pair,
    Program,
    System,
    models_of,
)
from orchestrator.recipe.schema import ModelEntry


def build_system(lookup: Lookup, instance: Instance[ModelEntry]) -> System:
    entry, key = instance.entry, instance.key
    pivots = [lookup.roles.language(role, instance.values, (*key, "through")) for role in entry.through]
    files = output_files(lookup, instance)
    directions = lookup.roles.directions(entry.evaluate, instance.values, (*key, "evaluate"))
    sets = files or test_pairs(lookup, instance, directions)
    tests = [test for test in sets if test.corpus.use in lookup.settings.score_on]
    if entry.stage:
        lookup.stage(instance)
    label = entry.system or instance.name
    starts = [f"{label}.".find(f".{value}.") for value in instance.values.values()]
    common: dict[str, Any] = {
        "label": label,
        "variation": label[min((n for n in starts if n >= 0), default=len(label)) :],
        "tests": tuple(t for t in tests if not (entry.chain and {t.source, t.target}.intersection(pivots))),
        "unscored": tuple(
            f"{a}-{b}" for a, b in directions if (a, b) not in {(t.source, t.target) for t in tests}
        ),
        "through": pivots[0] if pivots and not entry.chain else None,
        "decoding": lookup.settings.decoding.at(lookup.document, "decoding").refined(
            (*key, "decoding"), entry.decoding
        ),
    }
    if entry.outputs:
        return Outputs(*instance.named, **common, files=files)
    system: System
    if entry.command:
        system = Program(*instance.named, **common, command=lookup.command(instance, "command"))
    elif entry.chain:
        members = [lookup.systems.one(name, instance, "chain", n) for n, name in enumerate(entry.chain)]
        system = Chain(
            *instance.named,
            **common,
            members=tuple(members),
            pivots=tuple(pivots),
            own_decoding=entry.decoding,
        )
    elif entry.ensemble:
        system = Ensemble(*instance.named, **common, members=ensemble_members(lookup, instance))
    else:
        system = build_model(lookup, instance, common)
    for (_, pivot), legs in system.routes().items():
        check_legs(lookup, legs, (*key, "through" if pivot else "evaluate"))
    return system


def test_pairs(
    lookup: Lookup, instance: Instance[ModelEntry], directions: list[tuple[str, str]]
) -> Iterable[Pair]:
    """Each direction of `evaluate`, on each set that has both sides. A model's dev sets are its own."""
    entry = instance.entry
    validated = entry.validate_ and {p.corpus for p in pairs(lookup, instance, "validate", entry.validate_)}
    return (
        Pair(item, *direction)
        for item in lookup.inputs.found.values()
        if lookup.inputs.names.by_name[item.name].fits(instance.values)
        if item.use == "test" or not validated or item in validated
        for direction in directions
        if set(direction) <= set(item.sides)
    )


def output_files(lookup: Lookup, instance: Instance[ModelEntry]) -> dict[Pair, tuple[str, Key]]:
    """The file for each test set and direction. A direction is written de-fr, x-y or x -> y."""
    files = {}
    roles = lookup.roles.single | instance.values
    for name, paths in instance.entry.outputs.items():
        corpus = lookup.corpora.one(name, instance, "outputs", name)
        if not isinstance(corpus, Input) or corpus.use == "train":
            raise lookup.error((*instance.key, "outputs", name), "only a dev or test set can be scored.")
        ends = {code: code for code in corpus.sides} | {r: x for r, x in roles.items() if x in corpus.sides}
        known = {f"{a}-{b}": Pair(corpus, s, t) for a, s in ends.items() for b, t in ends.items() if s != t}
        for direction, path in paths.items():
            key = (*instance.key, "outputs", name, direction)
            if (pair := known.get(direction.replace(" ", "").replace("->", "-"))) is None:
                raise lookup.error(key, f"'{name}' has no such direction. {suggest(direction, known)}")
            if pair in files:
                raise lookup.error(key, f"{pair} is given twice.")
            files[pair] = path, key
    return files


def ensemble_members(lookup: Lookup, instance: Instance[ModelEntry]) -> tuple[Model, ...]:
    members: list[Model] = []
    for number, name in enumerate(instance.entry.ensemble):
        key, member = (
            (*instance.key, "ensemble", number),
            lookup.systems.one(name, instance, "ensemble", number),
        )
        if not isinstance(member, Model):
            raise lookup.error(key, f"only trained models can decode together, and '{name}' is none.")
        if member in members:
            raise lookup.error(key, f"'{name}' is listed twice. Name it once for an ensemble of its seeds.")
        if members and (difference := mismatch(member, members[0])):
            message = f"'{name}' and '{members[0].name}' cannot decode together: they differ in {difference}."
            raise lookup.error(key, message)
        members.append(member)
    if len(members) == 1 == len(lookup.settings.seeds):
        message = "one model makes an ensemble of its seeds, so give several, as in `seeds: [1, 2]`."
        raise lookup.error((*instance.key, "ensemble"), message)
    return tuple(members)


def check_legs(lookup: Lookup, legs: list[Leg], key: Key) -> list[Leg]:
    """The legs, once each one's system is sure to be able to write its language."""
    for leg in legs:
        if isinstance(leg.system, Outputs):
            raise lookup.error(key, f"'{leg.system.name}' is only files, so it cannot translate.")
        if len(legs) > 1 and leg.source == leg.target:
            raise lookup.error(key, f"'{leg.system.name}' would translate {leg.source} into itself.")
        for model in (m for m in models_of(leg.system) if m.train):  # a pretrained one checks for itself
            if leg.target not in model.targets:
                raise lookup.error(key, f"'{model.name}' never trains on {leg.target} as a target.")
            if len(legs) > 1 and leg.source not in model.sources:
                raise lookup.error(key, f"'{model.name}' never trains on {leg.source} as a source.")
    return legs
