"""Nothing may need itself, by way of parents, corpora, translations or vocabularies."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.entries import Instance, Names

MAX_DEPTH = 60  # models and corpora that derive from one another in a chain
Node = tuple[str, str]  # a kind and a name


class Needs:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.graph: dict[Node, list[Node]] = {}
        self.keys: dict[Node, Key] = {}

    def add(
        self, kind: Names[Any], instance: Instance[Any], **fields: tuple[Names[Any], Iterable[str | None]]
    ) -> None:
        """Record the names in some fields of an entry, each with the kind of thing that they name."""
        self.keys[kind.kind, instance.name] = instance.key
        self.graph[kind.kind, instance.name] = [
            (names.kind, other.name)
            for field, (names, written) in fields.items()
            for name in filter(None, written)
            for other in names.all(name, instance.values, (*instance.key, field, name))
        ]

    def check(self) -> None:
        try:
            order = list(TopologicalSorter(self.graph).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            chain = " -> ".join(name for _, name in cycle)
            message = f"these need each other in a cycle: {chain}."
            raise self.document.error(self.keys[cycle[0]], message) from None
        depth: dict[Node, int] = {}
        for node in order:
            depth[node] = 1 + max((depth[other] for other in self.graph.get(node, [])), default=0)
            if depth[node] > MAX_DEPTH:
                message = f"a chain of models and corpora may be {MAX_DEPTH} long at most."
                raise self.document.error(self.keys[node], message)
