"""A plan: every step of one variant of a recipe, and what its results mean. It is saved as the manifest."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from orchestrator.files import short_hash
from orchestrator.messages import UserError, suggest
from orchestrator.plan.step import Step as Step

# A step needs exactly the steps whose directories its commands name.
STEP_DIRECTORY = re.compile(r"(?<![\w/.-])steps/[\w.-]+\.([0-9a-f]{12})(?![\w.-])")
SCRATCH = "work"  # in a step's directory: kept across attempts, and deleted once the step is done
EXPORT_SCRATCH = "scratch"  # where the scripts of an exported model write


def needs_of(body: str, own: str) -> list[str]:
    return [
        name for name in dict.fromkeys(match[0] for match in STEP_DIRECTORY.finditer(body)) if name != own
    ]


def with_needs(steps: Mapping[str, Step], wanted: Iterable[str]) -> set[str]:
    """These steps, and all that they need, however indirectly."""
    found = new = set(wanted)
    while new := {need for directory in new for need in steps[directory].needs} - found:
        found |= new
    return found


def training_overlap(checks: Iterable[Step], reference: str) -> dict[str, str]:
    """The `overlaps` of a score, if one of these checks counts the trained-on lines of its test set."""
    folder = reference.rpartition("/")[0]
    found = [s.dir for s in checks if s.name.startswith("overlap.") and folder in s.body.split()]
    return {"training": found[0]} if found else {}


@dataclass(frozen=True)
class Score:
    """One cell of the tables, and the files that will hold it."""

    model: str
    system: str
    route: str
    source: str
    target: str
    testset: str
    seed: int
    step: str
    hypothesis: str
    reference: str
    original: str  # the source text
    scores: str
    marks: dict[str, list[str]] = field(default_factory=dict)  # each is for beating the best of some rivals
    p_values: dict[str, str] = field(default_factory=dict)  # for each mark, a file with one for each rival
    given: str | None = None  # the reference before NFC
    checks: list[str] = field(default_factory=list)  # the steps that must pass before it is shown
    overlaps: dict[str, str] = field(default_factory=dict)  # the steps that count test lines in other text

    @property
    def row(self) -> str:
        return row(self.system, self.route == "pivot")

    @property
    def column(self) -> str:
        return f"{self.testset} {self.source}-{self.target}"

    @property
    def variation(self) -> str:
        """The part of the system's name that comes from `each`, such as ".zh"."""
        return "".join(self.system.partition(".")[1:])

    @property
    def texts(self) -> list[str]:
        """The steps that hold `original` and `reference`."""
        return needs_of(f"{self.original} {self.reference}", "")

    @property
    def comparisons(self) -> dict[str, str]:
        """For each mark, the step that compares the system with its rivals."""
        return {mark: file.rpartition("/")[0] for mark, file in self.p_values.items()}


def row(system: str, pivot: bool) -> str:
    return f"{system} (pivot)" if pivot else system


@dataclass(frozen=True)
class Trained:
    """A model for one seed."""

    name: str
    model: str
    seed: int
    step: str
    parent: str | None
    source_vocabulary: str  # step directories
    target_vocabulary: str
    data: list[Any]  # each is [corpus, the corpus's family, "de-en"]

    def __post_init__(self) -> None:
        for n, pair in enumerate(self.data):
            if isinstance(pair, str):  # corpus.de-en
                corpus, _, direction = pair.rpartition(".")
                self.data[n] = [corpus, corpus.partition(".")[0], direction]

    @property
    def family(self) -> str:
        """The entry's name, without the values of `each` and the seed."""
        return self.model.partition(".")[0]


@dataclass(frozen=True)
class Export:
    """What `orch export` puts into the folder of one model."""

    sources: list[str]  # languages
    targets: list[str]
    copies: dict[str, str]  # paths in the folder, and where each is in the work directory
    scripts: dict[str, str]  # file names, and the name of each among the plan's scripts
    toolkits: list[str]
    threads: int
    own_tokenizers: list[str]  # the languages that a user's command tokenizes


@dataclass(frozen=True)
class Plan:
    name: str
    title: str
    about: str
    profile: str
    options: list[str]  # the values of --set
    stages: list[str]
    steps: dict[str, Step]  # by directory, each after those that it needs
    links: dict[str, str]  # corpora/... and models/..., and where they point
    models: list[Trained]
    scores: list[Score]
    tables: dict[str, list[str]]
    published: dict[str, Any] | None
    notes: list[str]
    revisions: dict[str, int]  # of the plumbing
    exports: dict[str, Export] = field(default_factory=dict)  # by model
    scripts: dict[str, str] = field(default_factory=dict)  # those of exported models
    others: dict[str, str] = field(default_factory=dict)  # a sentence about each system that is not trained

    @property
    def round_trips(self) -> list[str]:
        """The steps whose report.json has a language's ceiling on BLEU."""
        steps = self.steps.values()
        return [s.dir for s in steps if s.name.startswith("check-round-trip.") and "report.json" in s.makes]

    @property
    def variant(self) -> str:
        return short_hash(self.name, self.profile, *self.options, *(s.hash for s in self.steps.values()))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "steps": [vars(step) for step in self.steps.values()],
            "models": [vars(model) for model in self.models],
            "scores": [vars(score) for score in self.scores],
            "exports": {name: vars(export) for name, export in self.exports.items()},
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> "Plan":
        steps = {step["dir"]: Step(**step) for step in saved["steps"]}
        checks = [step for step in steps.values() if step.kind == "check"]

        def inferred(score: dict[str, Any]) -> dict[str, Any]:
            """What an older manifest leaves unsaid: a score's checks are those that ran along with it."""
            used, overlaps = with_needs(steps, [score["step"]]), training_overlap(checks, score["reference"])
            along = [step.dir for step in checks if used.issuperset(step.needs)]
            return {"checks": [*along, *overlaps.values()], "overlaps": overlaps}

        parts: dict[str, Any] = {
            "steps": steps,
            "models": [Trained(**model) for model in saved["models"]],
            "scores": [Score(**s, **({} if "checks" in s else inferred(s))) for s in saved["scores"]],
            "exports": {name: Export(**export) for name, export in saved.get("exports", {}).items()},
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
        # Checks and comparisons come along whenever what they look at does.
        riders = [step for step in self.steps.values() if step.kind in ("check", "compare")]
        chosen.update(step.dir for step in riders if chosen.issuperset(step.needs))
        steps = [step for step in self.steps.values() if step.dir in chosen]
        early = self.with_needs(step.dir for step in steps if step.kind == "check")
        return sorted(steps, key=lambda step: step.dir not in early)

    def steps_of(self, name: str) -> list[str]:
        """A model's training and scores. `config7` and `config7.zh` each stand for all that begin so."""
        models = [m for m in self.models if f"{m.name}.".startswith(f"{name}.")]
        if not models:
            raise UserError(f"there is no model '{name}'. {suggest(name, (m.model for m in self.models))}")
        names = {model.name for model in models}
        copies = " ".join(c for n in names & self.exports.keys() for c in self.exports[n].copies.values())
        scores = [s.step for s in self.scores if s.model in names]
        return [model.step for model in models] + needs_of(copies, "") + scores


def waits(steps: list[Step]) -> dict[str, list[str]]:
    """Which of these steps each must wait for: those it needs, and for a training all checks of the data."""
    present = {step.dir for step in steps}
    checks = [step.dir for step in steps if step.kind == "check"]
    return {
        s.dir: [d for d in s.needs if d in present] + (checks if s.kind == "train" else []) for s in steps
    }
