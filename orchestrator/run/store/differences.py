"""How two variants differ, in words. Plans are compared, so edits of the experiment and its data show too."""

from orchestrator.plan.plan import STEP_DIRECTORY, Plan, Step
from orchestrator.run.store.status import difference

MOST_LINES = 10


def differences(old: Plan, new: Plan) -> list[str]:
    """The options, input files, commands and steps that changed from one variant to another."""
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
        if commands(earlier) != commands(step) or not inherited:
            alike.setdefault(difference(earlier, step).replace(name, "\0", 1), []).append(name)
    for change, (first, *others) in alike.items():
        found.append(change.replace("\0", first) + (f"; likewise {some(others)}" if others else ""))
    for label, steps, other in (("gone", before, after), ("new", after, before)):
        if names := [name for name in steps if name not in other]:
            found.append(f"steps that are {label}: {some(names)}")
    if len(found) > MOST_LINES:
        found[MOST_LINES - 1 :] = [f"and {len(found) - MOST_LINES + 1} more differences"]
    return found or ["only the order of the steps or options"]


def options(plan: Plan) -> list[str]:
    profile = [f"--profile {plan.profile}"] if plan.profile else []
    return [*profile, *(f"--set {option}" for option in plan.options)]


def commands(step: Step) -> list[str]:
    """The words of a step's commands, without the hashes of the steps that they name."""
    return STEP_DIRECTORY.sub(lambda match: match[0][:-13], step.body).split()


def some(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
