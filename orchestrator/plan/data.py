"""The data stage: read each input, split off held-out sets, clean the rest, and check it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from orchestrator.corpus.read.spec import Part, files_of, format_by_name
from orchestrator.languages import find_label
from orchestrator.plan.graph import Graph, once
from orchestrator.plan.shell import Output, Shell
from orchestrator.plan.sources import Sources, languages_of
from orchestrator.recipe.document import Key
from orchestrator.recipe.recipe import Input, Pair, Recipe
from orchestrator.recipe.settings import Filter
from orchestrator.recipe.source import Source

REPORT = "report.json"


class Data:
    def __init__(self, recipe: Recipe, graph: Graph, sources: Sources) -> None:
        self.recipe = recipe
        self.graph = graph
        self.sources = sources
        self.inputs = list(recipe.inputs.values())
        self.tests = [test for system in recipe.systems.values() for test in system.tests]
        self.checks: dict[Input | None, list[Output]] = defaultdict(list)  # by test set; None for all else

    def plan(self) -> None:
        for item in self.inputs:
            for language in item.sides:
                self.graph.links[f"corpora/{item.name}/{language}.txt"] = self.file(item, language)
        for item in self.inputs:
            checks = self.checks[item if item.use == "test" else None]
            if item.source.check_language and not item.split_from:
                checks.append(self.check_language(item, self.read(item), self.sides(item), item.data))
                checks += [
                    self.check_language(item, read, [x], name)
                    for name, x, read in self.further_references(item)
                ]
            if item.source.evaluation_only:
                self.overlap(item)
            if item.use == "test":
                checks += self.check_apart(item)

    def add(self, kind: str, name: str, body: Shell, about: str, makes: Sequence[str] = ()) -> Output:
        return self.graph.add(kind, name, body, "data", about, makes)

    def file(self, item: Input, language: str) -> Output:
        """A side of an input after the data stage: aligned, clean and untokenized."""
        return self.folder(item) / f"{language}.txt"

    def given(self, item: Input, language: str) -> Output:
        """A side of a dev or test set before NFC, line for line. A split-off set has only one form."""
        return self.folder(item) / (f"{language}.txt" if item.split_from else f"given/{language}.txt")

    @once
    def folder(self, item: Input) -> Output:
        if item.use == "train":
            return self.clean(item)
        return self.whole_set(item) if item.split_from else self.drop_empty(item)

    def whole_set(self, item: Input) -> Output:
        """The folder with all the text of a dev or test set, even the rows that cannot be scored."""
        return (
            self.split(self.recipe.inputs[item.split_from]) / item.base
            if item.split_from
            else self.read(item)
        )

    def sharing(self, item: Input) -> list[Input]:
        """The inputs that are one multi-parallel corpus with this one."""
        return [other for other in self.inputs if other.data == item.data and not other.split_from]

    def sides(self, item: Input) -> list[str]:
        return list(dict.fromkeys(side for other in self.sharing(item) for side in other.sides))

    def read(self, item: Input) -> Output:
        return self.read_shared(self.sharing(item)[0])

    @once
    def read_shared(self, item: Input) -> Output:
        sides, others, held_out = self.sides(item), self.sharing(item), item.use != "train"
        roles = {r: code for r, code in item.roles.items() if all(o.roles[r] == code for o in others)}
        also = [code for code in item.also if code not in sides]
        # Any other language of a dev or test set is read too, to keep its lines out of training.
        trained = dict.fromkeys(x for other in self.inputs if other.use == "train" for x in other.sides)
        further = [x for x in trained if held_out and not find_label(x, sides + also)]
        named = [roles.get(name, name) for name in named_anywhere(item.source)]
        wanted = also + [x for x in further if find_label(x, named)]
        parts = self.sources.parts(item.source, item.key, sides, wanted, roles)
        also = wanted if all(map(languages_of, parts)) else also + further
        return self.reading(item.data, parts, sides, also, held_out)

    def reading(
        self, name: str, parts: list[Part], sides: list[str], also: list[str], held_out: bool
    ) -> Output:
        files = {file.path: file.sha256 for part in parts for file in files_of(part) if file.sha256}
        text, identity = (
            self.graph.render(
                "read", parts=[written(p, local) for p in parts], sides=sides, also=also, held_out=held_out
            )
            for local in ({}, files)
        )
        downloads = [
            Output(step.dir, *step.makes) for step in self.graph.steps.values() if step.traits.online
        ]
        makes = [f"{form}{side}.txt" for form in ("", "given/")[: 1 + held_out] for side in sides]
        # Only reading shows which further languages there are, so a glob stands for those.
        body, about = Shell(text, downloads, files), f"Read {name}"
        return self.graph.add(
            "read", f"read.{name}", body, "data", about, [*makes, "*.txt", REPORT], identity=identity
        )

    @once
    def further_references(self, item: Input) -> list[tuple[str, str, Output]]:
        """The name, the language and the folder as read of each of a set's further references."""
        found, sides = [], self.sides(item)
        for label, sources in item.source.references.items():
            if not (language := find_label(item.roles.get(label, label), sides)):
                message = f"{item.data} has no side '{label}'. It has {', '.join(sides)}."
                raise self.recipe.document.error((*item.key, "references", label), message)
            main = self.sources.parts(item.source, item.key, sides, [], item.roles)
            for number in range(len(sources) * (language in item.sides)):
                name = f"{item.data}.{language}.reference{number + 2}"
                parts = self.sources.reference(item, label, number, language, main)
                found.append((name, language, self.reading(name, parts, [language], [], True)))
        return found

    @once
    def references(self, item: Input, language: str, given: bool) -> list[Output]:
        """All references of a set in one language, line for line: as they were given, or in NFC."""
        found = [(self.given if given else self.file)(item, language)]
        for name, _, read in (each for each in self.further_references(item) if each[1] == language):
            files = {"nfc.txt": read / f"{language}.txt", "given.txt": read / f"given/{language}.txt"}
            like, rows = self.file(item, language), self.folder(item) / "rows.npy"
            body = self.graph.render("reference", files=files, like=like, rows=rows)
            step = self.add(
                "clean", f"clean.{name}", body, f"Drop from {name} the rows that its set lost", [*files]
            )
            found.append(step / ("given.txt" if given else "nfc.txt"))
        return found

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

    def split(self, whole: Input) -> Output:
        sets = {name: item.source for name, item in self.taken_from(whole).items()}
        seed = self.recipe.settings.data_seed
        body = self.graph.render(
            "split", input=self.read(whole), sides=self.sides(whole), seed=seed, sets=sets
        )
        about = f"Split {' and '.join(sets)} off {whole.data}, once for all its languages"
        return self.add("split", f"split.{whole.data}", body, about, ["rest", *sets, REPORT])

    @cached_property
    def held_out(self) -> list[Output]:
        kept_out = [item for item in self.inputs if item.use != "train" and not item.source.evaluation_only]
        further = [read for item in kept_out for _, _, read in self.further_references(item)]
        return list(dict.fromkeys([*map(self.whole_set, kept_out), *further]))

    def cleaning(
        self,
        sides: dict[str, Output],
        filters: Filter | None = None,
        lines: int | None = None,
        held_out: Sequence[Output] = (),
        exclude: Sequence[Output] = (),
    ) -> Shell:
        """The command that filters a corpus and samples from it."""
        values = {"filter": filters or Filter(), "lines": lines, "seed": self.recipe.settings.data_seed}
        return self.graph.render("clean", sides=sides, held_out=held_out, exclude=exclude, **values)

    def clean(self, item: Input) -> Output:
        whole = self.split(item) / "rest" if self.taken_from(item) else self.read(item)
        sides = {side: whole / f"{side}.txt" for side in item.sides}
        others = (self.recipe.inputs[name] for name in item.exclude)
        exclude = [self.folder(other) if other.use == "train" else self.whole_set(other) for other in others]
        body = self.cleaning(sides, item.filter, item.lines, self.held_out, exclude)
        about = f"Filter {item.name}, and remove what is in a dev or test set"
        return self.add("clean", f"clean.{item.name}", body, about, [*(f"{x}.txt" for x in sides), REPORT])

    def drop_empty(self, item: Input) -> Output:
        """Each input has its own step, so that a gap in one target language costs the others no row."""
        scored = {x for test in self.tests if test.corpus is item for x in (test.source, test.target)}
        body = self.graph.render(
            "drop-empty",
            name=item.name,
            input=self.read(item),
            sides=[side for side in item.sides if side not in item.also],
            scored=[side for side in item.also if side in scored],
        )
        makes = [f"{form}{side}.txt" for form in ("", "given/") for side in item.sides]
        about = f"Drop the rows of {item.name} that have no source or no reference"
        return self.add("clean", f"clean.{item.name}", body, about, [*makes, "rows.npy", REPORT])

    @once
    def set_name(self, test: Pair) -> str:
        """A test set goes by its name without the values of `each`, if its direction tells the rest."""
        alike = (t for t in self.tests if (t.source, t.target) == (test.source, test.target))
        shared = any(t.corpus is not test.corpus and t.corpus.base == test.corpus.base for t in alike)
        return test.corpus.name if shared else test.corpus.base

    def imported(self, item: Input, language: str, path: str, key: Key) -> Shell:
        """The command that prints someone else's translation of a test set, in line with its reference."""
        file, digest = self.sources.local_file(path, key)
        rows = None if item.split_from else self.folder(item) / "rows.npy"
        command = self.graph.render("import-lines", file=file, reference=self.file(item, language), rows=rows)
        return Shell(command, command, {file: digest} if digest else {})

    def check_language(self, item: Input, read: Output, languages: list[str], name: str) -> Output:
        sides, among = {side: read / f"{side}.txt" for side in languages}, self.recipe.languages
        body = self.graph.render(
            "check-language", name=item.data, report=read / REPORT, sides=sides, among=among
        )
        about = f"Check that the sides of {name} are in their languages"
        return self.add("check", f"check-language.{name}", body, about)

    def check_apart(self, item: Input) -> list[Output]:
        """Only references count: the sets of two target languages may well share their sources."""
        references = {test.target: self.file(item, test.target) for test in self.tests if test.corpus is item}
        dev = {self.whole_set(o): o for o in self.inputs if o.use == "dev" and references.keys() & o.sides}
        body = self.graph.render(
            "check-apart",
            name=item.data,
            references=references,
            dev={o.name if o.split_from else o.data: folder for folder, o in dev.items()},
            count_only=item.source.evaluation_only,
        )
        about = f"Check that {item.name} is not a dev set"
        return [self.add("check", f"check-apart.{item.name}", body, about)] if dev else []

    def overlap(self, item: Input, rewritten: Sequence[Output] = ()) -> Output | None:
        train = [self.folder(other) for other in self.inputs if other.use == "train"]
        further = [file for side in item.sides for file in self.references(item, side, False)[1:]]
        values: dict[str, object] = {
            "held_out": self.folder(item),
            "further": further,
            "train": [*train, *rewritten],
        }
        body = self.graph.render("overlap", **values)
        about = f"Count the lines of {item.name} that were trained on"
        return self.add("check", f"overlap.{item.name}", body, about, [REPORT]) if train else None

    def overlaps(self, item: Input, language: str, rewritten: Sequence[Output]) -> dict[str, str]:
        """For an `evaluation_only` set, the steps that count its lines in the training and the dev text."""
        if not item.source.evaluation_only:
            return {}
        found = {"training": self.overlap(item, rewritten)}
        if dev := list(dict.fromkeys(self.folder(other) for other in self.inputs if other.use == "dev")):
            body = self.graph.render("overlap-dev", reference=self.file(item, language), dev=dev)
            about = f"Count the {language} references of {item.name} that are in a dev set"
            found["dev"] = self.graph.add(
                "score", f"overlap-dev.{item.name}.{language}", body, "evaluate", about, [REPORT]
            )
        return {text: step for text, step in found.items() if step}


def named_anywhere(source: Source) -> set[str]:
    """The languages and roles that any part of a source says it has."""
    return source.named().union(*map(named_anywhere, [*source.parts, *source.join]))


def written(part: Part, local: dict[str, str]) -> str:
    """A part as JSON. The path of a `local` file gives way to all that is told from it: its format."""
    text = json.dumps(part.model_dump(exclude_defaults=True), ensure_ascii=False)
    for path in local:
        text = text.replace(json.dumps(path, ensure_ascii=False), json.dumps(format_by_name(path)))
    return text
