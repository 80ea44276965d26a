"""A recipe's layers as one, which gives the same steps."""

import io
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, cast

from ruamel.yaml import YAML

from orchestrator.recipe.document import Document, Key, dotted, merged
from orchestrator.recipe.recipe import Recipe
from orchestrator.recipe.recorded import SECTION, Record

# Where a top-level setting can be written again for less than all. * is any name.
LEVELS = {
    "training": ["finetuning", "models.*.training"],
    "decoding": ["bulk_decoding", "models.*.decoding", "corpora.*.decoding"],
    "filter": ["data.*.filter", "inputs.*.default.filter"],
} | {name: [f"models.*.{name}"] for name in ("toolkit", "network", "text", "mixing")}
HEAD = """\
# Variant {variant}, with all its layers written out. `orch recipe THIS_FILE` runs it again.
# Its files are looked for beside this one, then in --data-dir, then where they were. Other data is refused.
"""


def leaves(value: Any, key: Key = (), depth: int = 99) -> Iterator[tuple[Key, Any]]:
    """Each value that is no mapping or lies `depth` keys deep, with its key."""
    if isinstance(value, dict) and depth:
        for name, inner in value.items():
            yield from leaves(inner, (*key, name), depth - 1)
    else:
        yield key, value


def refinements(document: Document) -> dict[Key, list[Key]]:
    """For the top-level key of a setting, the keys at which it is written at more specific levels."""
    found: dict[Key, list[Key]] = {}
    for section, levels in LEVELS.items():
        for pattern in (level.split(".") for level in levels):
            for level, settings in leaves(document.values, depth=len(pattern)):
                if len(level) == len(pattern) and all(p in ("*", level[n]) for n, p in enumerate(pattern)):
                    for setting, _ in leaves(settings, depth=2):
                        found.setdefault((section, *setting), []).append((*level, *setting))
    return found


def flatten(document: Document) -> tuple[dict[str, Any], list[list[str]]]:
    """Return the values as one layer, in which the more specific level wins, and a Record's `later`.

    A value that has lost to a later top-level one is replaced by it. Between other levels the winner may
    depend on the model or the corpus, so their order is kept.
    """
    values = {k: v for k, v in document.values.items() if k not in ("extends", "profile", "profiles")}
    later: dict[int, list[str]] = {}
    for general, keys in refinements(document).items():
        top = document.origin(general).layer if document.holds(general) else -1
        layers = {key: max(top - 1, document.origin(key).layer) for key in keys}
        for key, layer in layers.items():
            if document.origin(key).layer < top:
                winner = reduce(lambda inner, name: inner[name], general, cast(Any, values))
                values = replaced(values, key, winner)
            if layer > min(layers.values()):
                later.setdefault(layer, []).append(dotted(key))
    return values, [later[layer] for layer in sorted(later)]


def replaced(values: Any, key: Key, value: Any) -> Any:
    return values | {key[0]: replaced(values[key[0]], key[1:], value)} if key else value


def settings(recipe: Recipe) -> dict[str, Any]:
    """Every setting by its dotted key, with the defaults of the top level, for comparing variants."""
    unset = {"extends", "profile", "profiles", "data", "filter", "finetuning", "bulk_decoding"}
    defaults = recipe.settings.model_dump(mode="json", exclude=unset, warnings=False)
    found = leaves(merged(defaults, flatten(recipe.document)[0]))
    return {dotted(key): value for key, value in found if value or key[-2:-1] != ("tuned",)}


def folders(document: Document) -> dict[str, str | None]:
    """The folder of each key, where it is not that of the key above. It also tells what the user wrote."""
    found: dict[str, str | None] = {}
    for key, _ in leaves(flatten(document)[0]):
        above: Path | None = None
        for part in (key[:n] for n in range(len(key) + 1)):
            if (folder := document.origin(part).folder) != above:
                found[dotted(part)], above = str(folder) if folder else None, folder
    return found


def as_yaml(recipe: Recipe, variant: str, options: list[str], checksums: dict[str, dict[str, str]]) -> str:
    values, later = flatten(recipe.document)
    record = Record(
        name=recipe.name,
        options=options,
        later=later,
        folders=folders(recipe.document),
        templates=[
            str(folder) for folder in dict.fromkeys(recipe.folders) if (folder / "templates").is_dir()
        ],
        checksums=checksums,
    )
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width, yaml.representer.sort_base_mapping_type_on_output = 10_000, False
    profile = {"profile": recipe.profile} if recipe.profile else {}
    yaml.dump(profile | values, text)
    text.write("\n")
    yaml = YAML()
    yaml.width = 10_000
    yaml.dump({SECTION: record.model_dump(exclude_defaults=True)}, text)
    return HEAD.format(variant=variant) + text.getvalue()
