"""The state of each step, and why it will run again."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.locks import LOCK, is_locked
from orchestrator.plan.plan import Plan, Step
from orchestrator.run.executors.slurm import Job
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.marks import Mark
from orchestrator.run.store.workdir import Workdir


@dataclass(frozen=True)
class Status:
    state: str  # pending, queued, running, done, failed or blocked
    why: str | None = None
    mark: Mark | None = None  # of a step that is done
    sure: bool = True  # False for a finished step that stays as it is if what it needs comes out as before
    changed: bool = False  # what the step was made from is not as it was, so it will come out otherwise


def survey(workdir: Workdir, plan: Plan, queue: Mapping[str, Job] | None = None) -> dict[str, Status]:
    """The status of every step, by its directory."""
    found: dict[str, Status] = {}
    checks: list[str] = []  # those that hold up every training
    for step in plan.select():
        job = queue.get(step.dir) if queue else None
        found[step.dir] = status_of(workdir, plan, step, found, job, checks if step.kind == "train" else ())
        if step.kind == "check" and found[step.dir].state in ("failed", "blocked"):
            checks.append(step.dir)
    return {directory: found[directory] for directory in plan.steps}


def standing(workdir: Workdir, plan: Plan, statuses: dict[str, Status]) -> dict[str, Status]:
    """The statuses for reporting and exporting, where a finished step counts until it is contradicted.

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
        elif (
            mark
            and not statuses[directory].mark
            and not mark.damage(workdir.root / directory, workdir.digest)
        ):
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
    """A step's status, given that of all it needs."""
    directory = workdir.root / step.dir
    own = Status("pending")
    if mark := Mark.read(directory):
        if why := changed_file(workdir, step) or mark.changed_link(directory, workdir.digest):
            own = Status("pending", why, changed=True)
        elif why := mark.lost_output(directory):
            own = Status("pending", why)
        elif outdated := stale(plan, step, mark, found):
            own = outdated
        else:
            return Status("done", mark.taken_from and f"taken over from {mark.taken_from}", mark)
    if is_locked(directory / LOCK) or (job and job.begun):
        return Status("running")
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
    for name, digest in step.files.items():
        if (path := Path(name)).is_file() and workdir.digest(path) != digest:
            return f"{name} has changed"
    return None


def stale(plan: Plan, step: Step, mark: Mark, found: dict[str, Status]) -> Status | None:
    """What the steps before a finished one mean for it. A sure cause comes before a possible one."""
    possible = None
    for need in step.needs:
        status, name = found[need], plan.steps[need].name
        if status.mark:
            if status.mark.result != mark.inputs.get(need[-12:]):
                return Status("pending", f"{name} was made again, and came out otherwise", changed=True)
        elif status.changed:
            return status
        elif not possible:
            doubt = Status("pending", f"{name} must be made again, and may come out otherwise", sure=False)
            possible = doubt if status.sure else status
    return possible


def superseded(workdir: Workdir, old: Plan, new: Plan) -> dict[str, str]:
    """The steps of a new plan that take the place of finished ones, each with the cause."""
    before = {step.name: step for step in old.steps.values()}
    causes: dict[str, str] = {}
    for step in new.steps.values():
        earlier = before.get(step.name)
        if step.dir not in old.steps:
            inherited = next((causes[need] for need in step.needs if need in causes), None)
            own = difference(earlier, step) if earlier else f"{step.name} is new"
            causes[step.dir] = inherited or own
    return {
        directory: cause
        for directory, cause in causes.items()
        if (earlier := before.get(new.steps[directory].name)) and earlier.dir not in new.steps
        if workdir.has(earlier)
    }


def words_of(step: Step) -> list[str]:
    """The words of a step's commands, without the hashes in the names of folders."""
    body = step.body
    for folder in (step.dir, *step.needs, *step.toolkits):
        body = body.replace(folder, folder[:-13])
    return body.replace("\\\n", "").split()


def difference(old: Step, new: Step) -> str:
    if changed := [name for name, digest in new.files.items() if digest not in old.files.values()]:
        return f"{changed[0]} has changed" if changed[0] in old.files else f"{changed[0]} is new"
    a, b = map(words_of, (old, new))
    for operation, i, j, k, m in difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if operation != "equal":
            flag = f"{a[i - 1]} " if i and a[i - 1].startswith("--") else ""
            was, now = (
                f"`{flag}{' '.join(words):.80}`" if words else "nothing" for words in (a[i:j], b[k:m])
            )
            return f"{new.name} has {now} where it had {was}"
    return f"the toolkit or plumbing of {new.name} has changed"
