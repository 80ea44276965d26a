"""Identity, selection and the dry run."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import built_in_plan, orch, plan_of, trainings

from orchestrator.plan import script
from orchestrator.plan.planner import make_plan
from orchestrator.plan.shell import quoted
from orchestrator.recipe import layers
from orchestrator.recipe.load import load

SCRATCH = {"multilingual", "copied", "pivot-scratch", "pivot-scratch-iter2"}


def retrained(*settings):
    before = built_in_plan("currey2019", "demo").steps
    return {
        n for n, step in trainings(plan_of("currey2019", "demo", *settings)).items() if step.dir not in before
    }


def test_a_setting_reruns_only_what_depends_on_it():
    everything = set(trainings(built_in_plan("currey2019", "demo")))
    assert retrained("finetuning.learning_rate=0.001") == everything - SCRATCH
    assert retrained("models.combined.training.dropout=0.2") == {"combined", "combined-iter2"}
    assert retrained("vars.mono_lines=99") == everything - {"multilingual", "lakew", "firat"}
    assert retrained("data_seed=2") == retrained("seeds=[2]") == everything
    assert retrained("training.threads=2", "title=Other", "text.metrics.de=char") == set()
    assert retrained("data.x_pivot.check_language=false") == set()


def test_a_new_test_set_retrains_unless_it_is_for_evaluation_only():
    assert len(retrained("data.test_new={phrases: 9, seed: 9}")) == 11
    assert retrained("data.test_new={phrases: 9, seed: 9, evaluation_only: true}") == set()


def test_a_file_counts_by_its_content_alone(tmp_path):
    def hashes(name, text):
        (tmp_path / name).write_text(text)
        return [
            step.hash for step in plan_of("currey2019", "demo", f"data.mono={tmp_path / name}").steps.values()
        ]

    assert hashes("a.en", "one\n") == hashes("b.txt", "one\n")
    assert hashes("a.en", "one\n") != hashes("a.en", "One\n")
    assert hashes("a.en", "one\n") != hashes("a.tsv", "one\n")


def test_a_renamed_step_keeps_its_directory(tmp_path):
    before = built_in_plan("currey2019", "demo")
    path = tmp_path / "renamed.yaml"
    path.write_text(layers.built_in()["currey2019"].read_text().replace("lakew", "direct"))
    after = make_plan(load(str(path), "demo"), tmp_path, existing=before.steps).plan
    assert set(after.steps) == set(before.steps)
    assert trainings(after)["direct"].dir == trainings(before)["lakew"].dir


@pytest.mark.parametrize(
    ("stage", "only", "trained", "scored"),
    [
        ("data", [], set(), set()),
        ("prepare", [], set(), set()),
        ("backtranslate", [], {"multilingual"}, set()),
        ("proposed", [], {"multilingual", "pivot-scratch", "pivot-finetune", "combined"}, set()),
        ("all", ["firat"], {"multilingual", "firat"}, {"firat"}),
        ("all", ["combined-iter2"], {"multilingual", "combined", "combined-iter2"}, {"combined-iter2"}),
        ("initial", ["firat"], {"multilingual"}, set()),
    ],
)
def test_a_selection_brings_what_it_needs(stage, only, trained, scored):
    plan = built_in_plan("currey2019", "demo")
    steps = plan.select(stage, only)
    order = {step.dir: n for n, step in enumerate(steps)}
    assert all(order[need] < order[step.dir] for step in steps for need in step.needs)
    assert {step.name for step in steps if step.kind == "train"} == trained
    assert {score.system for score in plan.scores if score.step in order} == scored
    checks = [order[step.dir] for step in steps if step.kind == "check"]
    assert all(order[step.dir] > max(checks) for step in steps if step.kind == "train")


@pytest.mark.parametrize("name", layers.built_in())
@pytest.mark.parametrize("profile", ["paper", "small", "demo"])
def test_a_dry_run_needs_no_data_and_writes_nothing(name, profile, tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    printed = orch("recipe", name, "--profile", profile, "--dry-run", cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []
    assert ("This is a preview" in printed) == (profile == "paper")  # it has corpora to fetch by hand
    for command in ("subword-nmt learn-bpe", "subword-nmt apply-bpe", "sockeye-train", "sockeye-translate"):
        assert command in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["currey2019", "dabre2019"])
def test_a_dry_run_passes_shellcheck(name, tmp_path):
    printed = orch("recipe", name, "--profile", "demo", "--dry-run", cwd=tmp_path).stdout
    checked = subprocess.run(["shellcheck", "-"], input=printed, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout[:3000]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_value_stays_one_word(text):
    echoed = subprocess.run(["bash", "-c", f"printf %s {quoted(text)}"], capture_output=True).stdout
    assert echoed.decode() == text
    assert "\n" not in quoted(text)


def test_raw_flags_reach_the_training_command():
    step = trainings(plan_of("currey2019", "demo", "training.flags.sockeye=[--amp, --env, 'A={{ b }} $c']"))[
        "firat"
    ]
    assert shlex.join(["--amp", "--env", "A={{ b }} $c"]) in step.body


def test_a_here_document_keeps_its_indentation():
    body = "cat <<END\nkey:\n  - value\nEND\necho 'a\nb'"
    printed = subprocess.check_output(
        ["bash", "-c", f"{script.function(SimpleNamespace(body=body))}commands"], text=True
    )
    assert printed == "key:\n  - value\na\nb\n"


def test_a_linked_orch_finds_the_commands_beside_the_real_one(tmp_path):
    (tmp_path / "orch").symlink_to(shutil.which("orch"))
    printed = subprocess.check_output(
        [tmp_path / "orch", "recipe", "currey2019", "--dry-run"], cwd=tmp_path, text=True
    )
    assert (Path(re.search("PATH=(.*):", printed)[1]) / "subword-nmt").exists()
