"""The outline of a dry run, its forecast, and the shell for its commands."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from planning import orch
from running import empty_fixture, lab_fixture, undisturbed_fixture  # noqa: F401

from orchestrator.outline.forecast import Forecast
from orchestrator.outline.sizes import Sizes, share_seen
from orchestrator.run.request import Request
from orchestrator.run.store.marks import DONE, Mark

OUTLINE = ("--dry-run", "--format", "outline")
PAPERS = {
    "currey2019": [
        "joint 50,000 merges, learned from x_pivot de,en + y_pivot ru,en",
        "bt_pivot mono translated en->de',ru' by multilingual",
        "y_subset ru<->en + direct_x ru'->de + direct_y de'->ru;",
        "copied from scratch on x_pivot de<->en + y_pivot ru<->en + mono en->en;",
        "bt_pivot de'<->ru' + bt_x ru'->de + bt_y de'->ru;",
        "tag_position=both",
        "sockeye-translate --models multilingual/model --beam-size 5",
    ],
    "dabre2019": [
        "139 of 139 trainings",
        "pre-mix-all.zh from pre-all.zh on helper.zh en->zh + parallel.* en->bn,tl,id,ja,km,ms,vi;",
        "config7.zh.bn from pre-mix-all.zh on parallel.bn en->bn;",
        "[1 of 14 config7.*] with training.continue_schedule=true",
        "patience=10 min_improvement=0.1 average_last=10",
        "the mark † config7: significantly better than the best of config5, config6",
    ],
}


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", PAPERS)
def test_a_paper_fits_on_two_screens_without_data_or_toolkits(name, tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    text = orch("recipe", name, *OUTLINE, cwd=tmp_path).stdout
    assert len(text.splitlines()) <= 125
    assert max(map(len, text.splitlines())) <= 120
    for fact in [*PAPERS[name], "no GPU has been timed", "not known When patience ends"]:
        assert fact in flat(text)
    assert not list(tmp_path.iterdir())


def test_every_kind_of_system_appears_with_its_own_settings(empty):
    recipe = empty.folder / "tiny.yaml"
    recipe.write_text(recipe.read_text().replace("y: en}", "y: en, z: fr}"))
    entries = {
        "models.both": "{ensemble: [base, child], decoding: {beam: 9}, evaluate: [x -> y]}",
        "models.cascade": "{chain: [mine, mine], through: z, evaluate: [x -> y]}",
        "models.mine": "{command: 'sed s/a/<b>/', evaluate: [x -> y]}",
        "models.theirs": "{outputs: {test: {de-en: test.en}}}",
        "models.child.training.dropout": "0.25",
        "corpora.back.decoding.top_k": "7",
        "toolkit": "sockeye",
    }
    text = flat(empty.run(*OUTLINE, *(f"--set={key}={value}" for key, value in entries.items())).stdout)
    for fact in [
        "both An ensemble of base, child; scored on test de->en with decoding.beam=9",
        "cascade A chain through fr: mine, then mine;",
        "mine The command sed s/a/<b>/;",
        "theirs Translations made elsewhere: test.en;",
        "child from base on back de'->en; validated on dev de->en;",
        "scored on test de->en with training.dropout=0.25",
        "back mono translated en->de' by base decoding.top_k=7",
        "a probe",
        "That leaves out 2 slow steps",
    ]:
        assert fact in text
    assert "child" not in empty.run(*OUTLINE, "--only", "base").stdout


def test_what_will_not_happen_is_not_shown(tmp_path):
    only = "--profile", "demo", "--only", "combined"
    text = flat(orch("recipe", "currey2019", *only, *OUTLINE, cwd=tmp_path).stdout)
    assert re.findall(r"(\w+) \w+ translated", text) == ["bt_pivot", "bt_x", "bt_y"]
    assert text.count("scored on") == 1 and "tuned" not in text and "the mark" not in text
    assert "test test de,ru,en" in text


def test_values_to_tune_are_shown_as_they_are_written(tmp_path):
    options = "--profile", "demo", "--only", "multilingual", "--set", "decoding.beam=[1, 2]"
    text = flat(orch("recipe", "currey2019", *options, *OUTLINE, cwd=tmp_path).stdout)
    assert "1 of 1 training " in text and "beam=[1,2]" in text


def test_a_sweep_counts_all_its_combinations(empty):
    text = flat(empty.run(*OUTLINE, "--sweep", "models.child.training.max_updates=[30, 40]").stdout)
    assert "3 of 3 trainings" in text
    assert "with training.max_updates=30" in text


def test_epochs_are_those_of_the_mixture_before_it_is_made(empty):
    options = ["--set", "mixing.cap=100", "--set", "training.batch_words=400"]
    empty.run(*options, "--stage", "prepare")
    usage = r"200 pairs, (\S+) epochs: pairs 100% \((\d+)% used\)"
    before = re.search(usage, empty.run(*options, *OUTLINE).stdout)
    empty.run(*options, "--stage", "initial")
    text = empty.run(*options, *OUTLINE).stdout
    assert "[done]" in text
    assert before[0] in text
    subwords = len((empty.step("mix.base") / "train/target.txt").read_text().split()) + 200
    assert float(before[1]) == pytest.approx(50 * 400 / subwords, rel=0.1)
    assert int(before[2]) == pytest.approx(100 * 100 / 200, abs=3)


@pytest.mark.parametrize(
    ("copies", "seen", "share"), [(1, 0.3, 0.3), (0.5, 1, 0.5), (2, 0.5, 0.75), (3, 1, 1)]
)
def test_the_share_of_a_corpus_that_is_seen(copies, seen, share):
    assert share_seen(copies, seen) == pytest.approx(share)


@pytest.mark.parametrize(
    "measured",
    [
        {"finished": 1000, "cpu_seconds": 4000},  # on several cores
        {"finished": 5000, "cpu_seconds": 1000},  # on a busy machine
        {"finished": 200, "cpu_seconds": 200, "resumed_at": 40},  # only its last 10 updates
    ],
)
def test_the_forecast_follows_the_trainings_of_another_variant(lab, measured):
    for name in ("base", "child"):
        replace(Mark.read(lab.step(name)), started=0, **measured).write(lab.step(name) / DONE)
    request = Request(str(lab.folder / "tiny.yaml"), options=("training.max_updates=100",), root=lab.root)
    low, high = Forecast(request, [Sizes(request)], gpus=0).time
    assert 4000 / 2 < low < 4000 < high < 4000 * 1.5


def test_a_finished_step_can_be_printed_and_pasted_without_touching_it(lab, tmp_path):
    assert "commands()" not in lab.run("--dry-run").stdout
    script = lab.run("--dry-run", "--all").stdout
    block = re.search(r"# \[tuned, done\] Fine-tune base into child\n.*?\nstep \S+\n", script, re.DOTALL)[0]
    assert "standin-python" in block
    before, lab.env["TMPDIR"] = lab.outputs(), str(tmp_path)
    arguments = ["tiny.yaml", "--workdir", lab.root, "--step", "child"]
    spoil = "for file in $(find -L steps -type f); do echo spoilt > $file; echo $file; done\n"
    assert "steps/base." in lab.call("orch", "shell", *arguments, input=spoil).stdout
    folder = Path(lab.call("orch", "shell", *arguments, input=block + "pwd\n").stdout.splitlines()[-1])
    made = folder / lab.step("child").relative_to(lab.root) / "model/weights"
    assert lab.root not in made.resolve().parents
    assert made.read_text() == (lab.root / "models/child/weights").read_text()
    subprocess.run(["bash", "-c", script], env=lab.env, check=True, capture_output=True)
    assert lab.started() == ["child"]  # the pasted one
    assert lab.outputs() == before
