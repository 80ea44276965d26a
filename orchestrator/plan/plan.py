"""A plan: every step of one variant of a recipe, and what its results mean. It is saved as the manifest."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from orchestrator.files import short_hash
from orchestrator.messages import UserError, suggest
from orchestrator.plan.step import Step

SCRATCH = "work"  # in a step's directory: kept across attempts, and deleted once the step is done
EXPORT_SCRATCH = "scratch"  # where the scripts of an exported model write


def with_needs(steps: Mapping[str, Step], wanted: Iterable[str]) -> set[str]:
    """These steps, and all that they need, however indirectly."""
    found = new = set(wanted)
    while new := {need for directory in new for need in steps[directory].needs} - found:
        found |= new
    return found


@dataclass(frozen=True)
class Metric:
    """How the scores of a metric are read and shown."""

    name: str
    title: str
    higher_is_better: bool = True
    decimals: int = 1

    def merit(self, score: float) -> float:
        """A number that is higher for a better score."""
        return score if self.higher_is_better else -score

    def text(self, score: float) -> str:
        return f"{score:.{self.decimals}f}"


STANDARD_METRICS = {"bleu": Metric("bleu", "BLEU"), "chrf": Metric("chrf", "chrF")}  # every score has these


@dataclass(frozen=True)
class Score:
    """One cell of the tables, and the files that will hold it."""

    model: str
    system: str
    variation: str  # the end of `system` that comes from `each`, such as .zh
    route: str
    source: str
    target: str
    testset: str
    seed: int
    step: str
    hypothesis: str
    scores: str
    reference: str
    given: str | None  # the reference before NFC
    original: str  # the source text
    texts: list[str]  # the steps that hold `original` and `reference`
    checks: list[str]  # the steps that must pass before it is shown
    overlaps: dict[str, str]  # the steps that count its lines in other text
    statistics: dict[str, str]  # by metric: the file with its score and each sentence's statistics
    measured_by: dict[str, str]  # and the step that makes that file
    choice: str | None = None  # if its decoding is tuned: the file that says what was chosen
    marks: dict[str, list[str]] = field(default_factory=dict)  # each is for beating the best of some rivals
    p_values: dict[str, str] = field(default_factory=dict)  # in format 1: for each mark, a file with those

    @property
    def row(self) -> str:
        return row(self.system, self.route == "pivot")

    @property
    def column(self) -> str:
        return f"{self.testset} {self.source}-{self.target}"


def row(system: str, pivot: bool) -> str:
    return f"{system} (pivot)" if pivot else system


@dataclass(frozen=True)
class Trained:
    """A model for one seed."""

    name: str
    model: str  # the name without the seed
    family: str  # and without the values of `each`
    seed: int
    step: str
    parent: str | None
    source_vocabulary: str  # step directories
    target_vocabulary: str
    data: list[list[str]]  # each is a corpus, its family and a direction


@dataclass(frozen=True)
class Export:
    """What `orch export` puts into the folder of one system."""

    sources: list[str]  # languages
    targets: list[str]
    pivots: list[str]  # of a chain
    copies: dict[str, str]  # paths in the folder, and where each is in the work directory
    steps: list[str]  # those that make them
    scripts: dict[str, str]  # by file name
    toolkits: list[str]
    threads: int
    own_tokenizers: list[str]  # the languages that a user's command tokenizes
    choices: dict[str, str] = field(default_factory=dict)  # a file for each tuned route, such as "de en fr"
    left_out: dict[str, list[str]] = field(default_factory=dict)  # for a copy, the files that it goes without


@dataclass(frozen=True)
class Plan:
    name: str
    title: str
    about: str
    profile: str
    options: list[str]  # the values of --set
    settings: dict[str, Any] = field(default_factory=dict, kw_only=True)  # by dotted key; none in format 1
    sweep: dict[str, Any] = field(
        default_factory=dict, kw_only=True
    )  # if it joins variants: see run/sweep.py
    stages: list[str]
    steps: dict[str, Step]  # by directory, each after those that it needs
    links: dict[str, str]  # corpora/... and models/..., and where they point
    models: list[Trained]
    scores: list[Score]
    tables: dict[str, list[str]]
    published: dict[str, Any] | None
    notes: list[str]
    revisions: dict[str, int]  # of the plumbing
    exports: dict[str, Export]  # by system
    others: dict[str, str]  # a sentence about each system that is not trained
    round_trips: list[str]  # the steps whose report.json has a language's ceiling on BLEU
    metrics: list[Metric]  # the first decides which of two systems is better

    @property
    def variant(self) -> str:
        return short_hash(self.name, self.profile, *self.options, *(s.hash for s in self.steps.values()))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "steps": [vars(step) for step in self.steps.values()],
            "models": [vars(model) for model in self.models],
            "scores": [vars(score) for score in self.scores],
            "metrics": [vars(metric) for metric in self.metrics],
            "exports": {name: vars(export) for name, export in self.exports.items()},
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> Plan:
        parts: dict[str, Any] = {
            "steps": {step["dir"]: Step(**step) for step in saved["steps"]},
            "models": [Trained(**model) for model in saved["models"]],
            "scores": [Score(**score) for score in saved["scores"]],
            "metrics": [Metric(**metric) for metric in saved["metrics"]],
            "exports": {name: Export(**export) for name, export in saved["exports"].items()},
        }
        return Plan(**saved | parts)

    def step(self, name: str) -> Step:
        for step in self.steps.values():
            if name in (step.name, step.dir, step.dir.removeprefix("steps/")):
                return step
        raise UserError(f"there is no step '{name}'. {suggest(name, (s.name for s in self.steps.values()))}")

    def with_needs(self, wanted: Iterable[str]) -> set[str]:
        return with_needs(self.steps, wanted)

    def select(self, stage: str = "all", only: Collection[str] = ()) -> list[Step]:
        """The steps of a stage, or of some models and their scores, with all that they need."""
        if stage not in (stages := ["all", *self.stages]):
            raise UserError(f"there is no stage '{stage}'. {suggest(stage, stages)}")
        chosen = self.with_needs(d for name in only for d in self.steps_of(name)) or set(self.steps)
        if stage != "all":
            chosen = self.with_needs(d for d in chosen if self.steps[d].stage == stage)
        if not chosen:
            raise UserError(f"the stage '{stage}' has no step{' that these models need' * bool(only)}.")
        chosen |= self.with_needs({c for score in self.scores if score.step in chosen for c in score.checks})
        # Checks and metrics come along whenever what they look at does, and bring their downloads.
        riders = [step for step in self.steps.values() if step.traits.comes_along]
        at_hand = chosen | {step.dir for step in self.steps.values() if step.traits.online}
        chosen |= self.with_needs(step.dir for step in riders if at_hand.issuperset(step.needs))
        steps = [step for step in self.steps.values() if step.dir in chosen]
        early = self.with_needs(step.dir for step in steps if step.traits.checks)
        return sorted(steps, key=lambda step: step.dir not in early)

    def steps_of(self, name: str) -> list[str]:
        """What makes a system and its scores. `config7` and `config7.zh` each stand for all that begin so."""
        systems = [(model.name, model.step) for model in self.models] + [
            (s.model, s.step) for s in self.scores
        ]
        systems += [(system, step) for system, export in self.exports.items() for step in export.steps]
        if not (steps := [step for system, step in systems if f"{system}.".startswith(f"{name}.")]):
            raise UserError(f"there is no model '{name}'. {suggest(name, dict(systems))}")
        return steps


def waits(steps: list[Step]) -> dict[str, list[str]]:
    """Which of these steps each must wait for: those it needs, and for a training the checks of the data.

    A check that comes after a training, such as one of subwords learned from translations, holds up none.
    """
    present, late = {step.dir for step in steps}, set[str]()
    for step in steps:
        if step.traits.trains or late.intersection(step.needs):
            late.add(step.dir)
    checks = [step.dir for step in steps if step.traits.checks and step.dir not in late]
    return {s.dir: [d for d in s.needs if d in present] + (checks if s.traits.trains else []) for s in steps}
