"""The data stage: read each input, split off held-out sets, clean the rest, and check it."""

import json
from functools import cached_property

from orchestrator.corpus.read.spec import Part, files_of, format_by_name
from orchestrator.languages import find_label
from orchestrator.plan.graph import Graph
from orchestrator.plan.sources import Sources, languages_of
from orchestrator.recipe.recipe import Input, Recipe
from orchestrator.recipe.source import Source


class Data:
    def __init__(self, recipe: Recipe, graph: Graph, sources: Sources) -> None:
        self.recipe = recipe
        self.graph = graph
        self.sources = sources
        self.inputs = list(recipe.inputs.values())
        self.reads: dict[str, str] = {}
        self.folders: dict[str, str] = {}

    def plan(self) -> None:
        for item in self.inputs:
            for language in item.sides:
                self.graph.links[f"corpora/{item.name}/{language}.txt"] = self.file(item.name, language)
        for item in self.inputs:
            if item.source.check_language and not item.split_from:
                self.check_language(item)
            if item.source.evaluation_only:
                self.overlap(item)
            if item.use == "test":
                self.check_apart(item)

    def file(self, name: str, language: str) -> str:
        """A side of an input after the data stage: aligned, clean and untokenized."""
        return f"{self.folder(self.recipe.inputs[name])}/{language}.txt"

    def given(self, name: str, language: str) -> str:
        """A side of a dev or test set before NFC, line for line. A split-off set has only one form."""
        item = self.recipe.inputs[name]
        return self.file(name, language) if item.split_from else f"{self.folder(item)}/given/{language}.txt"

    def folder(self, item: Input) -> str:
        if item.name not in self.folders:
            if item.use == "train":
                self.folders[item.name] = self.clean(item)
            else:
                self.folders[item.name] = self.whole_set(item) if item.split_from else self.drop_empty(item)
        return self.folders[item.name]

    def whole_set(self, item: Input) -> str:
        """The folder with all the text of a dev or test set, even the rows that cannot be scored."""
        if item.split_from:
            return f"{self.split(self.recipe.inputs[item.split_from])}/{item.base}"
        return self.read(item)

    def sharing(self, item: Input) -> list[Input]:
        """The inputs that are one multi-parallel corpus with this one."""
        return [other for other in self.inputs if other.data == item.data and not other.split_from]

    def sides(self, item: Input) -> list[str]:
        return list(dict.fromkeys(side for other in self.sharing(item) for side in other.sides))

    def read(self, item: Input) -> str:
        if item.data not in self.reads:
            sides, others = self.sides(item), self.sharing(item)
            roles = {r: code for r, code in item.roles.items() if all(o.roles[r] == code for o in others)}
            also = [code for code in item.also if code not in sides]
            trained = [x for other in self.inputs if other.use == "train" for x in other.sides]
            # Any other language of a dev or test set is read too, to keep its lines out of training.
            further = [
                x for x in dict.fromkeys(trained) if item.use != "train" and not find_label(x, sides + also)
            ]
            named = [roles.get(name, name) for name in named_anywhere(item.source)]
            wanted = also + [x for x in further if find_label(x, named)]
            parts = self.sources.parts(item.source, item.key, sides, wanted, roles)
            also = wanted if all(map(languages_of, parts)) else also + further
            files = {file.path: file.sha256 for part in parts for file in files_of(part) if file.sha256}
            values = {"sides": sides, "also": also, "held_out": item.use != "train"}
            given = [f"given/{side}.txt" for side in sides if item.use != "train"]
            self.reads[item.data] = self.graph.add(
                f"read.{item.data}",
                self.graph.render("read", parts=[written(part) for part in parts], **values),
                identity=self.graph.render("read", parts=[written(part, files) for part in parts], **values),
                kind="read",
                stage="data",
                about=f"Read {item.data}",
                makes=[*(f"{side}.txt" for side in sides), *given, "report.json"],
                files=files,
            )
        return self.reads[item.data]

    def taken_from(self, whole: Input) -> dict[str, Input]:
        names = {other.name for other in self.sharing(whole)}
        sets: dict[str, Input] = {}
        for item in self.inputs:
            if item.split_from in names and (first := sets.setdefault(item.base, item)).source != item.source:
                raise self.recipe.document.error(
                    (item if item.key[0] == "data" else first).key,
                    f"{whole.data} is split once for all its languages: give this as '{item.base}'.",
                )
        return sets

    def split(self, whole: Input) -> str:
        sets = self.taken_from(whole)
        return self.graph.add(
            f"split.{whole.data}",
            self.graph.render(
                "split",
                input=self.read(whole),
                sides=self.sides(whole),
                seed=self.recipe.settings.data_seed,
                sets={name: item.source for name, item in sets.items()},
            ),
            kind="split",
            stage="data",
            about=f"Split {' and '.join(sets)} off {whole.data}, once for all its languages",
            makes=["rest", *sets, "report.json"],
            threads=0,
        )

    @cached_property
    def held_out(self) -> list[str]:
        kept_out = [item for item in self.inputs if item.use != "train" and not item.source.evaluation_only]
        return list(dict.fromkeys(map(self.whole_set, kept_out)))

    def clean(self, item: Input) -> str:
        whole = f"{self.split(item)}/rest" if self.taken_from(item) else self.read(item)
        excluded = [self.recipe.inputs[name] for name in item.exclude]
        return self.graph.add(
            f"clean.{item.name}",
            self.graph.render(
                "clean",
                sides={side: f"{whole}/{side}.txt" for side in item.sides},
                held_out=self.held_out,
                exclude=[self.folder(x) if x.use == "train" else self.whole_set(x) for x in excluded],
                filter=item.filter,
                lines=item.lines,
                seed=self.recipe.settings.data_seed,
            ),
            kind="clean",
            stage="data",
            about=f"Filter {item.name}, and remove what is in a dev or test set",
            makes=[*(f"{side}.txt" for side in item.sides), "report.json"],
            threads=0,
        )

    def drop_empty(self, item: Input) -> str:
        """Each input has its own step, so that a gap in one target language costs the others no row."""
        tests = [pair for model in self.recipe.models.values() for pair in model.tests]
        scored = {x for pair in tests if pair.corpus == item.name for x in (pair.source, pair.target)}
        return self.graph.add(
            f"clean.{item.name}",
            self.graph.render(
                "drop-empty",
                name=item.name,
                input=self.read(item),
                sides=[side for side in item.sides if side not in item.also],
                scored=[side for side in item.also if side in scored],
            ),
            kind="clean",
            stage="data",
            about=f"Drop the rows of {item.name} that have no source or no reference",
            makes=[*(f"{form}{side}.txt" for form in ("", "given/") for side in item.sides), "report.json"],
        )

    def check_language(self, item: Input) -> None:
        sides = {side: f"{self.read(item)}/{side}.txt" for side in self.sides(item)}
        self.graph.add(
            f"check-language.{item.data}",
            self.graph.render(
                "check-language",
                name=item.data,
                read=self.read(item),
                sides=sides,
                among=self.recipe.languages,
            ),
            kind="check",
            stage="data",
            about=f"Check that the sides of {item.data} are in their languages",
            makes=[],
        )

    def check_apart(self, item: Input) -> None:
        """Only references count: the sets of two target languages may well share their sources."""
        scored = (pair for model in self.recipe.models.values() for pair in model.tests)
        references = {p.target: self.file(p.corpus, p.target) for p in scored if p.corpus == item.name}
        dev = {self.whole_set(o): o for o in self.inputs if o.use == "dev" and references.keys() & o.sides}
        if dev:
            self.graph.add(
                f"check-apart.{item.name}",
                self.graph.render(
                    "check-apart",
                    name=item.data,
                    references=references,
                    dev={o.name if o.split_from else o.data: folder for folder, o in dev.items()},
                    count_only=item.source.evaluation_only,
                ),
                kind="check",
                stage="data",
                about=f"Check that {item.name} is not a dev set",
                makes=[],
            )

    def overlap(self, item: Input) -> None:
        train = [self.folder(other) for other in self.inputs if other.use == "train"]
        self.graph.add(
            f"overlap.{item.name}",
            self.graph.render("overlap", held_out=self.folder(item), train=train),
            kind="check",
            stage="data",
            about=f"Count the lines of {item.name} that were trained on",
            makes=["report.json"],
        )


def named_anywhere(source: Source) -> set[str]:
    """The languages and roles that any part of a source says it has."""
    return source.named().union(*map(named_anywhere, [*source.parts, *source.join]))


def written(part: Part, local: dict[str, str] | None = None) -> str:
    """A part as JSON. The path of a `local` file gives way to all that is told from it: its format."""
    text = json.dumps(part.model_dump(exclude_defaults=True), ensure_ascii=False)
    for path in local or ():
        text = text.replace(json.dumps(path, ensure_ascii=False), json.dumps(format_by_name(path)))
    return text
