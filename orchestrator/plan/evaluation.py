"""Translating the test sets, scoring them and comparing the systems."""

from dataclasses import replace

from orchestrator.plan.decoding import Job
from orchestrator.plan.graph import OUT
from orchestrator.plan.models import Models
from orchestrator.plan.plan import Score, training_overlap, with_needs
from orchestrator.plan.text import Side
from orchestrator.recipe.recipe import Comparison, Model, Pair, Route


class Evaluation:
    def __init__(self, models: Models) -> None:
        self.models = models
        self.recipe = models.recipe
        self.graph = models.graph
        self.text = models.text
        self.data = models.text.data
        self.checks = [step for step in self.graph.steps.values() if step.kind == "check"]

    def plan(self) -> list[Score]:
        scores: dict[Route, list[Score]] = {}
        for model in self.recipe.models.values():
            for route, sides in self.translate(model).items():
                scores[route] = self.score(model, route, sides)
        comparisons: dict[Route, list[Comparison]] = {}
        for comparison in self.recipe.comparisons:
            comparisons.setdefault(comparison.route, []).append(comparison)
        return [
            score for route in scores for score in self.compare(route, comparisons.get(route, []), scores)
        ]

    def testset(self, model: Model, test: Pair) -> str:
        """A test set goes by its name without the values of `each`, if its direction tells the rest."""
        inputs = self.recipe.inputs
        rivals = (t for t in model.tests if t != test and (t.source, t.target) == (test.source, test.target))
        base = inputs[test.corpus].base
        return test.corpus if any(inputs[rival.corpus].base == base for rival in rivals) else base

    def translate(self, model: Model) -> dict[Route, list[Side]]:
        """The first leg through the pivot is decoded together with the direct translations."""
        if not model.tests:
            return {}
        network = self.models.network(model.name)

        def decode(name: str, jobs: list[Job]) -> list[Side]:
            return self.models.decoders.translate(
                name, "evaluate", network, jobs, self.recipe.settings.decoding, bulk=False
            )

        sources = [self.text.side(test.corpus, test.source) for test in model.tests]
        direct = [Job(str(test), side, test.target) for test, side in zip(model.tests, sources, strict=True)]
        if not model.through:
            return {Route(model.name, False): decode(f"{network.name}.direct", direct)}
        first = [Job(f"{network.name}.{side.name}.{model.through}", side, model.through) for side in sources]
        sides = decode(f"{network.name}.direct", direct + first)
        second = [replace(job, side=side) for job, side in zip(direct, sides[len(direct) :], strict=True)]
        return {
            Route(model.name, False): sides[: len(direct)],
            Route(model.name, True): decode(f"{network.name}.pivot", second),
        }

    def score(self, model: Model, route: Route, sides: list[Side]) -> list[Score]:
        name, way = model.name + self.models.suffix, "pivot" if route.pivot else "direct"
        tests = [
            {
                "tokenized": side.file,
                "detokenize": self.text.detokenize(test.target, self.text.truecaser(test.target)),
                "language": test.target,
                "metric": self.text.metric(test.target),
                "hypothesis": f"{OUT}/{n}.{test.target}.txt",
                "reference": self.data.given(test.corpus, test.target),
                "scores": f"{OUT}/{n}.json",
            }
            for n, (test, side) in enumerate(zip(model.tests, sides, strict=True))
        ]
        directory = self.graph.add(
            f"score.{name}.{way}",
            self.graph.render("score", tests=tests, among=self.recipe.languages),
            kind="score",
            stage="evaluate",
            about=f"Detokenize and score {', '.join(map(str, model.tests))}",
            makes=[test[file].removeprefix(f"{OUT}/") for test in tests for file in ("hypothesis", "scores")],
            cost=2,
        )
        used = with_needs(self.graph.steps, [directory])
        return [
            Score(
                model=name,
                system=model.system,
                route=way,
                source=test.source,
                target=test.target,
                testset=self.testset(model, test),
                seed=self.models.seed,
                step=directory,
                hypothesis=files["hypothesis"].replace(OUT, directory),
                reference=self.data.file(test.corpus, test.target),
                given=files["reference"],
                original=self.data.file(test.corpus, test.source),
                scores=files["scores"].replace(OUT, directory),
                overlaps=(overlaps := self.overlaps(test)),
                checks=list(dict.fromkeys([*self.checks_of(test, used), *overlaps.values()])),
            )
            for test, files in zip(model.tests, tests, strict=True)
        ]

    def checks_of(self, test: Pair, used: set[str]) -> list[str]:
        """The checks that a score rests on: those of the steps that it used, but not of other test sets."""
        inputs = self.recipe.inputs.values()
        own = {name for i in inputs for name in (i.name, i.data) if i.use != "test" or i.name == test.corpus}
        others = {name for i in inputs for name in (i.name, i.data)} - own
        return [s.dir for s in self.checks if s.needs[0] in used and s.name.partition(".")[2] not in others]

    def overlaps(self, test: Pair) -> dict[str, str]:
        """For an `evaluation_only` set, the steps that count its lines in the training and the dev text."""
        item, reference = self.recipe.inputs[test.corpus], self.data.file(test.corpus, test.target)
        if not item.source.evaluation_only:
            return {}
        found = training_overlap(self.checks, reference)
        dev = dict.fromkeys(self.data.folder(i) for i in self.recipe.inputs.values() if i.use == "dev")
        if dev and item.use == "test":
            found["dev"] = self.graph.add(
                f"overlap-dev.{test.corpus}.{test.target}",
                self.graph.render("overlap-dev", reference=reference, dev=list(dev)),
                kind="score",
                stage="evaluate",
                about=f"Count the {test.target} references of {test.corpus} that are in a dev set",
                makes=["report.json"],
            )
        return found

    def compare(
        self, route: Route, comparisons: list[Comparison], scores: dict[Route, list[Score]]
    ) -> list[Score]:
        """One route's scores with their marks. Each mark has a step, which needs only that mark's rivals."""
        marks: dict[str, list[Score]] = {}
        for comparison in comparisons:
            marks.setdefault(comparison.mark, []).extend(
                s for r in comparison.against for s in scores.get(r, [])
            )
        own = scores[route]
        for number, (mark, rivals) in enumerate(marks.items(), 1):
            own = self.contest(f"compare.{own[0].model}.{own[0].route}.{number}", own, mark, rivals)
        return own

    def contest(self, name: str, own: list[Score], mark: str, rivals: list[Score]) -> list[Score]:
        columns = {
            n: {r.row: r.hypothesis for r in rivals if r.column == s.column} for n, s in enumerate(own)
        }
        tests = [
            {
                "score": own[n],
                "rivals": list(found.values()),
                "metric": self.text.metric(own[n].target),
                "n": n,
            }
            for n, found in columns.items()
            if found
        ]
        if not tests:
            return own
        directory = self.graph.add(
            name,
            self.graph.render("compare", tests=tests),
            kind="compare",
            stage="evaluate",
            about=f"Test {own[0].row} against its rivals for the mark {mark}, by paired bootstrap",
            makes=[f"{test['n']}.json" for test in tests],
        )
        return [
            replace(
                s, marks=s.marks | {mark: list(found)}, p_values=s.p_values | {mark: f"{directory}/{n}.json"}
            )
            if (found := columns[n])
            else s
            for n, s in enumerate(own)
        ]
