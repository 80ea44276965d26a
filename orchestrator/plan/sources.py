"""From what `data:` says to the exact files to read: globs, downloads and digests."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.corpus.spec import File, Part
from orchestrator.files import short_hash
from orchestrator.languages import same_language
from orchestrator.plan.graph import Graph
from orchestrator.recipe.document import Key
from orchestrator.recipe.recipe import Recipe
from orchestrator.recipe.source import Source

PLACE = ("path", "url", "checksum", "manual")
READING = ("member", "format", "encoding", "columns", "field", "key", "where")
WHOLE = ("split", "lines", "leave", "exclude", "filter", "check_language", "evaluation_only")
ROWS = ("every", "offset", "undecodable")


@dataclass(frozen=True)
class Scope:
    """A source with the options that it takes from those around it."""

    source: Source
    key: Key
    options: dict[str, Any] = field(default_factory=dict)
    path_key: Key = ()

    def enter(self, source: Source, *key: str | int) -> "Scope":
        here, own = (*self.key, *key), source.given(*PLACE, *READING, *ROWS)
        moved = bool(own.keys() & {"path", "url"})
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

    def parts(
        self, source: Source, key: Key, sides: list[str], also: list[str], roles: dict[str, str]
    ) -> list[Part]:
        self.check_nesting(source, key)
        found = self.flatten(Scope(source, key).enter(source), [*sides, *also], roles)
        for part in found:
            held = languages_of(part)
            for side in sides if held is not None else ():
                if not any(same_language(side, code) for code in held or ()):
                    raise self.error(
                        key, f"there is no file or column for {side}. It needs {', '.join(sides)}."
                    )
        return found

    def check_nesting(self, source: Source, key: Key) -> None:
        lists = {"parts": source.parts, "join": source.join}
        inner: dict[Key, Source] = {(name, n): s for name, each in lists.items() for n, s in enumerate(each)}
        for place, part in (inner | {(name,): side for name, side in source.sides.items()}).items():
            for name in part.given(*WHOLE):
                message = (
                    "this holds for a whole corpus: put it beside the languages, or beside `parts: [...]`."
                )
                raise self.error((*key, *place, name), message)
            self.check_nesting(part, (*key, *place))

    def flatten(self, scope: Scope, wanted: list[str], roles: dict[str, str]) -> list[Part]:
        source, rows = scope.source, scope.pick(ROWS)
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
        return [Part(file=file, **rows) for file in self.files(scope, roles)]

    def aligned(self, scope: Scope, wanted: list[str], roles: dict[str, str]) -> list[Part]:
        """A part for each set of files: the first of every language, then the second, and so on."""
        sides, files, rows = scope.source.sides, {}, scope.pick(ROWS)
        codes = {name: roles.get(name, name) for name in sides}
        for language in wanted:
            exact = [name for name, code in codes.items() if code == language]
            others = [
                name for name, code in codes.items() if code not in wanted and same_language(code, language)
            ]
            if len(names := exact or others) > 1:
                raise self.error((*scope.key, names[1]), f"'{names[0]}' gives {language} already.")
            for name in names:
                side = scope.enter(sides[name], name)
                if side.source.given("every", "offset"):
                    raise self.error(
                        side.key, "every and offset hold for all sides: put them beside the languages."
                    )
                files[language], rows = self.files(side, roles), rows | side.pick(("undecodable",))
                del codes[name]
        if len({len(found) for found in files.values()}) > 1:
            counts = ", ".join(f"{len(found)} for {language}" for language, found in files.items())
            raise self.error(scope.key, f"the sides have unequal numbers of files: {counts}.")
        groups = list(zip(*files.values(), strict=True)) or [()]
        return [Part(files=dict(zip(files, group, strict=True)), **rows) for group in groups]

    def files(self, scope: Scope, roles: dict[str, str]) -> list[File]:
        source = scope.source
        if source.sides or source.join or source.phrases or source.split:
            raise self.error(scope.key, "a language takes a file, a glob or a list of them.")
        if source.parts:
            return [
                f
                for n, part in enumerate(source.parts)
                for f in self.files(scope.enter(part, "parts", n), roles)
            ]
        options = scope.pick(READING)
        if "columns" in options:
            options["columns"] = [roles.get(column, column) for column in options["columns"]]
        path, url = scope.options.get("path"), scope.options.get("url")
        if not path and not url:
            raise self.error(scope.key, "give a path or a url.")
        folder = self.recipe.document.origin(scope.path_key).folder
        if url := url or (None if folder else self.mirrored(path or "")):
            return [File(path=self.download(url, path, scope.options.get("checksum")), **options)]
        if "checksum" in scope.options:
            raise self.error((*scope.key, "checksum"), "a checksum goes with a url.")
        place = (folder or self.data_dir) / Path(path or "").expanduser()
        if found := matches(folder or self.data_dir, path or ""):
            return [File(path=str(file), sha256=self.digest(file), **options) for file in found]
        page = scope.options.get("manual")
        advice = (
            f"fetch it by hand from {page} and save it as {place}" if page else f"there is no file {place}"
        )
        self.missing.setdefault(place, str(self.error(scope.path_key, advice)))
        return [File(path=str(place), **options)]

    def mirrored(self, path: str) -> str | None:
        folder, _, rest = path.partition("/")
        base = self.recipe.settings.mirrors.get(folder)
        return base and f"{base.rstrip('/')}/{rest}"

    def download(self, url: str, path: str | None, checksum: str | None) -> str:
        address = urlsplit(url)
        names = [re.sub(r"[^\w.-]|^\.", "_", n, flags=re.A) for n in unquote(address.path).split("/") if n]
        *folders, name = names or ["index"]
        if path is None:
            host = re.sub(r"[^\w.-]|^\.", "_", address.netloc.rpartition("@")[2])
            place = self.data_dir.joinpath(
                host, *folders, short_hash(address.query) if address.query else "", name
            )
        elif found := matches(self.data_dir, path):
            place = found[0]
        else:
            place = self.data_dir / (PurePosixPath(path).with_name(name) if glob.has_magic(path) else path)
        link = f"file.{name}" if name in ("log", "lock", "work") else name
        values = {"url": url, "checksum": checksum, "name": link}
        directory = self.graph.add(
            f"download.{name}",
            self.graph.render("download", place=place, **values),
            identity=self.graph.render("download", place="", **values),
            kind="download",
            stage="data",
            about=f"Download {name}, unless it is there",
            makes=[link],
        )
        return f"{directory}/{link}"


def matches(folder: Path, pattern: str) -> list[Path]:
    """The file of that very name, or else the files that match it as a glob."""
    pattern = str(Path(pattern).expanduser())
    if (folder / pattern).is_file():
        return [folder / pattern]
    found = (folder / name for name in sorted(glob.glob(pattern, root_dir=folder)))  # noqa: PTH207
    return [path for path in found if path.is_file()]


def languages_of(part: Part) -> list[str] | None:
    """The languages that a part has, or None if only reading it can tell."""
    if part.join:
        inner = [languages_of(each) for each in part.join]
        return None if None in inner else [code for codes in inner for code in codes or ()]
    if part.file:
        return list(filter(None, part.file.columns)) or None
    return None if part.phrases else list(part.files)


def files_of(part: Part) -> list[File]:
    own = [part.file] if part.file else list(part.files.values())
    return own + [file for each in part.join for file in files_of(each)]
