"""`orch gc` deletes what is unused and confirmed, and nothing else."""

import json
import os
import subprocess

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

pytestmark = pytest.mark.slow
SHORTER = "--set", "finetuning.max_updates=30"


def latest(lab):
    return json.loads((lab.root / "orch.json").read_text())["variant"]


def test_only_what_is_confirmed_goes(lab, undisturbed):
    stray, shelved = lab.root / "steps" / "old.0123456789ab", lab.root / "attic" / "base.1"
    for folder, size in ((stray, 2_000), (shelved, 3_000_000)):
        folder.mkdir(parents=True)
        (folder / "weights").write_bytes(bytes(size))
    listing = lab.orch("gc").stdout
    assert "2.0 kB  steps/old.0123456789ab" in listing
    assert "3.0 MB  attic/base.1" in listing
    assert (stray.exists(), shelved.exists()) == (True, True)
    lab.orch("gc", input="y\nn\n")
    assert (stray.exists(), shelved.exists()) == (False, True)
    lab.orch("gc", "--yes")
    assert not shelved.exists()
    assert lab.outputs() == undisturbed.outputs()


def test_a_variant_stays_until_it_is_dropped(lab):
    old, child = latest(lab), lab.step("child")
    lab.run(*SHORTER)
    listing = lab.orch("gc", "--yes").stdout
    assert old in listing
    assert "--set finetuning.max_updates=30  (latest)" in listing
    assert "is the latest" in lab.orch("gc", "--drop", latest(lab), "--yes", status=2).stderr
    assert f"Did you mean '{old}'" in lab.orch("gc", "--drop", old[:-1], status=2).stderr
    lab.orch("gc", "--drop", old, input="no\n")
    assert child.exists()
    assert old in lab.orch("gc", "--drop", old, input="y\n").stdout
    assert not child.exists()
    assert old not in lab.orch("gc").stdout
    assert "Nothing to run" in lab.run(*SHORTER).stderr


def test_variants_that_differ_in_their_files_alone_are_told_apart(lab):
    lab.run()
    old, recipe, mono = latest(lab), lab.folder / "tiny.yaml", lab.folder / "mono.en"
    recipe.write_text(recipe.read_text().replace("max_updates: 50", "max_updates: 40"))
    mono.write_text(mono.read_text() + "town tree\n")
    lab.run("--stage", "data", "--set", "title=Other")
    changes = lab.orch("gc").stdout.split(f"From {old} to the latest:\n")[1].split("\n\n")[0].splitlines()
    assert changes == [
        f"  {mono} has changed",
        "  title went from A tiny experiment to Other",
        "  training.max_updates went from 50 to 40",
    ]


def test_a_shared_file_is_freed_only_with_its_last_name(lab):
    first, second = (lab.root / "steps" / f"old.{digit * 12}" for digit in "12")
    for folder in (first, second):
        folder.mkdir()
    (first / "weights").write_bytes(bytes(3_000_000))
    os.link(first / "weights", second / "weights")
    assert "Delete 2 steps (3.0 MB)?" in lab.orch("gc").stdout
    os.link(first / "weights", lab.step("base") / "kept")
    assert "Delete 2 steps (0 bytes)?" in lab.orch("gc").stdout


def test_a_running_step_and_what_it_reads_stay(lab):
    lab.hold("translate.back.1")
    orch = lab.start("--set", "training.max_updates=30", "--jobs", "1")
    until(lambda: lab.trace("held"))
    busy, status = latest(lab), lab.status()
    lab.run()
    lab.orch("gc", "--drop", busy, "--yes")
    lab.orch("gc", "--yes")
    assert (lab.root / status["base"]["dir"] / "model" / "weights").exists()
    assert (lab.root / status["translate.back.1"]["dir"] / "target.txt").exists()
    orch.terminate()
    orch.wait()


def test_a_step_that_comes_into_use_during_the_question_stays(lab, undisturbed):
    (lab.root / "variants" / f"{latest(lab)}.json").unlink()
    child = lab.step("child")
    lab.run(*SHORTER, "--stage", "data")
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(["orch", "gc", lab.root], text=True, env=lab.env, **pipes) as gc:
        until(lambda: child.name in gc.stdout.readline())
        lab.run()
        gc.communicate("y\n")
    assert lab.outputs() == undisturbed.outputs()


def test_a_step_stays_under_whichever_name_a_variant_knows_it(lab):
    lab.run("--set", "seeds=[2]", "--stage", "data")
    lab.run("--set", "seeds=[1, 2]", "--only", "base")
    dropped = json.loads((lab.root / "orch.json").read_text())["variant"]
    lab.run()
    lab.orch("gc", "--drop", dropped, "--yes")
    assert "of which 0 are trainings" in lab.run("--set", "seeds=[2]", "--only", "base", "--dry-run").stdout
