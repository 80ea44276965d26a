"""Turning what `data:` says into the parts that `orch corpus read` takes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from orchestrator.catalog.entry import labels_in
from orchestrator.corpus.read.globs import Stem, unpaired
from orchestrator.corpus.read.spec import File, Part
from orchestrator.languages import CODE, Language, find_label, same_language
from orchestrator.messages import suggest
from orchestrator.plan import places
from orchestrator.plan.graph import Graph
from orchestrator.recipe.document import Key
from orchestrator.recipe.recipe import Input, Recipe
from orchestrator.recipe.source import ORIGINS, PLACE, READING, ROWS, Source


@dataclass(frozen=True)
class Scope:
    """A source with the options that it takes from those around it."""

    source: Source
    key: Key
    options: dict[str, Any] = field(default_factory=dict)
    path_key: Key = ()

    def enter(self, source: Source, *key: str | int) -> Scope:
        here, own = (*self.key, *key), source.given(*PLACE, *READING, *ROWS)
        moved = bool(own.keys() & set(ORIGINS))
        outer = {name: value for name, value in self.options.items() if not (moved and name in PLACE)}
        return Scope(source, here, outer | own, (*here, "path") if moved else self.path_key)

    def pick(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}


class Sources:
    def __init__(self, recipe: Recipe, graph: Graph, data_dir: Path, digest: Callable[[Path], str]) -> None:
        self.recipe = recipe
        self.error = recipe.document.error
        self.graph = graph
        self.data_dir = data_dir
        self.digest = digest
        self.missing: dict[Path, str] = {}
        # Languages such as pt and pt-BR, of which one must not take the other's text.
        self.alike = [
            a for a in recipe.languages if any(a != b and same_language(a, b) for b in recipe.languages)
        ]

    def parts(
        self, source: Source, key: Key, sides: list[str], also: list[str], roles: dict[str, str]
    ) -> list[Part]:
        found = self.flatten(Scope(source, key).enter(source), [*sides, *also], roles)
        for part in found:
            held = languages_of(part)
            for side in sides if held is not None else ():
                if not find_label(side, held or (), self.alike):
                    raise self.error(
                        key, f"there is no file or column for {side}. It needs {', '.join(sides)}."
                    )
        return found

    def reference(self, item: Input, label: str, number: int, language: str, main: list[Part]) -> list[Part]:
        """The parts of a further reference, which take their order from those of the set itself."""
        scope, source = Scope(item.source, item.key).enter(item.source), item.source.references[label][number]
        if not item.source.sides and source.given(*ORIGINS, "parts"):
            scope = replace(scope, options=scope.pick(ROWS))  # how to read one file says nothing of another
        scope = scope.enter(source, "references", label, number)
        files = [file for _, file in self.files(scope, item.roles, language)]
        orders = [dict(islice(part.files.items(), 1)) for part in main]
        return [
            Part(files={language: file}, order=order, **scope.pick(ROWS))
            for file, order in zip(files, orders if len(orders) == len(files) else repeat({}), strict=False)
        ]

    def checked(self, scope: Scope) -> Source:
        """Return a scope's source, after refusing any key that is no option, language or role."""
        for name in scope.source.sides:
            if not CODE.fullmatch(name) and all(name not in x.roles for x in self.recipe.inputs.values()):
                raise self.error((*scope.key, name), f"unknown key. {suggest(name, Source.model_fields)}")
        return scope.source

    def flatten(self, scope: Scope, wanted: list[str], roles: dict[str, str]) -> list[Part]:
        source, rows = self.checked(scope), scope.pick(ROWS)
        if sum(map(bool, (source.parts, source.join, source.phrases, source.sides))) > 1:
            raise self.error(scope.key, "give only one of parts, join, phrases and a file for each language.")
        if source.parts:
            inner = [scope.enter(part, "parts", n) for n, part in enumerate(source.parts)]
            return [part for each in inner for part in self.flatten(each, wanted, roles)]
        if source.phrases:
            return [Part(phrases=source.phrases, seed=source.seed, **rows)]
        if source.join:
            on = roles.get(source.on or "", source.on)
            outer = Scope(source, scope.key, scope.pick((*PLACE, *READING, "undecodable")), scope.path_key)
            joined = [
                self.flatten(outer.enter(s, "join", n), [*wanted, on or ""], roles)
                for n, s in enumerate(source.join)
            ]
            if on is None or any(len(parts) != 1 for parts in joined):
                raise self.error(
                    (*scope.key, "join"), "a join needs `on: LANGUAGE`, and no lists or globs inside."
                )
            return [Part(join=[parts[0] for parts in joined], on=on, **rows)]
        if source.sides:
            return self.aligned(scope, wanted, roles)
        if corpus := scope.options.get("mtdata"):
            held = [x for x in wanted if find_label(x, labels_in(corpus), self.alike)] or wanted
            return [Part(files={x: self.files(scope, roles, x)[0][1] for x in held}, **rows)]
        return [Part(file=file, **rows) for _, file in self.files(scope, roles)]

    def aligned(self, scope: Scope, wanted: list[str], roles: dict[str, str]) -> list[Part]:
        """Make a part of the first file of every language, another of the second, and so on."""
        sides, rows = scope.source.sides, scope.pick(ROWS)
        spare, files = {name: roles.get(name, name) for name in sides}, {}
        for language in wanted:
            free = {code: name for name, code in spare.items()}
            if label := find_label(language, free, self.alike):
                side = scope.enter(sides[free[label]], free[label])
                files[language], rows = self.files(side, roles, language), rows | side.pick(("undecodable",))
                del spare[free[label]]
        if self.recipe.document.origin(scope.key).folder:
            for name, code in spare.items():
                self.check_spare(scope, name, code, list(files), [x for x in wanted if x not in files])
        if fault := unpaired({x: [(stem, file.path) for stem, file in found] for x, found in files.items()}):
            raise self.error(scope.key, fault)
        groups = list(zip(*([file for _, file in found] for found in files.values()), strict=True)) or [()]
        return [Part(files=dict(zip(files, group, strict=True)), **rows) for group in groups]

    def check_spare(self, scope: Scope, name: str, code: str, found: list[str], absent: list[str]) -> None:
        """Check a side that the run does not use. It may be a spare language, but not a mistyped key."""
        key, path = (*scope.key, name), scope.source.sides[name].path
        if twin := next((language for language in found if find_label(language, [code], self.alike)), None):
            raise self.error(key, f"{twin} is given twice.")
        if absent:
            raise self.error(key, f"'{name}' is no language of this corpus, which lacks {', '.join(absent)}.")
        unheard_of = not CODE.fullmatch(code) or Language.parse(code).name == code
        if unheard_of and not places.matches(self.recipe.document.origin(key).folder or Path(), path or ""):
            raise self.error(key, f"unknown key. {suggest(name, Source.model_fields)}")

    def files(self, scope: Scope, roles: dict[str, str], language: str = "") -> list[tuple[Stem, File]]:
        source = self.checked(scope)
        if source.sides or source.join or source.phrases:
            raise self.error(scope.key, "a language takes a file, a glob or a list of them.")
        if source.parts:
            inner = [scope.enter(part, "parts", n) for n, part in enumerate(source.parts)]
            return [file for each in inner for file in self.files(each, roles, language)]
        options: dict[str, Any] = scope.pick(READING) | {"among": self.alike}
        if "columns" in options:
            options["columns"] = [roles.get(column, column) for column in options["columns"]]
        path, url, checksum = (scope.options.get(name) for name in ("path", "url", "checksum"))
        if corpus := scope.options.get("mtdata"):
            if not (side := find_label(language, labels := labels_in(corpus), self.alike)):
                raise self.error(scope.key, f"{corpus} has {' and '.join(labels)}, but not {language}.")
            fetched = places.fetch(self.graph, self.data_dir, corpus, checksum, self.recipe.settings.mirrors)
            return [((), File(path=str(fetched), side=side, **options))]
        if not path and not url:
            raise self.error(scope.key, "give a path, a url or an mtdata id.")
        folder = self.recipe.document.origin(scope.path_key).folder
        if url := url or (None if folder else self.mirrored(path or "")):
            return [
                (
                    (),
                    File(
                        path=str(places.download(self.graph, self.data_dir, url, path, checksum)), **options
                    ),
                )
            ]
        if checksum:
            raise self.error((*scope.key, "checksum"), "a checksum goes with a url.")
        found = self.local_files(path or "", scope.path_key, scope.options.get("manual"))
        return [(stem, File(path=str(file), sha256=digest, **options)) for stem, file, digest in found]

    def local_file(self, path: str, key: Key) -> tuple[str, str | None]:
        """Find the one file that a path at `key` of the recipe names, and its digest unless it is missing."""
        found = self.local_files(path, key)
        if len(found) > 1:
            raise self.error(key, f"{path} matches {len(found)} files. Name one.")
        _, file, digest = found[0]
        return str(file.absolute()), digest

    def local_files(
        self, path: str, key: Key, page: str | None = None
    ) -> list[tuple[Stem, Path, str | None]]:
        """Find the files that a path or glob names, and their digests. With none, record it in `missing`."""
        folder = self.recipe.document.origin(key).folder or self.data_dir
        if found := places.matches(folder, path):
            return [(stem, file, self.digest(file)) for stem, file in found]
        place = folder / path
        if page:
            advice = f"fetch it by hand from {page} and save it as {place}"
        else:
            advice = f"there is no file {place}" + " (write / between folders)" * ("\\" in str(place))
        self.missing.setdefault(place, str(self.error(key, advice)))
        return [((), place, None)]

    def mirrored(self, path: str) -> str | None:
        folder, _, rest = path.partition("/")
        base = self.recipe.settings.mirrors.get(folder)
        return base and f"{base.rstrip('/')}/{rest}"


def languages_of(part: Part) -> list[str] | None:
    """The languages that a part has, or None if only reading it can tell."""
    if part.join:
        inner = [languages_of(each) for each in part.join]
        return None if None in inner else [code for codes in inner for code in codes or ()]
    if part.file:
        return list(filter(None, part.file.columns)) or None
    return None if part.phrases else list(part.files)
