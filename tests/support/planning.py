"""Plans for tests, and what their commands say about where each text comes from."""

import re
import shlex
import subprocess
from functools import cache
from pathlib import Path

from orchestrator.plan.planner import make_plan
from orchestrator.recipe.load import load

NO_DATA = Path("/nonexistent")


def plan_of(name, profile=None, *settings, data_dir=NO_DATA):
    return make_plan(load(str(name), profile, settings), data_dir, settings).plan


built_in_plan = cache(plan_of)


def orch(*arguments, status=0, **options):
    result = subprocess.run(["orch", *map(str, arguments)], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr[-4000:]
    assert "Traceback" not in result.stderr
    return result


def trainings(plan):
    return {step.name: step for step in plan.steps.values() if step.kind == "train"}


def words(step):
    return shlex.split(step.body.replace("\\\n", " "), comments=True)


def flag(step, name):
    found = words(step)
    return found[found.index(name) + 1] if name in found else None


def maker(plan, path):
    return plan.steps["/".join(path.split("/")[:2])]


def needed(plan, step, kind):
    return [plan.steps[need] for need in step.needs if plan.steps[need].kind == kind]


def parent_of(plan, step):
    return next((parent.name for parent in needed(plan, step, "train")), None)


def parts(plan, training, folder="train"):
    """The tags, source file and target file of each part of a training's mixture."""
    (mix,) = needed(plan, training, "mix")
    found = shlex.split(mix.body.replace("\\\n", " ").splitlines()[folder == "dev"])
    return [tuple(found[n + 2 : n + 5]) for n, word in enumerate(found) if word == "--part"]


def origin(plan, path):
    """A text by its history, such as `multilingual:ru(sample(x_pivot.en))`. Preparation is passed over."""
    step, name = maker(plan, path), Path(path).stem
    if step.kind in ("segment", "truecase", "tokenize"):
        return origin(plan, re.search(r"< (\S+)", step.body)[1])
    if step.kind == "sample":
        return f"sample({origin(plan, re.search(rf'--side {name} (.+?) ', step.body)[1])})"
    if step.kind == "collect":
        line = next(line for line in step.body.replace("\\\n", "").splitlines() if line.endswith(path))
        translate = needed(plan, step, "translate")[0]
        jobs = re.findall(r"--job '<2(.+?)>' (\S+)", needed(plan, step, "feed")[0].body)
        into, source = jobs[int(re.search(r"--job (\d+)", line)[1])]
        converted = needed(plan, translate, "convert")
        return f"{parent_of(plan, converted[0] if converted else translate)}:{into}({origin(plan, source)})"
    corpus = Path(path).parent.name if step.kind == "split" else step.name.partition(".")[2]
    return f"{corpus}.{name}"


def data_of(plan, training, folder="train"):
    return sorted((tags, origin(plan, s), origin(plan, t)) for tags, s, t in parts(plan, training, folder))
