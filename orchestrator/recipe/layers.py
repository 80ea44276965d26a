"""One document from a chain of `extends`, a profile and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from orchestrator.messages import UserError, suggest
from orchestrator.recipe import document as documents
from orchestrator.recipe.document import Document, Origin
from orchestrator.recipe.recorded import Record, take_record
from orchestrator.recipe.schema import ENTRIES
from orchestrator.recipe.settings import TUNABLE
from orchestrator.recipe.source import Source

MAX_CHAIN = 10
PRETRAINED = "with_pretrained"
BUILT_IN = Path(str(files("orchestrator.recipes")))


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}


@dataclass(frozen=True)
class Layers:
    document: Document
    folders: list[Path]  # where the user's templates are: the experiment's first, then its ancestors'
    profile: str
    profiles: list[str]
    record: Record | None  # if the experiment is a variants/ID.yaml


def stack(
    name: str,
    profile: str | None = None,
    settings: Sequence[str] = (),
    data_dir: Path | None = None,
    pretrained: bool = False,
) -> Layers:
    chain = read_chain(name)
    records = {p: take_record(file, [p.parent, *filter(None, [data_dir])]) for p, file in chain.items()}
    if (record := next(iter(records.values()))) and profile not in (
        None,
        chain[next(iter(chain))].values.get("profile"),
    ):
        raise UserError(f"{name} is a recorded variant, so it has no other profile.")
    profiles = list(dict.fromkeys(p for file in reversed(chain.values()) for p in profiles_of(file)))
    chooser = next((file for file in chain.values() if "profile" in file.values), None)
    chosen = profile or str(chooser.values["profile"] if chooser else next(iter(profiles), ""))
    if profiles and chosen not in profiles:
        message = f"there is no profile '{chosen}'. {suggest(chosen, profiles)}"
        raise chooser.error(["profile"], message) if chooser and not profile else UserError(message)

    document, numbers = Document(), count()
    published_with = None
    for path, file in reversed(chain.items()):
        layers = [file, file.part("profiles", chosen)] if chosen in profiles_of(file) else [file]
        if pretrained:
            layers += [
                for_pretrained(each) for each in layers if isinstance(each.values.get(PRETRAINED), dict)
            ]
        if brings_own_data(layers, document):
            document.remove("data")
            document.remove("about")  # it describes that data
        for layer in layers:
            lay(document, layer, next(numbers))
            if "published" in layer.values:
                published_with = subject(document)
        for keys in own.later if (own := records[path]) else []:
            number, raised = next(numbers), [key for key in file.origins if documents.dotted(key) in keys]
            document.origins |= {key: replace(file.origins[key], layer=number) for key in raised}
    document.origins[()] = next(iter(chain.values())).origins[()]
    command_line = next(numbers)  # one layer, so that no `--set` undoes a more specific one
    for setting in settings:
        assign(document, setting, command_line)
    if document.values.get("pretrained") and not pretrained:  # any layer may be the one to say so
        return stack(name, profile, settings, data_dir, pretrained=True)
    if isinstance(document.values.get(PRETRAINED), dict):
        document.remove(PRETRAINED)  # it has done its work, and a recorded variant must not apply it again
    if subject(document) != published_with:
        document.remove("published")
    folders = [Path(f) for p, own in records.items() for f in (own.templates if own else [str(p.parent)])]
    return Layers(document, [f for f in folders if f != BUILT_IN.resolve()], chosen, profiles, record)


def for_pretrained(layer: Document) -> Document:
    """A layer's `with_pretrained` section, as a layer whose values are known to come from there."""
    part = layer.part(PRETRAINED)
    return Document(part.values, {key: replace(o, for_pretrained=True) for key, o in part.origins.items()})


def brings_own_data(layers: list[Document], parent: Document) -> bool:
    """Such a file takes no data from its parent. One that only adds inputs, with their data, does."""
    own = reduce(documents.merged, (layer.values for layer in layers))
    data, inputs, old = (
        set(names) if isinstance(names, dict) else set()
        for names in (own.get("data"), own.get("inputs"), parent.values.get("inputs"))
    )
    return "data" in own and not (data and data <= inputs - old)


def subject(document: Document) -> tuple[Any, Any]:
    return document.values.get("languages"), document.values.get("data")


def read_chain(name: str) -> dict[Path, Document]:
    chain: dict[Path, Document] = {}
    child: Document | None = None
    folder = Path()
    while True:
        known = built_in()
        path = known.get(name, folder / name)
        if not path.is_file():
            nearby = [*known, *(file.name for file in folder.glob("*.y*ml"))]
            message = f"there is no recipe or file '{name}'. {suggest(name, nearby)}"
            raise child.error(["extends"], message) if child else UserError(message)
        if child and (path.resolve() in chain or len(chain) == MAX_CHAIN):
            raise child.error(
                ["extends"], f"these files extend each other in a cycle, or over {MAX_CHAIN} deep."
            )
        folder = path.parent
        child = chain[path.resolve()] = documents.read(path, None if name in known else folder.absolute())
        # A section whose lines are all commented out sets nothing.
        child.values = {name: value for name, value in child.values.items() if value is not None}
        if "extends" not in child.values:
            return chain
        name = str(child.values["extends"])


def profiles_of(file: Document) -> dict[str, Any]:
    profiles = file.values.get("profiles", {})
    if not isinstance(profiles, dict) or not all(isinstance(p, dict) for p in profiles.values()):
        raise file.error(["profiles"], "should map each profile's name to its settings.")
    return profiles


def lay(document: Document, layer: Document, number: int) -> None:
    """Merge a layer in. A corpus under `data` is replaced whole, so that no two sources are mixed."""
    old, new = document.values.get("data"), layer.values.get("data")
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new:
            document.remove("data", name)
    if not layer.values.keys() & ENTRIES.keys():
        # A layer with no entries has no use for a new role or variable, so it has mistyped an old one.
        for section in ("languages", "vars"):
            old, new = document.values.get(section), layer.values.get(section)
            if isinstance(old, dict) and isinstance(new, dict):
                for name in sorted(new.keys() - old.keys()):
                    raise layer.error([section, name], f"unknown key. {suggest(name, old)}")
    set_lists_aside(layer)
    document.update(layer, number)


def set_lists_aside(layer: Document) -> None:
    """Move each list of beams or length penalties under `tuned`. A single value ends an earlier list.

    Back-translation goes on using the single value of an earlier layer, so tuning retrains nothing.
    """
    models = layer.values.get("models")
    owners = {(): layer.values} | {
        ("models", n): m for n, m in (models if isinstance(models, dict) else {}).items()
    }
    for owner, values in owners.items():
        decoding = values.get("decoding") if isinstance(values, dict) else None
        if isinstance(decoding, dict) and isinstance(decoding.get("tuned", {}), dict):
            for name in (name for name in TUNABLE if name in decoding):
                key = (*owner, "decoding")
                listed = decoding.pop(name) if isinstance(decoding[name], list) else None
                if listed is not None or name not in decoding.get("tuned", {}):
                    decoding.setdefault("tuned", {})[name] = listed or []
                    layer.origins[*key, "tuned"] = layer.origins[*key, "tuned", name] = layer.origins[
                        *key, name
                    ]
                if listed is not None:
                    del layer.origins[*key, name]


def assign(document: Document, setting: str, number: int) -> None:
    """Apply one `--set KEY=VALUE`."""
    dotted, equals, text = setting.partition("=")
    place = f"--set {setting}"
    if not equals or not dotted:
        raise UserError(f"{place}: write KEY=VALUE, such as training.max_updates=2000.")
    key = split_key(document.values, dotted)
    if key[0] in ("extends", "profile", "profiles"):
        raise UserError(f"{place}: '{key[0]}' cannot be set here. A profile is chosen with --profile.")
    if key[0] == PRETRAINED:
        raise UserError(f"{place}: leave out '{PRETRAINED}.', since --set wins over that section.")
    layer = documents.setting(key, text, place)
    if key[0] == "data" and len(key) > 2:
        # An option for a corpus: its files stay relative to where they were named.
        document.values["data"] = opened(document.values.get("data"), key[1:-1], place)
        for shared in (key[:n] for n in range(1, len(key))):
            layer.origins[shared] = document.origins.get(shared, Origin(place, Path.cwd()))
        document.update(layer, number)
    else:
        lay(document, layer, number)


def opened(values: Any, key: tuple[str, ...], place: str) -> dict[str, Any]:
    """Sources with their shorthands written out along a key, so that an option can be added there."""
    values = Source.written_out(values) or {}
    if not isinstance(values, dict) or (key and key[0].isdigit()):
        raise UserError(f"{place}: that cannot be reached from here. Set the whole corpus, or edit the file.")
    return values | {key[0]: opened(values.get(key[0]), key[1:], place)} if key else values


def split_key(values: Any, dotted: str) -> tuple[str, ...]:
    """Split at the dots, but not inside a name that has one, such as `helper.zh`."""
    names = values if isinstance(values, dict) else {}
    matching = [name for name in names if f"{dotted}.".startswith(f"{name}.")]
    first = max(matching, key=len, default=dotted.partition(".")[0])
    rest = dotted[len(first) + 1 :]
    return (first, *split_key(names.get(first), rest)) if rest else (first,)
