"""The state of each step, and why it will run again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.locks import LOCK, is_locked
from orchestrator.plan.plan import Plan
from orchestrator.plan.step import Step
from orchestrator.run.executors.slurm import Job
from orchestrator.run.store import progress
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.workdir import Workdir


@dataclass(frozen=True)
class Status:
    state: str  # pending, queued, running, done, failed or blocked
    why: str | None = None
    mark: Mark | None = None  # of a step that is done
    may_stay_done: bool = False  # it has finished, and need not run if what it needs comes out as before
    input_changed: bool = False  # it has finished, but from something that is not as it was


def survey(workdir: Workdir, plan: Plan, queue: Mapping[str, Job] | None = None) -> dict[str, Status]:
    """The status of every step, by its directory."""
    found: dict[str, Status] = {}
    checks: list[str] = []  # those that hold up every training
    for step in plan.select():
        job = queue.get(step.dir) if queue else None
        found[step.dir] = status_of(workdir, plan, step, found, job, checks if step.traits.trains else ())
        if step.traits.checks and found[step.dir].state in ("failed", "blocked"):
            checks.append(step.dir)
    return {directory: found[directory] for directory in plan.steps}


def standing(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> dict[str, Status]:
    """The statuses for reports and exports, where a step is done until an input comes out otherwise.

    A deleted download or an edited input file does not make the plan's finished models any less its own.
    """
    found, marks, contradicted = dict(statuses), {}, set[str]()
    for directory, step in plan.steps.items():
        mark = marks[directory] = statuses[directory].mark or Mark.read(workdir.root / directory)
        used = [(need, marks[need]) for need in step.needs if mark]
        if contradicted.intersection(step.needs) or any(
            mark and theirs and theirs.result != mark.inputs.get(need[-12:]) for need, theirs in used
        ):
            contradicted.add(directory)
        elif mark and not found[directory].mark and not mark.damage(workdir.root / directory, workdir.digest):
            found[directory] = Status("done", mark=mark)
    return found


def status_of(
    workdir: Workdir,
    plan: Plan,
    step: Step,
    found: dict[str, Status],
    job: Job | None = None,
    checks: Iterable[str] = (),
) -> Status:
    """Work out a step's status, given that of all it needs in `found`."""
    directory = workdir.root / step.dir
    own = Status("pending")
    if mark := Mark.read(directory):
        if why := changed_file(workdir, step) or mark.changed_link(directory, workdir.digest):
            own = Status("pending", why, input_changed=True)
        elif why := mark.lost_output(directory):
            own = Status("pending", why)
        elif outdated := stale(plan, step, mark, found):
            own = outdated
        else:
            return Status("done", mark.taken_from and f"taken over from {mark.taken_from}", mark)
    if is_locked(directory / LOCK) or (job and job.begun):
        return Status("running", progress.of_running(workdir.root, step) if step.traits.trains else None)
    for need in (*step.needs, *checks):
        if found[need].state in ("failed", "blocked"):
            cause = found[need].why if found[need].state == "blocked" else f"{plan.steps[need].name} failed"
            return Status("blocked", cause)
    if job:
        return Status("queued", f"Slurm job {job.id}" + ("" if job.reason == "None" else f": {job.reason}"))
    if failure := Failure.read(directory):
        return Status("failed", str(failure))
    return own


def changed_file(workdir: Workdir, step: Step) -> str | None:
    """Say which of a step's local files has been edited since it was planned, if any."""
    for name, digest in step.files.items():
        if (path := Path(name)).is_file() and workdir.digest(path) != digest:
            return f"{name} has changed"
    return None


def stale(plan: Plan, step: Step, mark: Mark, found: dict[str, Status]) -> Status | None:
    """Find why a finished step's needs make it pending. A certain cause comes before a possible one."""
    possible = None
    for need in step.needs:
        status, name = found[need], plan.steps[need].name
        if status.mark:
            if status.mark.result != mark.inputs.get(need[-12:]):
                return Status("pending", f"{name} was made again, and came out otherwise", input_changed=True)
        elif status.input_changed:
            return status
        elif not possible:
            why = f"{name} must be made again, and may come out otherwise"
            possible = status if status.may_stay_done else Status("pending", why, may_stay_done=True)
    return possible
