"""A recipe as the planner sees it: every name looked up, every role a language, every default filled in."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.recorded import Record
from orchestrator.recipe.schema import Pretrained, Settings
from orchestrator.recipe.settings import Decoding, Filter, Mixing, Network, Text, Training
from orchestrator.recipe.source import Source


@dataclass(frozen=True, eq=False)
class Named:
    name: str
    base: str  # the name without the values of `each`
    key: Key  # where it was written


@dataclass(frozen=True)
class UserCommand:
    """A shell command of the user's, with what its {{ expressions }} may name."""

    text: str
    key: Key
    files: list[str] | None  # those that decide its result; None for the ones that its text names
    variables: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Corpus(Named):
    stage: str
    use: str  # train, dev or test
    sides: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Input(Corpus):
    also: tuple[str, ...]
    roles: dict[str, str]
    data: str  # its name under `data:`; inputs that share one are read and split together
    source: Source
    split_from: str | None
    exclude: tuple[str, ...]
    filter: Filter
    lines: int | None


@dataclass(frozen=True, eq=False)
class Sample(Corpus):
    of: Corpus
    lines: int | None
    filter: Filter


@dataclass(frozen=True, eq=False)
class Translation(Corpus):
    of: Corpus
    legs: dict[str, list[Leg]]  # for each language that it is translated into
    mark: bool


@dataclass(frozen=True, eq=False)
class Rewriting(Corpus):
    """A corpus after a command of the user's."""

    of: Corpus
    command: UserCommand
    columns: tuple[str, ...]  # the sides that the command gets


@dataclass(frozen=True)
class Pair:
    """One direction of a corpus."""

    corpus: Corpus
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.corpus.name}.{self.source}-{self.target}"


@dataclass(frozen=True, eq=False)
class Vocabulary(Named):
    learn: tuple[tuple[Corpus, str], ...]  # each with a language
    merges: int | None
    size: int | None


@dataclass(frozen=True, eq=False)
class System(Named):
    """Anything that turns lines of one language into lines of another."""

    label: str  # the name of its scores
    variation: str  # the end of the label that comes from `each`, such as .zh
    tests: tuple[Pair, ...]
    unscored: tuple[str, ...]  # the directions of `evaluate` that no test set has
    through: str | None  # the pivot through which it is scored as well
    decoding: Decoding

    def legs(self, source: str, target: str) -> list[Leg]:
        """The translations that take a text from one language to the other."""
        return [Leg(self, source, target, self.decoding)]

    def routes(self) -> dict[tuple[Pair, bool], list[Leg]]:
        """The legs of each test: direct, and through the pivot unless that is one of its two languages."""
        found = {(test, False): self.legs(test.source, test.target) for test in self.tests}
        for test in self.tests:
            if (pivot := self.through) and pivot not in (test.source, test.target):
                found[test, True] = self.legs(test.source, pivot) + self.legs(pivot, test.target)
        return found


@dataclass(frozen=True)
class Leg:
    """One translation by a system that is not a chain."""

    system: System
    source: str
    target: str
    decoding: Decoding


@dataclass(frozen=True, eq=False)
class Model(System):
    """A system that the recipe trains or, with nothing to `train` on, a pretrained one as it is."""

    stage: str
    parent: Model | None
    toolkit: str
    toolkit_key: Key
    network: Network
    text: Text
    vocabularies: tuple[Vocabulary, ...]  # of the source and the target; a pretrained model brings its own
    train: tuple[Pair, ...]
    validate: tuple[Pair, ...]
    training: Training
    mixing: Mixing
    weights: tuple[float, ...]  # of each pair in `train`
    pretrained: Pretrained | None  # what it is or descends from

    @property
    def preparation(self) -> Text | None:
        """How its text is tokenized. A pretrained model reads it raw."""
        return None if self.pretrained else self.text

    @property
    def root(self) -> Model:
        """Its first ancestor, on whose tokens its subwords are learned."""
        return self.parent.root if self.parent else self

    @property
    def sources(self) -> set[str]:
        """The languages that it or an ancestor has read."""
        return {pair.source for pair in self.train} | (self.parent.sources if self.parent else set())

    @property
    def targets(self) -> set[str]:
        """The languages that it can be asked for. Without a tag, that is only the one it last trained on."""
        tagged = self.pretrained or self.text.tag_position != "none"
        inherited = self.parent.targets if self.parent and tagged else set()
        return inherited | {pair.target for pair in self.train}


@dataclass(frozen=True, eq=False)
class Ensemble(System):
    members: tuple[Model, ...]  # one alone stands for all its seeds


@dataclass(frozen=True, eq=False)
class Chain(System):
    members: tuple[System, ...]
    pivots: tuple[str, ...]  # the language between each two members
    own_decoding: Decoding  # as written in its entry, to go over that of each member

    def legs(self, source: str, target: str) -> list[Leg]:
        stretches = zip(self.members, (source, *self.pivots), (*self.pivots, target), strict=True)
        legs = (leg for member, start, end in stretches for leg in member.legs(start, end))
        key = (*self.key, "decoding")
        return [replace(leg, decoding=leg.decoding.refined(key, self.own_decoding)) for leg in legs]


@dataclass(frozen=True, eq=False)
class Program(System):
    """A system that is a command of the user's."""

    command: UserCommand


@dataclass(frozen=True, eq=False)
class Outputs(System):
    """Translations that someone else made."""

    files: dict[Pair, tuple[str, Key]]  # each path with where it was written


def models_of(system: System) -> tuple[Model, ...]:
    """The models that decode together when a system translates. A command has none."""
    return (system,) if isinstance(system, Model) else system.members if isinstance(system, Ensemble) else ()


@dataclass(frozen=True)
class Route:
    """A system, used directly or through its pivot."""

    system: System
    pivot: bool


@dataclass(frozen=True)
class Comparison:
    mark: str
    route: Route
    against: tuple[Route, ...]


@dataclass(frozen=True)
class Recipe:
    name: str
    record: Record | None  # if it is a variants/ID.yaml
    profile: str  # empty if it has none
    profiles: list[str]
    folders: list[Path]  # of the user's own recipe files, where templates are looked for first
    document: Document
    settings: Settings
    stages: list[str]
    languages: list[str]
    text: Text  # of samples, and of every model that has no `text` of its own
    inputs: dict[str, Input]
    corpora: dict[str, Corpus]
    systems: dict[str, System]
    comparisons: list[Comparison]
    tables: dict[str, list[Route]]

    @property
    def models(self) -> dict[str, Model]:
        """The systems that are trained."""
        return {name: s for name, s in self.systems.items() if isinstance(s, Model) and s.train}
