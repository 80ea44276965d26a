"""Translating the test sets, scoring them and naming each system's rivals."""

from collections.abc import Iterable
from typing import Any

from orchestrator.plan.graph import OUT
from orchestrator.plan.metrics import Scored, metrics_of
from orchestrator.plan.plan import STANDARD_METRICS, Score, with_needs
from orchestrator.plan.replica import Replica
from orchestrator.plan.shell import Shell, quoted
from orchestrator.plan.text import pipeline
from orchestrator.plan.translating import Task
from orchestrator.plan.tuning import Routes, candidates_of, tune
from orchestrator.recipe.recipe import Input, Outputs, Pair, Route, System


class Scoring:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph, self.texts = replica.recipe, replica.graph, replica.texts
        self.data = replica.texts.data
        self.metrics, self.folders = metrics_of(self.texts)
        self.choices: dict[tuple[Route, Pair], str] = {}

    def plan(self) -> list[Score]:
        scored: dict[Route, dict[Pair, Scored]] = {}
        for system in self.recipe.systems.values():
            for pivot, printers in self.translations(system).items():
                name = f"{system.name}{self.replica.suffix}.{'pivot' if pivot else 'direct'}"
                found = self.score(name, printers.items())
                scored[Route(system, pivot)] = dict(zip(printers, found, strict=True))
                for folder in (folder for folder in self.folders if not folder.about.together):
                    folder.measure(name, found)
        for folder in (folder for folder in self.folders if folder.about.together and scored):
            folder.measure(
                f"all{self.replica.suffix}", [s for each in scored.values() for s in each.values()]
            )
        scores = {route: self.cells(route, found) for route, found in scored.items()}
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
        if candidates_of(system):
            tuned = tune(self, system)
            printers = {route: printer for route, (printer, _) in tuned.items()}
            self.choices |= {(Route(system, pivot), test): file for (test, pivot), (_, file) in tuned.items()}
        else:
            printers = self.printers(system.name + self.replica.suffix, system.routes())
        found: dict[bool, dict[Pair, Shell]] = {}
        for (test, pivot), printer in printers.items():
            found.setdefault(pivot, {})[test] = printer
        return found

    def printers(self, name: str, routes: Routes) -> dict[tuple[Pair, bool], Shell]:
        """Translate along some routes, and return for each the command that prints the result."""
        tasks = [
            Task(f"{name}.{test}{'.pivot' * pivot}", test.corpus, legs)
            for (test, pivot), legs in routes.items()
        ]
        sides = self.replica.translations.translate(
            [f"{name}.direct", f"{name}.pivot"], "evaluate", tasks, bulk=False
        )
        return {
            route: self.graph.render(
                "print", command=pipeline(side.tokens, None) or Shell("cat"), source=side.file
            )
            for route, side in zip(routes, sides, strict=True)
        }

    def score(self, name: str, candidates: Iterable[tuple[Pair, Shell]]) -> list[Scored]:
        """Add a step that scores translations of dev or test sets, each of which a command prints."""
        pairs, printers = zip(*candidates, strict=True)
        files = [f"{n}.{pair.target}.txt" for n, pair in enumerate(pairs)]
        tests = [
            self.texts_of(pair, given=True)
            | {"print": printer, "hypothesis": f"{OUT}/{file}", "measurement": f"{OUT}/{n}.json"}
            for n, (pair, printer, file) in enumerate(zip(pairs, printers, files, strict=True))
        ]
        body = self.graph.render("score", tests=tests, among=self.recipe.languages)
        ends = ["json", "nfc", *(f"{metric}.json" for metric in STANDARD_METRICS)]
        makes = [*files, *(f"{n}.{end}" for n in range(len(pairs)) for end in ends)]
        about = f"Score {', '.join(dict.fromkeys(map(str, pairs)))}"
        identity = str(body)
        for path in sorted(body.files, key=len, reverse=True):  # others' translations count by content
            identity = identity.replace(quoted(path), "")
        step = self.graph.add("score", f"score.{name}", body, "evaluate", about, makes, identity=identity)
        return [
            Scored(
                hypothesis=step / files[n],
                figures=step / f"{n}.json",
                texts=self.texts_of(pair, given=False) | {"hypothesis": step / f"{n}.nfc"},
                statistics={metric: step / f"{n}.{metric}.json" for metric in STANDARD_METRICS},
            )
            for n, pair in enumerate(pairs)
        ]

    def texts_of(self, test: Pair, given: bool) -> dict[str, Any]:
        """What templates see of a test set: with its references as they were given, or in NFC."""
        return {
            "source": self.data.file(input_of(test), test.source),
            "references": self.data.references(input_of(test), test.target, given),
            "source_language": test.source,
            "language": test.target,
            "tokenizer": self.texts.metric(test.target),
        }

    def cells(self, route: Route, scored: dict[Pair, Scored]) -> list[Score]:
        system, step = route.system, next(iter(scored.values())).figures.step
        used = with_needs(self.graph.steps, [step])
        general = [*self.data.checks[None], *self.texts.round_trips]
        checks = [check for check in general if self.graph.steps[check].needs[0] in used]
        rewritten = [step for step in self.replica.corpora.rewritten if step in used]
        scores = []
        for test, files in scored.items():
            item = input_of(test)
            original, reference = self.data.file(item, test.source), self.data.file(item, test.target)
            overlaps = self.data.overlaps(item, test.target, rewritten)
            scores.append(
                Score(
                    model=system.name + self.replica.suffix,
                    system=system.label,
                    variation=system.variation,
                    route="pivot" if route.pivot else "direct",
                    source=test.source,
                    target=test.target,
                    testset=self.data.set_name(test),
                    seed=self.replica.seed,
                    step=step,
                    hypothesis=files.hypothesis,
                    scores=files.figures,
                    reference=reference,
                    given=self.data.given(item, test.target),
                    original=original,
                    texts=[reference.step],
                    overlaps=overlaps,
                    choice=self.choices.get((route, test)),
                    checks=[*checks, *self.data.checks[item], *overlaps.values()],
                    statistics=dict(files.statistics),
                    measured_by={metric: file.step for metric, file in files.statistics.items()},
                )
            )
        return scores


def input_of(test: Pair) -> Input:
    assert isinstance(test.corpus, Input)
    return test.corpus
