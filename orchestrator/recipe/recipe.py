"""A recipe as the planner sees it: every name looked up, every role a language, every default filled in."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.schema import Settings
from orchestrator.recipe.settings import Decoding, Filter, Mixing, Training
from orchestrator.recipe.source import Source


@dataclass(frozen=True)
class Input:
    name: str
    base: str  # the name without the values of `each`
    use: str
    sides: tuple[str, ...]
    also: tuple[str, ...]
    roles: dict[str, str]
    data: str  # its name under `data:`; inputs that share one are read and split together
    source: Source
    key: Key  # where the source was written
    split_from: str | None
    exclude: tuple[str, ...]
    filter: Filter
    lines: int | None


@dataclass(frozen=True)
class Sample:
    name: str
    stage: str
    of: str
    lines: int | None
    filter: Filter


@dataclass(frozen=True)
class Translation:
    name: str
    stage: str
    of: str
    model: str
    source: str
    into: tuple[str, ...]
    decoding: Decoding
    decoding_levels: tuple[Key, ...]  # where its settings can be written, for `Document.winner`
    mark: bool


@dataclass(frozen=True)
class Pair:
    """One direction of a corpus."""

    corpus: str
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.corpus}.{self.source}-{self.target}"


@dataclass(frozen=True)
class Vocabulary:
    name: str
    learn: tuple[tuple[str, str], ...]  # corpus and language
    merges: int | None
    size: int | None


@dataclass(frozen=True)
class Model:
    name: str
    key: Key
    stage: str
    parent: str | None
    source_vocabulary: str
    target_vocabulary: str
    train: tuple[Pair, ...]
    validate: tuple[Pair, ...]
    tests: tuple[Pair, ...]
    through: str | None
    system: str
    training: Training
    training_levels: tuple[Key, ...]  # where its settings can be written, for `Document.winner`
    mixing: Mixing


@dataclass(frozen=True)
class Route:
    """A model, used directly or through its pivot."""

    model: str
    pivot: bool


@dataclass(frozen=True)
class Comparison:
    mark: str
    route: Route
    against: tuple[Route, ...]


@dataclass(frozen=True)
class Recipe:
    name: str
    profile: str
    profiles: list[str]
    folders: list[Path]  # of the user's own recipe files, where templates are looked for first
    document: Document
    settings: Settings
    languages: list[str]
    inputs: dict[str, Input]
    corpora: dict[str, Sample | Translation]
    vocabularies: dict[str, Vocabulary]
    models: dict[str, Model]
    comparisons: list[Comparison]
    tables: dict[str, list[Route]]

    @property
    def stages(self) -> list[str]:
        return ["data", "prepare", *self.settings.stages, "evaluate"]

    def sides(self, corpus: str) -> tuple[str, ...]:
        if corpus in self.inputs:
            return self.inputs[corpus].sides
        derived = self.corpora[corpus]
        return self.sides(derived.of) + (derived.into if isinstance(derived, Translation) else ())
