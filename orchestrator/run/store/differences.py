"""How two variants differ, in words. Plans are compared, so edits of the experiment and its data show too."""

from difflib import SequenceMatcher

from orchestrator.plan.plan import Plan
from orchestrator.plan.step import Step
from orchestrator.run.store.workdir import Workdir

MOST_LINES = 10


def causes(workdir: Workdir, plan: Plan) -> dict[str, str]:
    """Say why each step of a plan takes the place of a finished one, for those that do."""
    found = {}
    for old in workdir.variants().values():  # the newest that finished a step has the last word
        before, why = {step.name: step for step in old.steps.values()}, dict[str, str]()
        for step in (step for step in plan.steps.values() if step.dir not in old.steps):
            earlier = before.get(step.name)
            inherited = next((why[need] for need in step.needs if need in why), None)
            why[step.dir] = inherited or (difference(earlier, step) if earlier else f"{step.name} is new")
            if earlier and earlier.dir not in plan.steps and workdir.has_finished(earlier):
                found[step.dir] = why[step.dir]
    return found


def differences(old: Plan, new: Plan) -> list[str]:
    """List the options, input files, commands and steps that changed from one variant to another."""
    was, now = ([f"the recipe {plan.name}", *options(plan)] for plan in (old, new))
    found = [f"{option} is gone" for option in was if option not in now]
    found += [f"{option} is new" for option in now if option not in was]

    had, has = ({f: d for step in plan.steps.values() for f, d in step.files.items()} for plan in (old, new))
    kept = set(had.values()) & set(has.values())  # a file that was only moved is the same
    for file in had | has:
        if file in had and file in has:
            found += [f"{file} has changed"] * (had[file] != has[file])
        elif (had.get(file) or has[file]) not in kept:
            found.append(f"{file} is {'new' if file in has else 'gone'}")

    before, after = ({step.name: step for step in plan.steps.values()} for plan in (old, new))
    alike: dict[str, list[str]] = {}
    for name, step in after.items():
        earlier = before.get(name, step)
        if earlier.hash == step.hash or set(earlier.files.values()) != set(step.files.values()):
            continue
        inherited = [need[-12:] for need in earlier.needs] != [need[-12:] for need in step.needs]
        if not inherited or words_of(earlier) != words_of(step) or earlier.toolkits != step.toolkits:
            alike.setdefault(difference(earlier, step).replace(name, "\0", 1), []).append(name)
    for change, (first, *others) in alike.items():
        found.append(change.replace("\0", first) + (f"; likewise {first_few(others)}" if others else ""))
    for label, steps, other in (("gone", before, after), ("new", after, before)):
        if names := [name for name in steps if name not in other]:
            found.append(f"steps that are {label}: {first_few(names)}")
    if len(found) > MOST_LINES:
        found[MOST_LINES - 1 :] = [f"and {len(found) - MOST_LINES + 1} more differences"]
    return found or ["only the order of the steps or options"]


def difference(old: Step, new: Step) -> str:
    """Name the first thing in which two versions of a step differ."""
    if changed := [name for name, digest in new.files.items() if digest not in old.files.values()]:
        return f"{changed[0]} has changed" if changed[0] in old.files else f"{changed[0]} is new"
    a, b = map(words_of, (old, new))
    for operation, i, j, k, m in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if operation != "equal":
            flag = f"{a[i - 1]} " if i and a[i - 1].startswith("--") else ""
            was, now = (f"`{flag}{' '.join(part):.80}`" if part else "nothing" for part in (a[i:j], b[k:m]))
            return f"{new.name} has {now} where it had {was}"
    return f"the toolkit or plumbing of {new.name} has changed"


def words_of(step: Step) -> list[str]:
    """The words of a step's commands, without the hashes in the names of folders."""
    body = step.body
    for folder in (step.dir, *step.needs, *step.toolkits):
        body = body.replace(folder, folder[:-13])
    return body.replace("\\\n", "").split()


def options(plan: Plan) -> list[str]:
    return [f"--profile {plan.profile}"] * bool(plan.profile) + [f"--set {option}" for option in plan.options]


def first_few(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
