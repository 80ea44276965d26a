"""Sweeps on every executor, and comparisons of what they leave."""

import csv
import io
import re
import shutil
import sys
from functools import cache

import cluster
import pytest
from running import Lab, empty_fixture, until  # noqa: F401
from staged import measurement, plan_of, stage

from orchestrator.files import read_json
from orchestrator.messages import UserError
from orchestrator.results import variants
from orchestrator.results.publish import publish
from orchestrator.run.store.status import survey
from orchestrator.run.sweep import Sweep, choices

SWEEPS = "training.max_updates=[30, 50]", "training.checkpoint_every=[5, 10]"
ALONE = "models.child=null", "corpora.back=null", "tables.Scores=[base]", "models.base.evaluate=[x -> y]"
SET = [word for option in (*ALONE, "seeds=[1, 2]") for word in ("--set", option)]
SWEEP = *SET, "--sweep", SWEEPS[0], "--sweep", SWEEPS[1]


@cache
def swept_in(folder):
    lab = Lab(folder / "swept")
    return lab, lab.run(*SWEEP).stdout


@pytest.fixture
def swept(tmp_path_factory):
    return swept_in(tmp_path_factory.getbasetemp())


def table_of(output):
    return output.partition("\nThis scores the best")[0]


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.slow
def test_four_combinations_with_two_seeds_give_one_table(swept):
    lab, shown = swept
    assert shown.count("Variants: ") == 1 and "means over 2 seeds" in shown
    found = re.findall(r"^\w{12} +(\d+) +(\d+) +base ", shown, re.M)
    assert found == [("30", "5"), ("30", "10"), ("50", "5"), ("50", "10")]
    assert len([name for name in lab.started() if name.startswith("base")]) == 8
    assert len(list(lab.root.glob("steps/mix.*"))) == 1
    scores = read_json(lab.root / "results.json")["scores"]
    assert (len(scores), len({s["variant"] for s in scores}), {s["testset"] for s in scores}) == (
        8,
        4,
        {"dev"},
    )
    assert lab.status()["base@3"]["state"] == "done"
    assert (lab.root / "report.html").read_text().count("<polyline") == 8
    assert "| training.max\\_updates |" in lab.orch("report", "--format", "markdown").stdout


@pytest.mark.slow
def test_the_printed_command_scores_on_test_and_trains_nothing(swept, empty):
    shutil.copytree(swept[0].root, empty.root, symlinks=True)
    command = re.search(r"^  (orch recipe .*)", empty.run(*SWEEP).stdout, re.M)[1]
    done = empty.call("bash", "-c", command)
    assert "on test" in done.stdout and "supersedes" not in done.stderr
    assert empty.started() and all(name.startswith("translate") for name in empty.started())
    assert '<section id="variants">' in (empty.root / "report.html").read_text()


@pytest.mark.slow
def test_slurm_gives_the_same_table(swept, empty):
    shutil.copytree(swept[0].root / "steps", empty.root / "steps")
    (empty.root / "orch.json").write_text('{"format": 2}')
    empty.redo("base", "score")
    with cluster.slurm() as variables:
        empty.env |= variables
        empty.run(*SWEEP, "--executor", "slurm")
        until(lambda: not empty.call("squeue", "--noheader").stdout, seconds=400, pause=0.5)
    assert len(empty.started()) == 8
    assert table_of((empty.root / "slurm" / "report.log").read_text()) == table_of(swept[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "runner"), [("bash", ["bash"]), ("snakemake", [sys.executable, "-m", "snakemake", "-c2", "-s"])]
)
def test_a_printed_script_gives_the_same_table(swept, empty, form, runner):
    shutil.copytree(swept[0].root / "steps", empty.root / "steps")
    (empty.root / "orch.json").write_text('{"format": 2}')
    shutil.rmtree(next(empty.root.glob("steps/base.*")))
    (empty.folder / "script").write_text(
        empty.run(*SWEEP, "--only", "base", "--dry-run", "--format", form).stdout
    )
    assert table_of(empty.call(*runner, "script").stdout).endswith(table_of(swept[1]))
    assert len(empty.started()) == 1


@pytest.mark.slow
def test_comparing_changes_nothing_and_refuses_other_references(swept, empty):
    lab = swept[0]
    before = {path: path.lstat().st_ctime_ns for path in lab.root.rglob("*")}
    assert len(rows(lab.orch("compare", "--format", "csv").stdout)) == 4
    assert r"Variant & training.max\_updates &" in lab.orch("compare", "--format", "latex").stdout
    assert {path: path.lstat().st_ctime_ns for path in lab.root.rglob("*")} == before
    (empty.folder / "dev.en").write_text("town " + (empty.folder / "dev.en").read_text())
    empty.run(*SET[:-2], "--set", "score_on=[dev]")
    assert "different references for dev de-en" in lab.orch("compare", empty.root, status=2).stderr


def test_values_are_kept_as_typed():
    assert choices("a=[1e-3, [1, 2], {b: 'c, d'}]") == ["a=1e-3", "a=[1, 2]", "a={b: 'c, d'}"]


@pytest.mark.parametrize(
    ("sweeps", "message"),
    [
        (["training.dropout=0.1"], r"write KEY=\[A, B\]"),
        (["training.dropout=[]"], r"write KEY=\[A, B\]"),
        (["training.dropout=[0.1,"], "not valid YAML"),
        (["training.dropout=[0.1, 0.10]"], "given twice"),
        (["shards=[1]", "shards=[2]"], "given twice"),
        (["training.dropuot=[0.1]"], "Did you mean 'dropout'"),
        (["seeds=[[1], [2]]"], "only luck"),
        ([f"shards={list(range(1, 10))}", f"data_seed={list(range(9))}"], "81 combinations"),
    ],
)
def test_a_bad_sweep_is_refused(tmp_path, sweeps, message):
    with pytest.raises(UserError, match=message):
        Sweep("currey2019", "demo", root=tmp_path, sweeps=tuple(sweeps)).announce()


def staged(root, bleus, last_unfinished=False):
    """A sweep of three dropouts, where `bleus` has each one's score by system."""
    only, sweeps = ("multilingual", "firat"), ("training.dropout=[0.1, 0.2, 0.3]",)
    sweep = Sweep("currey2019", "demo", ("seeds=[1, 2]",), root, only=only, sweeps=sweeps)
    for chosen, variant, own in zip(sweep.chosen, sweep.variants, bleus, strict=True):
        late = last_unfinished and own is bleus[-1]
        steps = [step for step in chosen if not (late and step.name == "score.firat.seed2.direct")]
        stage(root, variant.plan, bleu=lambda score, own=own: own.get(score.system, 5), steps=steps)
    sweep.record()
    return sweep, publish(sweep.workdir, sweep.plan, survey(sweep.workdir, sweep.plan))


BLEUS = [
    {"multilingual": 10, "firat": 30},
    {"multilingual": 20, "firat": 25},
    {"multilingual": 21, "firat": 26},
]


def test_the_best_has_the_best_mean_and_others_are_tested_against_the_baseline(tmp_path):
    sweep, shown = staged(tmp_path, BLEUS)
    first, second, third = (variant.plan.variant for variant in sweep.variants)
    assert f"Best: {third} (training.dropout=0.3).\nIts BLEU is 22.7, as the mean of firat, multi" in shown
    assert f"For firat alone, the best is {first} (training.dropout=0.1)." in shown
    table = rows(variants.compare([tmp_path], [], second).text("csv"))
    marks = {(row["training.dropout"], row["system"]): row["marks"] for row in table}
    assert [marks[dropout, "multilingual"] for dropout in ("0.1", "0.2", "0.3")] == ["†", "", "*"]
    assert marks["0.1", "firat"] == "*"


def test_a_combination_that_lacks_a_seed_is_not_the_best(tmp_path):
    _, shown = staged(tmp_path, BLEUS, last_unfinished=True)
    assert re.search(r"Best of the 2 finished, out of 3: \w+ \(training.dropout=0.2\)", shown)


def with_metrics(root, *lists):
    """Stage a variant for each list of metrics, and return their plans."""
    plans = [plan_of("currey2019", "demo", f"metrics={names}") for names in lists]
    for plan in plans:
        stage(root / plan.variant, plan, bleu=lambda _: 10)
    return plans, [root / plan.variant for plan in plans]


def test_a_metric_that_the_baseline_lacks_is_shown(tmp_path):
    _, roots = with_metrics(tmp_path, "[bleu]", "[bleu, ter]")
    comparison = variants.compare(roots, [], None)
    assert {row["ter"] for row in rows(comparison.text("csv"))} == {"", "30.0"}
    assert "Lower TER is better" in comparison.text() and "metrics" not in comparison.settings
    assert "has not finished" not in variants.compare(roots[::-1], [], None).text()


def test_signatures_must_agree_in_every_metric(tmp_path):
    plans, roots = with_metrics(tmp_path, "[chrf, bleu]", "[chrf]")
    for score in plans[1].scores:
        measurement(10, "tok:char").write(roots[1] / score.statistics["bleu"])
    with pytest.raises(UserError, match="different BLEU signatures for test de-ru"):
        variants.compare(roots, [], None)


@pytest.mark.slow
def test_the_report_draws_a_running_training(empty):
    empty.hold("base")
    empty.start(*SET[:-2])
    until(lambda: empty.trace("held"))
    empty.orch("report")
    assert "dev perplexity so far: <b>5.00</b>" in (empty.root / "report.html").read_text()
