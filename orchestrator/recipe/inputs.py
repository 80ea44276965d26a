"""Matches the inputs that a recipe declares with the data that an experiment gives."""

from dataclasses import replace
from typing import Any

from orchestrator.languages import find_label
from orchestrator.messages import suggest
from orchestrator.recipe.document import Document
from orchestrator.recipe.entries import Instance, Names, expand
from orchestrator.recipe.levels import resolve
from orchestrator.recipe.recipe import Input
from orchestrator.recipe.roles import Roles
from orchestrator.recipe.schema import InputEntry, Settings
from orchestrator.recipe.settings import NAME, Filter, overlay
from orchestrator.recipe.source import ORIGINS

DEFAULT_FILTER = Filter(max_length=2000, max_ratio=9)


class Inputs:
    def __init__(self, settings: Settings, document: Document, roles: Roles) -> None:
        self.settings = settings
        self.document = document
        self.roles = roles
        self.data = {name: source for name, source in settings.data.items() if source is not None}
        declared = expand("inputs", InputEntry, settings, document)
        self.instances = declared + self.further_tests(declared)
        self.names = Names("input", self.instances, document)
        self.check_data_names()
        self.found: dict[str, Input] = {}
        missing = [i for i in self.instances if not self.add(i) and not i.entry.optional]
        if missing:
            wanted = "; ".join(f"{i.name} ({', '.join(self.sides(i, i.entry.sides))})" for i in missing)
            raise document.error(["data"], f"no data is given for {wanted}.")
        for item in self.found.values():
            self.check_links(item)
        used = {item.data for item in self.found.values() if item.key[0] == "data"}
        for name in self.data:
            if name not in used and name in self.names.by_base and document.origin(("data", name)).folder:
                others = ", ".join(instance.name for instance in self.names.by_base[name])
                raise document.error(("data", name), f"this is not used, since {others} are given.")

    def further_tests(self, declared: list[Instance[InputEntry]]) -> list[Instance[InputEntry]]:
        """`test_news` under `data:` is one more test set of the same form as `test`."""
        bases = {instance.base for instance in declared}
        return [
            replace(copy, entry=copy.entry.model_copy(update={"default": None, "optional": True}))
            for base in dict.fromkeys(name.partition(".")[0] for name in self.data)
            for instance in declared
            if base not in bases and instance.entry.use == "test" and base.startswith(f"{instance.base}_")
            for copy in [replace(instance, base=base)]
            if NAME.fullmatch(base)
        ]

    def check_data_names(self) -> None:
        valid = [*self.names.by_base, *self.names.by_name]
        for name in self.data:
            # A profile may hold data for languages that this run leaves out.
            spare = name.partition(".")[0] in valid and self.document.origin(("data", name)).folder is None
            if name not in valid and not spare:
                advice = suggest(name, valid) + " Further test sets are test_NAME." * name.startswith("test")
                raise self.document.error(("data", name), f"unknown corpus. {advice}")

    def sides(self, instance: Instance[InputEntry], roles: list[str]) -> tuple[str, ...]:
        return tuple(self.roles.listed(roles, instance.values, (*instance.key, "sides")))

    def given(self, instance: Instance[InputEntry]) -> str | None:
        return next((name for name in (instance.name, instance.base) if name in self.data), None)

    def held(self, instance: Instance[InputEntry]) -> tuple[str, ...]:
        """The sides that an input must have, and those of `also` that its data names."""
        data, roles = self.given(instance), self.roles.single | instance.values
        named = [roles.get(name, name) for name in self.data[data].named()] if data else []
        generated = data is not None and self.data[data].phrases is not None
        also = self.sides(instance, instance.entry.also)
        present = [code for code in also if generated or find_label(code, named, self.roles.languages)]
        return (*self.sides(instance, instance.entry.sides), *present)

    def stand_in(self, instance: Instance[Any]) -> Instance[InputEntry] | None:
        """The input that an entry prefers, if `data:` gives that one with all the sides, and not this one."""
        if (name := instance.entry.prefer) is None:
            return None
        other = self.names.one(name, instance.values, (*instance.key, "prefer"))
        if isinstance(instance.entry, InputEntry) and (
            self.given(instance) or not set(self.held(instance)) <= set(self.held(other))
        ):
            return None
        return other if self.given(other) else None

    def add(self, instance: Instance[InputEntry]) -> bool:
        entry, data, sides = instance.entry, self.given(instance), self.held(instance)
        if entry.lines and entry.use != "train":
            raise self.document.error((*instance.key, "lines"), "only a training input can be sampled.")
        if self.stand_in(instance):
            return True
        source = self.data[data] if data else entry.default
        if source is None:
            return False
        key = ("data", data) if data else (*instance.key, "default")
        excluded = [i for name in source.exclude for i in self.names.all(name, {}, (*key, "exclude"))]
        filters = {("filter",): self.settings.filter, (*key, "filter"): source.filter}
        self.found[instance.name] = Input(
            name=instance.name,
            base=instance.base,
            stage="data",
            use=entry.use,
            sides=sides,
            also=tuple(
                x for x in self.sides(instance, entry.also) if x not in self.sides(instance, entry.sides)
            ),
            roles=self.roles.single | instance.values,
            data=data or instance.base,
            source=source,
            key=key,
            split_from=source.split and self.names.one(source.split, instance.values, (*key, "split")).name,
            exclude=tuple(i.name for i in excluded),
            filter=overlay(DEFAULT_FILTER, resolve(self.document, filters)),
            lines=entry.lines,
        )
        return True

    def check_links(self, item: Input) -> None:
        source, whole = item.source, self.found.get(item.split_from or "")
        for key, why in source.unused_options():
            raise self.document.error((*item.key, *key), why)
        fault = None
        if item.split_from and (item.use == "train" or whole is None or whole.use != "train"):
            fault = "split", "only a dev or test set can be split off, and only from a training input."
        elif whole and not set(item.sides) <= set(whole.sides):
            fault = (
                "split",
                f"'{whole.name}' has {', '.join(whole.sides)}; this needs {', '.join(item.sides)}.",
            )
        elif whole and (source.sides or source.given(*ORIGINS, "parts", "join", "phrases")):
            fault = "split", "a set that is split off has no files of its own."
        elif whole and (source.lines is None) == (source.leave is None):
            fault = "split", "give either lines or leave."
        elif source.evaluation_only and (item.use != "test" or whole):
            fault = "evaluation_only", "only a test set with files of its own can be for evaluation only."
        elif source.references and (item.use == "train" or whole):
            fault = "references", "only a dev or test set with files of its own can have further references."
        elif item.use != "train" and source.given("filter", "exclude"):
            fault = next(iter(source.given("filter", "exclude"))), "dev and test sets are not filtered."
        elif absent := [name for name in item.exclude if name not in self.found or name == item.name]:
            fault = "exclude", f"'{absent[0]}' is not another input with data."
        if fault:
            raise self.document.error((*item.key, fault[0]), fault[1])
