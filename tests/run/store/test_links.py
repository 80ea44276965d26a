"""What appears in models/, corpora/ and translations/, and when."""

import re
import subprocess

import pytest
from planning import built_in_plan, plan_of
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

from orchestrator.plan.plan import waits
from orchestrator.run.store.progress import time_left


def linked(lab):
    return {str(p.relative_to(lab.root)) for p in lab.root.glob("[cmt]*/**/*") if p.is_symlink()}


@pytest.mark.parametrize("executor", ["local", "script"])
def test_links_appear_while_the_run_goes_on_and_only_for_the_latest_variant(lab, executor):
    output = "translations/child/test.de-en.txt"
    assert {output, "models/child", "corpora/back/de.txt"} <= linked(lab)
    lab.redo("base", "detokenize.back.de")
    lab.hold("child")
    arguments = ["--set", "models.child.training.max_updates=40"]
    if executor == "local":
        process = lab.start(*arguments)
    else:
        script = lab.run(*arguments, "--dry-run").stdout
        process = subprocess.Popen(["bash", "-c", script], cwd=lab.folder, env=lab.env)
    until(lambda: lab.trace("held", "child"))
    assert "models/base" in linked(lab)
    assert not {output, "models/child"} & linked(lab)
    assert re.fullmatch(r"20 updates, dev perplexity 5.00, \S+s left", lab.status()["child"]["why"])
    if executor == "local":  # beside the training
        until((lab.root / "corpora/back/de.txt").exists)
    lab.heal()
    assert process.wait() == 0
    assert len((lab.root / output).read_text().splitlines()) == 10
    back = (lab.root / "corpora/back/de.txt").read_text()
    assert "@@" not in back
    assert back.count("\n") == (lab.root / "corpora/back/en.txt").read_text().count("\n") > 0


def test_each_route_and_seed_has_a_folder():
    plan = plan_of("currey2019", "demo", "seeds=[1,2]")
    outputs = {name: file for name, file in plan.links.items() if name.startswith("translations/")}
    assert sorted(outputs.values()) == sorted(score.hypothesis for score in plan.scores)
    for system in ("multilingual", "multilingual.pivot", "multilingual.seed2", "multilingual.seed2.pivot"):
        assert f"translations/{system}/test.de-ru.txt" in outputs
    assert plan.links["corpora/bt_pivot/de.txt"] != plan.links["corpora/bt_pivot.seed2/de.txt"]
    assert "corpora/x_subset/de.txt" in plan.links
    assert "corpora/x_subset.seed2/de.txt" not in plan.links


def test_readable_text_comes_along_and_holds_up_nothing():
    plan = built_in_plan("currey2019", "demo")
    steps = plan.select(only=["combined"])
    readable = {step.dir for step in steps if step.traits.aside}
    assert plan.links["corpora/bt_pivot/ru.txt"].step in readable
    assert not readable & {need for needs in waits(steps).values() for need in needs}


CHAINS = [f"models.{n}={{chain: [copied, {last}], through: pivot, evaluate: [x <-> y]}}"
          for n, last in {"one": "firat", "two": "lakew"}.items()]  # fmt: skip


@pytest.mark.parametrize(("recipe", "settings"), [("currey2019", CHAINS), ("dabre2019", [])])
def test_no_step_is_named_after_a_system_that_is_left_out(recipe, settings):
    plan = plan_of(recipe, "demo", *settings)
    systems = {model.name for model in plan.models} | set(plan.others)
    for system in systems:
        steps = plan.select(only=[system])
        left_out = systems - {system} - {step.name for step in steps}
        assert [s.dir for s in steps if any(f".{name}." in f".{s.name}." for name in left_out)] == []


@pytest.mark.parametrize(
    ("least", "most", "patience", "expected"),
    [
        (900, 900, 0, "10m00s left"),
        (400, None, 300, "at least 3m20s left"),  # the last gain of over 0.1 was at 200
        (400, 900, 300, "3m20s to 10m00s left"),
        (400, 450, 300, "2m30s left"),
    ],
)
def test_time_left(least, most, patience, expected):
    rows = [{"updates": 100 * n, "dev_bleu": bleu} for n, bleu in enumerate([5, 9, 9.05], 1)]
    effort = {"least": least, "most": most, "patience": patience, "stop_on": "bleu", "min_improvement": 0.1}
    assert time_left(effort, rows, 300, pace=1) == f", {expected}"
