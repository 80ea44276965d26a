"""Pretrained models: one as it is, and the settings of those that descend from one."""

from dataclasses import replace
from typing import Any

from orchestrator.messages import suggest
from orchestrator.recipe.document import Key
from orchestrator.recipe.levels import Section
from orchestrator.recipe.lookup import Lookup
from orchestrator.recipe.recipe import Model, System
from orchestrator.recipe.schema import Pretrained
from orchestrator.recipe.settings import Network

UNTOUCHED = "untouched"  # the system that a top-level `pretrained` adds
MAX_LENGTH = 256
UNUSED = {  # the settings that a pretrained model brings along
    "network": Network.model_fields.keys() - {"max_length"},
    "text": {"tokenizers", "truecase", "subwords", "lossless", "tag_position"},
}


def as_it_is(lookup: Lookup, pretrained: Pretrained, key: Key, /, **fields: Any) -> Model:
    """The model that `pretrained` names at a key. `fields` make it a system of its own."""
    settings, document, languages = lookup.settings, lookup.document, lookup.roles.languages
    for code in sorted(pretrained.languages.keys() - languages):
        message = f"'{code}' is not a language here. {suggest(code, languages)}"
        raise lookup.error((*key, "languages", code), message)
    model = Model(
        name=UNTOUCHED,
        base=UNTOUCHED,
        key=key[:-1],
        label=UNTOUCHED,
        variation="",
        tests=(),
        unscored=(),
        through=None,
        decoding=settings.decoding.at(document, "decoding"),
        stage="prepare",
        parent=None,
        toolkit=pretrained.toolkit,
        toolkit_key=(*key, "toolkit"),
        network=unless_written(settings.network.at(document, "network"), "max_length", MAX_LENGTH),
        text=settings.text.at(document, "text"),
        vocabularies=(),
        train=(),
        validate=(),
        training=settings.training.at(document, "training"),
        mixing=settings.mixing,
        weights=(),
        pretrained=pretrained,
    )
    return replace(model, **fields)


def unless_written[S: Section](section: S, setting: str, value: Any) -> S:
    """Replace a setting that the user did not write, since a built-in recipe chose it for its own network."""
    return section if section.is_users(setting) else section.model_copy(update={setting: value})


def untouched(lookup: Lookup, systems: dict[str, System]) -> dict[str, Model]:
    """The top-level pretrained model as it is, scored wherever a model is, unless the name is taken."""
    if not (pretrained := lookup.settings.pretrained) or UNTOUCHED in lookup.settings.models:
        return {}
    tests = (test for system in systems.values() if isinstance(system, Model) for test in system.tests)
    return {UNTOUCHED: as_it_is(lookup, pretrained, ("pretrained",), tests=tuple(dict.fromkeys(tests)))}
