"""Builds each part of a recipe when its name is first used, which also shows whether it needs itself."""

from collections.abc import Callable
from typing import Any

from orchestrator.messages import suggest
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.entries import Instance, Names, expand
from orchestrator.recipe.inputs import Inputs
from orchestrator.recipe.recipe import Corpus, System, UserCommand, Vocabulary
from orchestrator.recipe.roles import Roles
from orchestrator.recipe.schema import CorpusEntry, ModelEntry, Settings, VocabularyEntry

MAX_DEPTH = 60  # models and corpora that derive from one another in a chain
TRAIN = "train"  # the stage of a model or a translation that names none
type Builder[T] = Callable[[Lookup, Instance[Any]], T]


class Lookup:
    """What the names in a recipe stand for."""

    def __init__(
        self,
        settings: Settings,
        document: Document,
        corpus: Builder[Corpus],
        vocabulary: Builder[Vocabulary],
        system: Builder[System],
    ) -> None:
        self.settings = settings
        self.document = document
        self.error = document.error
        self.roles = Roles(settings, document)
        self.inputs = Inputs(settings, document, self.roles)
        self.stages = ["prepare", *settings.stages]
        self.path: dict[tuple[str, str], Instance[Any]] = {}  # what is being built, the outermost first
        self.depths: list[int] = []  # for each of those, the longest chain under it so far
        self.derived = expand("corpora", CorpusEntry, settings, document)
        self.corpora = Parts(self, "corpus", [*self.inputs.instances, *self.derived], corpus)
        vocabularies = expand("vocabularies", VocabularyEntry, settings, document)
        self.vocabularies = Parts(self, "vocabulary", vocabularies, vocabulary)
        self.systems = Parts(self, "model", expand("models", ModelEntry, settings, document), system)

    def stage(self, instance: Instance[CorpusEntry] | Instance[ModelEntry], default: str = TRAIN) -> str:
        stage, valid = instance.entry.stage or default, [*self.stages, TRAIN]
        if stage not in valid:
            raise self.error(
                (*instance.key, "stage"), f"there is no stage '{stage}'. {suggest(stage, valid)}"
            )
        if stage not in self.stages:
            self.stages.append(stage)
        return stage

    def command(self, instance: Instance[CorpusEntry] | Instance[ModelEntry], field: str) -> UserCommand:
        variables = {**self.settings.languages, **self.settings.vars, **instance.values}
        entry = instance.entry
        return UserCommand(getattr(entry, field), (*instance.key, field), entry.files, variables)

    def side(self, corpus: Corpus, language: str, key: Key) -> str:
        """The language, once it is sure to be a side of the corpus."""
        if language not in corpus.sides:
            sides = ", ".join(corpus.sides)
            raise self.error(key, f"'{corpus.name}' has no side in {language}, only in {sides}.")
        return language


class Parts[T]:
    """The corpora, the vocabularies or the systems of a recipe."""

    def __init__(
        self, lookup: Lookup, kind: str, instances: list[Instance[Any]], builder: Builder[T]
    ) -> None:
        self.lookup = lookup
        self.names = Names(kind, instances, lookup.document)
        self.builder = builder
        self.built: dict[str, tuple[T, int]] = {}  # each with the length of the longest chain that it ends

    def one(self, name: str, user: Instance[Any], *field: str | int) -> T:
        """The one part that a name means in a field of an entry."""
        return self.build(self.names.one(name, user.values, (*user.key, *field)))

    def all(self, name: str, user: Instance[Any], *field: str) -> list[tuple[T, dict[str, str]]]:
        """Each part that a name means there, with the values of `each` that hold for it."""
        found = self.names.all(name, user.values, (*user.key, *field))
        return [(self.build(instance), instance.values | user.values) for instance in found]

    def build(self, instance: Instance[Any]) -> T:
        path, depths, node = self.lookup.path, self.lookup.depths, (self.names.kind, instance.name)
        if node in path:
            chain = " -> ".join(name for _, name in [*list(path)[list(path).index(node) :], node])
            raise self.lookup.error(instance.key, f"these need each other in a cycle: {chain}.")
        if instance.name not in self.built and len(path) < MAX_DEPTH:
            path[node] = instance
            depths.append(0)
            self.built[instance.name] = self.builder(self.lookup, instance), depths.pop() + 1
            del path[node]
        if instance.name not in self.built or (depth := self.built[instance.name][1]) > MAX_DEPTH:
            message = f"a chain of models and corpora may be {MAX_DEPTH} long at most."
            raise self.lookup.error(instance.key, message)
        if depths:
            depths[-1] = max(depths[-1], depth)
        return self.built[instance.name][0]
