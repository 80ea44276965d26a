"""The Snakefile, under real Snakemake."""

import os
import re
import sys

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture  # noqa: F401

pytestmark = pytest.mark.slow


def write_snakefile(lab, *options):
    text = lab.run("--dry-run", "--format", "snakemake", *options).stdout
    (lab.folder / "Snakefile").write_text(text)
    return text


def snakemake(lab, *options, status=0):
    return lab.call(sys.executable, "-m", "snakemake", "--cores", "2", *options, status=status)


def test_it_gives_the_same_results_and_keeps_checkpoints(empty, undisturbed):
    text = write_snakefile(empty)
    assert not empty.root.exists()
    snakemake(empty, "-n")
    assert not (empty.root / "orch.json").exists()
    outputs = re.findall(r"output: '(.*)'", text)
    assert sorted(outputs) == sorted(f"{row['dir']}/done.json" for row in undisturbed.status().values())
    (empty.faults / "fail.child").write_text("the node caught fire")
    assert "the node caught fire" in snakemake(empty, status=1).stderr
    assert "Scores" in snakemake(empty).stdout
    assert [event["update"] for event in empty.trace("start", "child")] == [0, 20]
    assert empty.outputs() == undisturbed.outputs()


def test_stale_marks_are_not_trusted_and_deleted_ones_cost_no_training(lab, undisturbed):
    os.truncate(lab.step("mix.child") / "train" / "source.txt", 10)
    write_snakefile(lab)
    snakemake(lab)
    assert lab.outputs() == undisturbed.outputs()
    snakemake(lab, "--forceall")
    assert lab.started() == []
    assert lab.outputs() == undisturbed.outputs()


def test_nothing_pending_still_reports(lab):
    write_snakefile(lab)
    assert "Scores" in snakemake(lab).stdout


def test_gpus_are_declared_and_a_changed_recipe_is_refused(lab):
    lab.redo("child")
    assert "resources: gpu=1" not in write_snakefile(lab)
    text = write_snakefile(lab, "--gpus", "0")
    assert "resources: gpu=1" in text
    assert "CUDA_VISIBLE_DEVICES" not in text  # the scheduler sets it
    (lab.folder / "mono.en").write_text("another text\n")
    assert "Print it again" in snakemake(lab, status=1).stderr
    assert "--format goes with --dry-run" in lab.run("--format", "snakemake", status=2).stderr


def test_only_a_real_start_makes_a_snakefile_the_latest_variant(lab):
    def published():
        return [(lab.root / name).read_text() for name in ("orch.json", "results.json")]

    write_snakefile(lab, "--set", "finetuning.max_updates=30")
    before = published()
    snakemake(lab, "-n")
    assert published() == before
    assert len(list(lab.root.glob("variants/*.json"))) == 1
    snakemake(lab)
    assert all(old != new for old, new in zip(before, published(), strict=True))


def test_a_mark_that_is_hidden_from_snakemake_still_counts(lab):
    (lab.step("mix.base") / "train" / "source.txt").unlink()
    write_snakefile(lab)
    assert "rule train_base" in snakemake(lab, "-n").stdout
    lab.orch("export", "child", "-o", "exported")
    (lab.folder / "test.en").write_text("mended " + (lab.folder / "test.en").read_text())
    lab.run()
    assert lab.started() == []
