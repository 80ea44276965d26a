"""Translating the test sets, scoring them and naming each system's rivals."""

from orchestrator.plan.graph import OUT
from orchestrator.plan.plan import STANDARD_METRICS, Score, with_needs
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
        for comparison in self.recipe.comparisons:
            against = [score for route in comparison.against for score in scores.get(route, [])]
            for score in scores.get(comparison.route, []):
                if rivals := [rival.row for rival in against if rival.column == score.column]:
                    earlier = score.marks.get(comparison.mark, [])
                    score.marks[comparison.mark] = list(dict.fromkeys(earlier + rivals))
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
                "tokenizer": self.texts.metric(test.target),
                "hypothesis": f"{OUT}/{n}.{test.target}.txt",
                "references": [self.data.given(input_of(test), test.target)],
                "measurement": f"{OUT}/{n}.json",
            }
            for n, (test, printer) in enumerate(printers.items())
        ]
        body = self.graph.render("score", tests=tests, among=self.recipe.languages)
        ends = ["json", "nfc", *(f"{metric}.json" for metric in STANDARD_METRICS)]
        makes = [f"{n}.{end}" for n, test in enumerate(printers) for end in (f"{test.target}.txt", *ends)]
        about = f"Score {', '.join(map(str, printers))}"
        step = self.graph.add("score", f"score.{name}.{route}", body, "evaluate", about, makes)
        used = with_needs(self.graph.steps, [step])
        general = [*self.data.checks[None], *self.texts.round_trips]
        checks = [check for check in general if self.graph.steps[check].needs[0] in used]
        rewritten = [step for step in self.replica.corpora.rewritten if step in used]
        scores = []
        for n, test in enumerate(printers):
            item = input_of(test)
            original, reference = self.data.file(item, test.source), self.data.file(item, test.target)
            overlaps = self.data.overlaps(item, test.target, rewritten)
            scores.append(
                Score(
                    model=name,
                    system=system.label,
                    variation=system.variation,
                    route=route,
                    source=test.source,
                    target=test.target,
                    testset=self.data.set_name(test),
                    seed=self.replica.seed,
                    step=step,
                    hypothesis=step / f"{n}.{test.target}.txt",
                    scores=step / f"{n}.json",
                    reference=reference,
                    given=self.data.given(item, test.target),
                    original=original,
                    texts=[reference.step],
                    overlaps=overlaps,
                    checks=[*checks, *self.data.checks[item], *overlaps.values()],
                    statistics={metric: step / f"{n}.{metric}.json" for metric in STANDARD_METRICS},
                    measured_by=dict.fromkeys(STANDARD_METRICS, step),
                )
            )
        return scores


def input_of(test: Pair) -> Input:
    assert isinstance(test.corpus, Input)
    return test.corpus
