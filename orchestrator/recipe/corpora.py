"""Builds a recipe's corpora and vocabularies from their entries."""

from dataclasses import replace
from typing import Any

from orchestrator.recipe.entries import Instance
from orchestrator.recipe.lookup import Lookup
from orchestrator.recipe.recipe import Corpus, Input, Rewriting, Sample, Translation, Vocabulary, models_of
from orchestrator.recipe.schema import CorpusEntry, InputEntry, VocabularyEntry
from orchestrator.recipe.systems import check_legs


def build_corpus(lookup: Lookup, instance: Instance[Any]) -> Corpus:
    entry = instance.entry
    if other := lookup.inputs.stand_in(instance):
        return lookup.corpora.build(other)
    if isinstance(entry, InputEntry):
        return given(lookup, instance)
    field = "sample" if entry.sample else "translate" if entry.translate else "on"
    of = lookup.corpora.one(getattr(entry, field), instance, field)
    if entry.translate:
        return translation(lookup, instance, of)
    common = *instance.named, lookup.stage(instance, "prepare" if isinstance(of, Input) else of.stage), of.use
    if entry.sample:
        return Sample(*common, of.sides, of, entry.lines, entry.filter)
    key = (*instance.key, "sides")
    columns = [lookup.side(of, code, key) for code in lookup.roles.listed(entry.sides, instance.values, key)]
    return Rewriting(*common, of.sides, of, lookup.command(instance, "run"), tuple(columns) or of.sides)


def given(lookup: Lookup, instance: Instance[InputEntry]) -> Input:
    if (item := lookup.inputs.found.get(instance.name)) is None:
        *_, user, _ = lookup.path.values()
        raise lookup.error(user.key, f"this needs '{instance.name}', which `data:` does not give.")
    for name in item.exclude:  # to find a cycle among them
        lookup.corpora.build(replace(lookup.corpora.names.by_name[name], key=lookup.inputs.found[name].key))
    return item


def translation(lookup: Lookup, instance: Instance[CorpusEntry], of: Corpus) -> Translation:
    entry, values, key = instance.entry, instance.values, instance.key
    system = lookup.systems.one(entry.model or "", instance, "model")
    source = lookup.side(of, lookup.roles.language(entry.from_ or "", values, (*key, "from")), (*key, "from"))
    legs = {}
    for target in lookup.roles.listed(entry.into, values, (*key, "into")):
        legs[target] = [
            replace(leg, decoding=bulk.refined((*key, "decoding"), entry.decoding))
            for leg in check_legs(lookup, system.legs(source, target), (*key, "into"))
            for bulk in [leg.decoding.refined(("bulk_decoding",), lookup.settings.bulk_decoding)]
        ]
        if entry.decoding.model_fields_set and not any(models_of(leg.system) for leg in legs[target]):
            raise lookup.error(
                (*key, "decoding"), f"'{system.name}' is a command, which decodes as it likes."
            )
    sides = tuple(dict.fromkeys([*of.sides, *legs]))
    return Translation(*instance.named, lookup.stage(instance), of.use, sides, of, legs, entry.mark)


def build_vocabulary(lookup: Lookup, instance: Instance[VocabularyEntry]) -> Vocabulary:
    learn = []
    for name, roles in instance.entry.learn.items():
        key = (*instance.key, "learn", name)
        for corpus, values in lookup.corpora.all(name, instance, "learn", name):
            learn += [(corpus, lookup.side(corpus, x, key)) for x in lookup.roles.listed(roles, values, key)]
            if corpus.use == "test":
                raise lookup.error(key, "subwords may not be learned from a test set.")
    return Vocabulary(*instance.named, tuple(learn), instance.entry.merges, instance.entry.size)
