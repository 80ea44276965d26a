"""Translating the test sets, scoring them and comparing the systems."""

from dataclasses import replace

from orchestrator.plan.plan import Score, with_needs
from orchestrator.plan.replica import Replica
from orchestrator.plan.shell import Shell
from orchestrator.plan.text import pipeline
from orchestrator.plan.translating import Task
from orchestrator.recipe.recipe import Input, Outputs, Pair, Route, System


class Scoring:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph, self.texts = replica.recipe, replica.graph, replica.texts
        self.data = replica.texts.data

    def plan(self) -> list[Score]:
        scores: dict[Route, list[Score]] = {}
        for system in self.recipe.systems.values():
            for pivot, printers in self.translations(system).items():
                scores[Route(system, pivot)] = self.score(system, "pivot" if pivot else "direct", printers)
        rivals: dict[Route, dict[str, list[Score]]] = {route: {} for route in scores}
        for comparison in self.recipe.comparisons:
            against = [score for route in comparison.against for score in scores.get(route, [])]
            rivals.get(comparison.route, {}).setdefault(comparison.mark, []).extend(against)
        for route, marks in rivals.items():
            for number, (mark, against) in enumerate(marks.items(), 1):
                scores[route] = self.compare(number, scores[route], mark, against)
        return [score for found in scores.values() for score in found]

    def translations(self, system: System) -> dict[bool, dict[Pair, Shell]]:
        """The command that prints each translation as raw text, by whether it goes through the pivot."""
        if not system.tests:
            return {}
        if isinstance(system, Outputs):
            return {
                False: {
                    test: self.data.imported(input_of(test), test.target, *system.files[test])
                    for test in system.tests
                }
            }
        name, routes = system.name + self.replica.suffix, system.routes()
        tasks = [
            Task(f"{name}.{test}{'.pivot' * pivot}", test.corpus, legs)
            for (test, pivot), legs in routes.items()
        ]
        names = [f"{name}.direct", f"{name}.pivot"]
        found: dict[bool, dict[Pair, Shell]] = {}
        for (test, pivot), side in zip(
            routes, self.replica.translations.translate(names, "evaluate", tasks, bulk=False), strict=True
        ):
            command = pipeline(side.tokens, None) or Shell("cat")
            found.setdefault(pivot, {})[test] = self.graph.render("print", command=command, source=side.file)
        return found

    def score(self, system: System, route: str, printers: dict[Pair, Shell]) -> list[Score]:
        name = system.name + self.replica.suffix
        tests = [
            {
                "print": printer,
                "language": test.target,
                "metric": self.texts.metric(test.target),
                "hypothesis": f"{n}.{test.target}.txt",
                "reference": self.data.given(input_of(test), test.target),
                "scores": f"{n}.json",
            }
            for n, (test, printer) in enumerate(printers.items())
        ]
        body = self.graph.render("score", tests=tests, among=self.recipe.languages)
        makes = [test[file] for test in tests for file in ("hypothesis", "scores")]
        about = f"Score {', '.join(map(str, printers))}"
        step = self.graph.add("score", f"score.{name}.{route}", body, "evaluate", about, makes)
        used = with_needs(self.graph.steps, [step])
        general = [*self.data.checks[None], *self.texts.round_trips]
        checks = [check for check in general if self.graph.steps[check].needs[0] in used]
        scores = []
        for test, files in zip(printers, tests, strict=True):
            item = input_of(test)
            original, reference = self.data.file(item, test.source), self.data.file(item, test.target)
            overlaps = self.data.overlaps(item, test.target)
            scores.append(
                Score(
                    model=name,
                    system=system.label,
                    variation=system.variation,
                    route=route,
                    source=test.source,
                    target=test.target,
                    testset=testset(system, test),
                    seed=self.replica.seed,
                    step=step,
                    hypothesis=step / files["hypothesis"],
                    scores=step / files["scores"],
                    reference=reference,
                    given=files["reference"],
                    original=original,
                    texts=[reference.step],
                    overlaps=overlaps,
                    checks=[*checks, *self.data.checks[item], *overlaps.values()],
                )
            )
        return scores

    def compare(self, number: int, own: list[Score], mark: str, rivals: list[Score]) -> list[Score]:
        """One route's scores with one more mark. Each mark has a step, which needs only its own rivals."""
        columns = [{rival.row: rival.hypothesis for rival in rivals if rival.column == s.column} for s in own]
        tests = [
            {
                "reference": score.reference,
                "hypothesis": score.hypothesis,
                "rivals": list(found.values()),
                "metric": self.texts.metric(score.target),
                "output": f"{n}.json",
            }
            for n, (score, found) in enumerate(zip(own, columns, strict=True))
            if found
        ]
        if not tests:
            return own
        name = f"compare.{own[0].model}.{own[0].route}.{number}"
        about = f"Test {own[0].row} against its rivals for the mark {mark}, by paired bootstrap"
        body, makes = self.graph.render("compare", tests=tests), [str(test["output"]) for test in tests]
        step = self.graph.add("compare", name, body, "evaluate", about, makes)
        return [
            replace(
                score,
                marks=score.marks | {mark: list(found)},
                p_values=score.p_values | {mark: step / f"{n}.json"},
                comparisons=score.comparisons | {mark: step},
            )
            if found
            else score
            for n, (score, found) in enumerate(zip(own, columns, strict=True))
        ]


def input_of(test: Pair) -> Input:
    assert isinstance(test.corpus, Input)
    return test.corpus


def testset(system: System, test: Pair) -> str:
    """A test set goes by its name without the values of `each`, if its direction tells the rest."""
    alike = [
        t
        for t in system.tests
        if (t.corpus.base, t.source, t.target) == (test.corpus.base, test.source, test.target)
    ]
    return test.corpus.name if len(alike) > 1 else test.corpus.base
