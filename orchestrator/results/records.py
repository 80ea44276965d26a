"""What the finished steps have recorded: lines dropped, time taken and versions used."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.files import read_json
from orchestrator.plan.plan import Plan, Step
from orchestrator.run.store.marks import Mark


@dataclass(frozen=True)
class Corpus:
    step: Step
    read: int
    kept: int
    dropped: dict[str, int]  # by reason


@dataclass(frozen=True)
class Stage:
    name: str
    steps: list[tuple[Step, float | None]]  # with their seconds, the longest first

    @property
    def seconds(self) -> float:
        return sum(seconds or 0 for _, seconds in self.steps)


def corpora(root: Path, plan: Plan, marks: dict[str, Mark]) -> list[Corpus]:
    """Every step that may drop lines of an input or of a sample."""
    found = []
    for step in plan.steps.values():
        if step.dir in marks and step.kind in ("read", "split", "clean", "sample"):
            report = read_json(root / step.dir / "report.json")
            if step.kind == "read":
                kept, dropped = report["lines"], report["dropped"]
            elif step.kind == "split":
                kept = report["sets"].pop("rest")
                dropped = {f"held out as {name}": size for name, size in report["sets"].items()}
            else:
                kept, dropped = report["kept"], report["dropped"]
            found.append(Corpus(step, kept + sum(dropped.values()), kept, dropped))
    return found


def stages(plan: Plan, marks: dict[str, Mark]) -> list[Stage]:
    seconds = {directory: mark.finished - mark.started for directory, mark in marks.items()}
    ranked = sorted(plan.steps.values(), key=lambda step: -seconds.get(step.dir, -1))
    found = [
        Stage(n, [(step, seconds.get(step.dir)) for step in ranked if step.stage == n]) for n in plan.stages
    ]
    return [stage for stage in found if stage.steps]


def toolkits(marks: dict[str, Mark]) -> dict[str, list[str]]:
    """The packages in each toolkit's environment when its steps ran."""
    found: dict[str, set[str]] = {}
    for mark in marks.values():
        for name, versions in mark.versions.items():
            found.setdefault(name, set()).update(versions)
    return {
        name: sorted(versions, key=lambda v: (v.lower(), v)) for name, versions in found.items() if versions
    }
