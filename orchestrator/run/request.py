"""One `orch recipe` command: its plan, its work directory, and the steps that it has yet to run."""

import shlex
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from orchestrator import machine
from orchestrator.files import write_text
from orchestrator.messages import UserError, note
from orchestrator.plan.plan import Plan
from orchestrator.plan.planner import Planned, make_plan
from orchestrator.plan.step import Step
from orchestrator.recipe import flat
from orchestrator.recipe.load import load
from orchestrator.recipe.recipe import Recipe
from orchestrator.run.environments.environment import Environment, copy_toolkit
from orchestrator.run.store import links
from orchestrator.run.store.checksums import checksums, mismatches
from orchestrator.run.store.differences import causes, first_few
from orchestrator.run.store.marks import DONE, SPARE
from orchestrator.run.store.status import Status, standing, survey
from orchestrator.run.store.workdir import Workdir


@dataclass(frozen=True)
class Request:
    name: str
    profile: str | None = None
    options: tuple[str, ...] = ()
    root: Path | None = None
    data_dir: Path | None = None
    stage: str = "all"
    only: tuple[str, ...] = ()

    @cached_property
    def recipe(self) -> Recipe:
        return load(self.name, self.profile, self.options, self.data)

    @cached_property
    def workdir(self) -> Workdir:
        name, profile = self.recipe.name, self.recipe.profile
        # The first release gave a recipe without profiles the profile `paper`.
        bare, named = Path("runs", name), Path("runs", f"{name}-{profile or 'paper'}")
        return Workdir(self.root or (named if profile or (named.exists() and not bare.exists()) else bare))

    @cached_property
    def data(self) -> Path:
        return (self.data_dir or machine.cache() / "data").absolute()

    @cached_property
    def planned(self) -> Planned:
        return self.planned_beside([])

    def planned_beside(self, steps: list[str]) -> Planned:
        """Make the plan. A step keeps its directory if it is among these, or in the work directory."""
        options = [*(self.recipe.record.options if self.recipe.record else []), *self.options]
        existing = [*steps, *self.workdir.existing()]
        planned = make_plan(self.recipe, self.data, options, existing, self.workdir.digest)
        if not planned.missing:
            self.check_files(planned.plan)
        return replace(planned, plan=replace(planned.plan, settings=flat.settings(self.recipe)))

    def check_files(self, plan: Plan) -> None:
        """Refuse to run a variants/ID.yaml on other files than it was recorded with."""
        if record := self.recipe.record:
            found = checksums(self.workdir, plan.steps.values(), self.recipe.folders)
            if problems := mismatches(record.checksums, found):
                advice = (
                    "Put them beside it or in --data-dir. To use others, delete its `recorded.checksums`."
                )
                lines = "".join(f"\n  {problem}" for problem in problems)
                raise UserError(f"{self.name} was recorded with other files:{lines}\n{advice}")

    @property
    def plan(self) -> Plan:
        return self.planned.plan

    @cached_property
    def statuses(self) -> dict[str, Status]:
        return survey(self.workdir, self.plan)

    @cached_property
    def selected(self) -> list[Step]:
        return self.plan.select(self.stage, self.only)

    @cached_property
    def pending(self) -> list[Step]:
        return [step for step in self.selected if self.statuses[step.dir].state != "done"]

    @cached_property
    def environments(self) -> list[Environment]:
        """The toolkit environments that the pending steps need."""
        used = {folder for step in self.pending for folder in step.toolkits}
        return [e for t in self.planned.toolkits if t.dir in used and (e := Environment.of(t)).needed]

    def arguments(self) -> str:
        """The arguments that lead to this same plan."""
        sets = [word for option in self.options for word in ("--set", option)]
        places = ["--workdir", str(self.workdir.root), "--data-dir", str(self.data)]
        profile = ["--profile", self.recipe.profile] if self.recipe.profile else []
        return shlex.join([self.name, *profile, *sets, *places])

    def announce(self) -> None:
        """Print the plan's notes, and say which finished trainings this run supersedes, and why."""
        for message in self.plan.notes:
            note(message)
        # All of the plan, not only what is to run now: its links and results are replaced at once.
        trainings = [s for s in self.plan.steps.values() if s.traits.trains and not self.statuses[s.dir].mark]
        if not trainings:
            return
        why = causes(self.workdir, self.plan)
        earlier = (step for plan in self.workdir.variants().values() for step in plan.steps.values())
        forms = {step.form for step in earlier if self.workdir.has_finished(step)}
        surely = {step.dir for step in trainings if step.form not in forms}  # and so is all that reads them
        retrained: dict[tuple[str, bool], list[str]] = {}
        for step in trainings:
            status = self.statuses[step.dir]
            stale = status.why if status.state == "pending" and not status.may_stay_done else None
            if cause := why.get(step.dir) or stale:
                spared = surely.isdisjoint(self.plan.with_needs([step.dir]))
                retrained.setdefault((cause, spared), []).append(step.name)
        for (cause, may_be_spared), names in retrained.items():
            listed = first_few(names, 12)
            unless = " Any whose input comes out the same is taken over, not trained." * may_be_spared
            note(f"this run supersedes the finished {listed}, because {cause}. The old stay on disk.{unless}")

    def check_ready(self) -> None:
        """Report all that is missing at once, before anything is written."""
        from orchestrator.run.environments import pythons

        problems = list(self.planned.missing)
        for environment in self.environments:
            try:
                if environment.record() is None:
                    pythons.creator(environment.home, environment.description["python"])
            except UserError as error:
                problems.append(f"{environment.name}: {error}")
        if problems:
            raise UserError("the run cannot start:\n" + "\n".join(f"  {problem}" for problem in problems))

    def record(self) -> None:
        """Make this plan the latest variant, and copy its toolkits into the work directory."""
        self.workdir.record(self.plan)
        self.write_recipe()
        for toolkit in self.planned.toolkits:
            copy_toolkit(toolkit, self.workdir.root)

    def write_recipe(self) -> None:
        """Write variants/ID.yaml. It is written again after downloads, for their checksums."""
        plan, record = self.plan, self.recipe.record
        found = checksums(self.workdir, plan.steps.values(), self.recipe.folders)
        recorded = record.checksums if record else {}
        known = {name: files for name, files in (recorded | found).items() if files}
        text = flat.as_yaml(self.recipe, plan.variant, plan.options, known)
        write_text(self.workdir.manifest(plan.variant).with_suffix(".yaml"), text)

    def after_downloads(self) -> None:
        self.check_files(self.plan)
        self.write_recipe()

    def open(self, variant: str, snakemake: bool) -> None:
        """Record the plan for a script that was printed from it.

        With `snakemake`, the script is only being read, as by `snakemake -n`, so nothing is recorded yet.
        """
        if self.planned.missing:
            self.check_ready()
        if variant != self.plan.variant:
            raise UserError(
                "the recipe or its data has changed since this script was printed. Print it again."
            )
        if not snakemake:
            self.record()
            statuses = standing(self.workdir, self.plan, self.statuses)
            links.choose(self.workdir.root, self.plan.links, {d for d, s in statuses.items() if s.mark})
        for step in self.pending:
            mark = self.workdir.root / step.dir / DONE
            if not snakemake:
                self.workdir.write_script(step)
            elif mark.exists() and self.statuses[step.dir].state != "running":
                mark.replace(mark.with_name(SPARE))  # Snakemake would trust it. For orch it counts as before.

    def prepare(self, gpu: bool) -> None:
        """Do all that comes before the first step: check, record the plan and install the toolkits."""
        self.check_ready()
        self.announce()
        self.record()
        for environment in self.environments:
            environment.install(gpu=gpu)
        if not self.pending:
            print("Nothing to run: every step is done.", file=sys.stderr)
