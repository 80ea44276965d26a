"""YAML that remembers where each value was written, so that every error can name a file and a line."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from orchestrator.messages import UserError

MAX_BYTES = 200_000
MAX_VALUES = 50_000  # with aliases written out
MAX_DEPTH = 30
CONSTRUCTORS = {f"!!{kind}": f"construct_yaml_{kind}" for kind in ("null", "bool", "int", "float")}

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Origin:
    """Where a value was written, and the folder that its paths are relative to (None: the data directory)."""

    place: str
    folder: Path | None
    layer: int = 0  # later layers have higher numbers
    for_pretrained: bool = False  # whether it stood under `with_pretrained`


@dataclass
class Document:
    """Plain values, and the origin of each by its key."""

    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Key, Origin] = field(default_factory=dict)

    def locate(self, key: Iterable[str | int]) -> Key:
        """As much of a key as was really written. Shorthands leave out some of its parts."""
        found: Key = ()
        for part in key:
            if (*found, part) in self.origins:
                found = (*found, part)
        return found

    def origin(self, key: Iterable[str | int]) -> Origin:
        return self.origins[self.locate(key)]

    def holds(self, key: Key) -> bool:
        """Whether there is a value at a key. An origin may outlast its value."""
        value: Any = self.values
        for part in key:
            if not isinstance(value, dict) or part not in value:
                return False
            value = value[part]
        return True

    def winner(self, levels: Sequence[Key], *setting: str) -> Key:
        """The key of the value that counts, for a setting that can be written at several levels.

        Levels go from general to specific. A later layer wins, and within a layer the more specific level.
        """
        written = [key for level in reversed(levels) if self.holds(key := (*level, *setting))]
        return max(written, key=lambda key: self.origin(key).layer, default=levels[0])

    def error(self, key: Iterable[str | int], message: str) -> UserError:
        found = self.locate(key)
        name = f"{dotted(found)}: " if found else ""
        return UserError(f"{self.origins[found].place}: {name}{message}")

    def part(self, *key: str) -> Document:
        values = self.values
        for name in key:
            values = values[name]
        return Document(values, {k[len(key) :]: o for k, o in self.origins.items() if k[: len(key)] == key})

    def remove(self, *key: str) -> None:
        self.values = without(self.values, key)
        self.origins = {k: origin for k, origin in self.origins.items() if k[: len(key)] != key}

    def update(self, layer: Document, number: int) -> None:
        """Lay another document over this one: mappings are merged, and anything else is replaced."""
        self.values = merged(self.values, layer.values)
        self.origins |= {key: replace(origin, layer=number) for key, origin in layer.origins.items()}


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def merged(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: merged(below.get(key), value) for key, value in above.items()}
    return above


def without(values: dict[str, Any], key: tuple[str, ...]) -> dict[str, Any]:
    if len(key) > 1:
        return values | {key[0]: without(values[key[0]], key[1:])}
    return {name: value for name, value in values.items() if name != key[0]}


def read(path: Path, folder: Path | None) -> Document:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise UserError(f"{path}: a recipe may be at most {MAX_BYTES:,} bytes long.")
    document = Document()
    values = Parser(document, f"{path}:{{line}}", folder).parse(text, ())
    if not isinstance(values, dict):
        raise UserError(f"{path}:1: a recipe is a mapping of settings, such as `extends: NAME`.")
    document.values = values
    return document


def setting(key: tuple[str, ...], text: str, place: str) -> Document:
    """A document with one value, from the command line."""
    document = Document(origins={key[:n]: Origin(place, Path.cwd()) for n in range(1, len(key) + 1)})
    value = Parser(document, place, Path.cwd()).parse(text, key)
    for name in reversed(key):
        value = {name: value}
    document.values = value
    return document


class Parser:
    """Turns YAML 1.2 into plain values, within the limits, and records their origins in a document."""

    def __init__(self, document: Document, place: str, folder: Path | None) -> None:
        self.origins = document.origins
        self.place = place
        self.folder = folder
        self.yaml = YAML(typ="safe", pure=True)
        self.count = 0

    def at(self, line: int) -> str:
        return self.place.replace("{line}", str(line + 1))

    def parse(self, text: str | bytes, key: Key) -> Any:
        try:
            node = self.yaml.compose(text)
            return None if node is None else self.value(node, key, node)
        except MarkedYAMLError as error:
            problem = f"{error.problem or error.context}"
            if "\\t" in problem:
                problem += ". Indent with spaces, not tabs"
            if "escape" in problem:
                problem += ". Write / between folders, or use single quotes"
            raise UserError(
                f"{self.at(error.problem_mark.line)}: this is not valid YAML: {problem}."
            ) from None
        except (YAMLError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise UserError(f"{self.at(0)}: this is not YAML in UTF-8: {reason}.") from None
        except RecursionError:
            raise UserError(f"{self.at(0)}: a recipe may be nested {MAX_DEPTH} deep at most.") from None

    def spend(self, node: Node, depth: int) -> None:
        self.count += 1
        if self.count > MAX_VALUES or depth > MAX_DEPTH:
            raise UserError(
                f"{self.at(node.start_mark.line)}: with its aliases written out, a recipe may have "
                f"at most {MAX_VALUES:,} values, nested {MAX_DEPTH} deep."
            )

    def value(self, node: Node, key: Key, label: Node) -> Any:
        self.spend(node, len(key))
        self.origins[key] = Origin(self.at(label.start_mark.line), self.folder)
        if isinstance(node, MappingNode):
            return {name: self.value(v, (*key, name), k) for name, (k, v) in self.entries(node, 0).items()}
        if isinstance(node, SequenceNode):
            return [self.value(item, (*key, index), item) for index, item in enumerate(node.value)]
        tag = str(node.tag).replace("tag:yaml.org,2002:", "!!")
        if tag in ("!!str", "!!timestamp"):
            return node.value
        try:
            value = getattr(self.yaml.constructor, CONSTRUCTORS[tag])(node)
        except LookupError, ValueError:
            raise UserError(
                f"{self.origins[key].place}: {node.value!r:.80} cannot be read as {tag}. "
                "Write a plain value, or put quotes around text."
            ) from None
        # 1e6 is a whole number.
        return int(value) if isinstance(value, float) and math.isfinite(value) and value % 1 == 0 else value

    def entries(self, node: Node, depth: int) -> dict[str, tuple[Node, Node]]:
        """A mapping's key and value nodes by name, with those that it takes in through `<<`."""
        self.spend(node, depth)
        if not isinstance(node, MappingNode):
            raise UserError(f"{self.at(node.start_mark.line)}: `<<` takes a mapping.")
        taken: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            at = self.at(key.start_mark.line)
            if not isinstance(key.value, str):
                raise UserError(
                    f"{at}: a key must be a name. Put quotes around a value that begins with {{{{."
                )
            if key.value == "<<":
                for other in value.value if isinstance(value, SequenceNode) else [value]:
                    taken = self.entries(other, depth + 1) | taken
            elif key.value in own:
                raise UserError(f"{at}: '{key.value}' is given twice.")
            else:
                own[key.value] = (key, value)
        return taken | own
