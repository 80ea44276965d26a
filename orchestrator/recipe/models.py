"""Builds a model that the recipe trains: its data, and the settings that hold for it."""

from dataclasses import replace
from typing import Any

from orchestrator.messages import suggest
from orchestrator.recipe.document import Key
from orchestrator.recipe.entries import Instance
from orchestrator.recipe.lookup import Lookup
from orchestrator.recipe.pretrained import MAX_LENGTH, UNUSED, as_it_is, unless_written
from orchestrator.recipe.recipe import Corpus, Model, Pair
from orchestrator.recipe.schema import ModelEntry
from orchestrator.recipe.settings import Mixing, Network, Text


def build_model(lookup: Lookup, instance: Instance[ModelEntry], common: dict[str, Any]) -> Model:
    """A model has its parent's toolkit, network and text, or else the recipe's, unless it has its own."""
    entry, key, settings, document = instance.entry, instance.key, lookup.settings, lookup.document
    if entry.pretrained and not entry.train:
        fields = dict(zip(("name", "base", "key"), instance.named, strict=True)) | common
        model = as_it_is(lookup, entry.pretrained, (*key, "pretrained"), **fields)
        return replace(model, network=own_network(model.network, instance))
    training = settings.training.at(document, "training")
    toolkit_key: Key = ("toolkit",)
    if parent := parent_of(lookup, instance):
        toolkit, toolkit_key, network, text = parent.toolkit, parent.toolkit_key, parent.network, parent.text
        vocabularies = parent.vocabularies
    elif entry.vocabulary:
        toolkit = settings.toolkit
        network, text = settings.network.at(document, "network"), settings.text.at(document, "text")
        vocabularies = tuple(
            lookup.vocabularies.one(n, instance, "vocabulary", s) for s, n in entry.vocabulary
        )
    else:
        raise lookup.error(key, "give either a vocabulary or a parent, whose vocabulary the model then has.")
    if entry.parent:
        training = training.refined(("finetuning",), settings.finetuning)
    training = training.refined((*key, "training"), entry.training)
    pretrained = parent.pretrained if parent else None
    if entry.toolkit and document.winner([toolkit_key[:-1], key], "toolkit") == (*key, "toolkit"):
        toolkit, toolkit_key = entry.toolkit, (*key, "toolkit")
    check_text(lookup, entry.text, (*key, "text"))
    train = pairs(lookup, instance, "train", entry.train)
    mixing = settings.mixing.at(document, "mixing").refined((*key, "mixing"), entry.mixing)
    model = Model(
        *instance.named,
        **common,
        stage=lookup.stage(instance),
        parent=parent,
        toolkit=toolkit,
        toolkit_key=toolkit_key,
        network=own_network(network, instance)
        if pretrained
        else network.refined((*key, "network"), entry.network),
        text=text.refined((*key, "text"), entry.text),
        vocabularies=vocabularies,
        train=train,
        validate=pairs(lookup, instance, "validate", entry.validate_),
        # Without a rate, the toolkit takes one that suits the pretrained model.
        training=unless_written(training, "learning_rate", None) if pretrained else training,
        mixing=mixing,
        weights=weights(lookup, instance, mixing, train),
        pretrained=pretrained,
    )
    check_settings(lookup, model)
    return model


def parent_of(lookup: Lookup, instance: Instance[ModelEntry]) -> Model | None:
    """The model that an entry starts from: its parent, its own `pretrained`, or else the recipe's."""
    entry = instance.entry
    if entry.parent:
        if isinstance(named := lookup.systems.one(entry.parent, instance, "parent"), Model):
            return named
        message = f"only a trained model can be a parent, not '{entry.parent}'."
        raise lookup.error((*instance.key, "parent"), message)
    own = "pretrained" in entry.model_fields_set
    pretrained = entry.pretrained if own else lookup.settings.pretrained
    key = (*(instance.key if own else ()), "pretrained")
    return as_it_is(lookup, pretrained, key, name=f"the pretrained {pretrained.name}") if pretrained else None


def own_network(network: Network, instance: Instance[ModelEntry]) -> Network:
    """The `network` of a model that is or was pretrained, of which only `max_length` is still to choose."""
    network = network.refined((*instance.key, "network"), instance.entry.network)
    for name in sorted(instance.entry.network.model_fields_set & UNUSED["network"]):
        if network.is_users(name):
            raise network.error(name, "a pretrained model has its own. Only max_length can be set.")
    return unless_written(network, "max_length", MAX_LENGTH)


def pairs(
    lookup: Lookup, model: Instance[ModelEntry], field: str, written: dict[str, list[str] | None]
) -> tuple[Pair, ...]:
    """The corpora and directions that a model trains or validates on."""
    found: list[Pair] = []
    for name, directions in written.items():
        key = (*model.key, field, name)
        for corpus, values in lookup.corpora.all(name, model, field, name) if directions else ():
            if corpus.use == "test" or (corpus.use, field) == ("dev", "train"):
                raise lookup.error(key, f"a model may not {field} on a {corpus.use} set.")
            for source, target in lookup.roles.directions(directions or [], values, key):
                pair = Pair(corpus, lookup.side(corpus, source, key), lookup.side(corpus, target, key))
                if field == "train" and pair in found:
                    raise lookup.error(key, f"{pair} is listed twice. Give it a weight under mixing.weights.")
                found.append(pair)
    if not found:
        raise lookup.error((*model.key, field), "this names no corpus.")
    return tuple(dict.fromkeys(found))


def weights(
    lookup: Lookup, model: Instance[ModelEntry], mixing: Mixing, train: tuple[Pair, ...]
) -> tuple[float, ...]:
    """The weight of each pair. A corpus's full name counts before one that stands for several."""
    found: dict[Corpus, float] = {}
    for name in sorted(mixing.weights, key=len):
        key = mixing.key("weights", name)
        for instance in lookup.corpora.names.all(name, model.values, key):
            meant = (lookup.inputs.stand_in(instance) or instance).name
            found |= {pair.corpus: mixing.weights[name] for pair in train if pair.corpus.name == meant}
        if name in model.entry.mixing.weights and not any(name in (c.name, c.base) for c in found):
            raise lookup.error(key, f"'{model.name}' does not train on '{name}'.")
    return tuple(found.get(pair.corpus, 1) for pair in train)


def check_text(lookup: Lookup, text: Text, key: Key) -> None:
    """Check the names in a `text` section."""
    languages = lookup.roles.languages
    if text.metrics and key != ("text",):
        raise lookup.error(
            (*key, "metrics"), "all systems are scored alike, so this belongs at the top level."
        )
    for section in ("tokenizers", "metrics"):
        for code in getattr(text, section).keys() - languages:
            message = f"'{code}' is not a language here. {suggest(code, languages)}"
            raise lookup.error((*key, section, code), message)
    bases = [item.base for item in lookup.inputs.found.values() if item.use == "train"]
    for index, name in enumerate(text.truecase):
        if name not in bases:
            message = f"there is no training input '{name}'. {suggest(name, bases)}"
            raise lookup.error((*key, "truecase", index), message)


def check_settings(lookup: Lookup, model: Model) -> None:
    """Refuse settings that do not fit one another, or with which a model could not load its parent."""
    if (parent := model.parent) and model.toolkit != parent.toolkit:
        message = f"'{model.name}' could not load its parent '{parent.name}', which has the toolkit"
        raise lookup.error(model.toolkit_key, f"{message} {parent.toolkit}.")
    if not model.pretrained:
        check_own_network(model)
        check_from_scratch(lookup, model)
    if fault := model.training.fault():
        raise model.training.error(fault[0], f"for '{model.name}', {fault[1]}")


def check_from_scratch(lookup: Lookup, model: Model) -> None:
    """Refuse to train a model that is not pretrained as briefly as the pretrained ones beside it."""
    training = model.training
    if names := [
        n for n in sorted(training.model_fields_set) if lookup.document.origin(training.key(n)).for_pretrained
    ]:
        raise lookup.error(
            model.key,
            f"this is not pretrained, but would get the {', '.join(names)} of `with_pretrained`. Write those "
            "in its own `training`. Or run once more without `pretrained`, and use `orch compare`.",
        )


def check_own_network(model: Model) -> None:
    """Refuse what does not fit a model that is not pretrained."""
    network, parent = model.network, model.parent
    if model.training.lora:
        raise model.training.error("lora", f"LoRA is for pretrained models, and '{model.name}' is none.")
    if parent:
        cannot = f"'{model.name}' could not load its parent '{parent.name}', which has"
        for name in sorted({"subwords", "lossless"}.intersection(model.text.differences(parent.text))):
            raise model.text.error(name, f"{cannot} other subwords.")
        for name in network.differences(parent.network):
            raise network.error(name, f"{cannot} {name} = {getattr(parent.network, name)}.")
    if fault := network.fault():
        raise network.error(fault[0], f"for '{model.name}', {fault[1]}")
    if network.tied_embeddings == "all" and len(set(model.vocabularies)) > 1:
        raise network.error("tied_embeddings", f"'all' needs one vocabulary, and '{model.name}' has two.")
    if model.text.tag_position == "none" and len(model.targets) > 1:
        targets = ", ".join(sorted(model.targets))
        raise model.text.error("tag_position", f"'{model.name}' needs a tag to choose among {targets}.")


def mismatch(a: Model, b: Model) -> str | None:
    """What keeps two models from reading and writing the same subwords, if anything does."""
    text = a.text.differences(b.text) or a.root.text.differences(b.root.text)
    differences = {
        "their toolkit": a.toolkit != b.toolkit,
        "their vocabulary": a.vocabularies != b.vocabularies,
        "network.max_length": a.network.max_length != b.network.max_length,
        f"text.{', text.'.join(text)}": bool(text),
    }
    return next((name for name, differs in differences.items() if differs), None)
