"""A step takes over the outputs of one that ran the same commands on the same contents."""

import json
import shutil
import subprocess

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

from orchestrator.plan import toolkits
from orchestrator.plan.planner import make_plan
from orchestrator.recipe.load import load

pytestmark = pytest.mark.slow


def mend_reference(lab):
    reference = lab.folder / "test.en"
    reference.write_text("mended " + reference.read_text())


def weights(lab):
    return {path.name: (path / "weights").read_text() for path in lab.root.glob("models/*")}


def run_script(lab):
    lab.call("bash", input=lab.run("--dry-run").stdout)


def run_snakemake(lab):
    (lab.folder / "Snakefile").write_text(lab.run("--dry-run", "--format", "snakemake").stdout)
    lab.call("snakemake", "--cores", "2")


@pytest.mark.parametrize("run", [lambda lab: lab.run(), run_script, run_snakemake])
def test_a_mended_reference_trains_and_translates_nothing(lab, undisturbed, run):
    mend_reference(lab)
    run(lab)
    assert lab.started() == []
    assert weights(lab) == weights(undisturbed)
    status = lab.status()
    for name in ("base", "child", "vocabulary.joint", "translate.back.1"):
        assert status[name]["why"] == f"taken over from steps/{undisturbed.step(name).name}"
    (score,) = json.loads((lab.root / "results.json").read_text())["scores"]
    assert (lab.root / score["reference"]).read_text().startswith("mended")


def test_what_was_taken_over_outlives_the_older_variant(lab, undisturbed):
    older = json.loads((lab.root / "orch.json").read_text())["variant"]
    mend_reference(lab)
    lab.run()
    lab.orch("gc", "--drop", older, "--yes")
    assert not (lab.root / "steps" / undisturbed.step("base").name).exists()
    mend_reference(lab)
    lab.run()
    assert lab.started() == []
    assert weights(lab) == weights(undisturbed)


def test_gc_keeps_what_the_latest_variant_has_yet_to_take_over(lab, undisturbed):
    older = json.loads((lab.root / "orch.json").read_text())["variant"]
    mend_reference(lab)
    lab.run("--stage", "data")
    assert "may still take them over" in lab.orch("gc", "--drop", older, "--yes").stdout
    lab.run()
    assert lab.started() == []
    lab.orch("gc", "--yes")
    assert not (lab.root / "steps" / undisturbed.step("base").name).exists()


def test_another_data_directory_trains_only_if_its_bytes_differ(empty):
    """The files are in place, so nothing is fetched."""
    text = (empty.folder / "pairs.en").read_text()
    source = "data.pairs={de: pairs.de, en: {url: 'http://127.0.0.1/pairs.en'}, check_language: false}"
    for name, content, trainings in ("first", text, 1), ("same", text, 1), ("other", f"town {text}", 2):
        (empty.folder / name / "127.0.0.1").mkdir(parents=True)
        (empty.folder / name / "127.0.0.1" / "pairs.en").write_text(content)
        empty.run("--only", "base", "--set", source, "--data-dir", name)
        assert empty.started() == ["base"] * trainings


def test_twins_that_start_at_once_train_once(lab):
    mend_reference(lab)
    lab.run("--only", "base")
    scripts = list(lab.root.glob("steps/base.*/run.sh"))
    for script in scripts:
        shutil.rmtree(script.with_name("model"))
        for name in ("done.json", "metrics.jsonl"):
            script.with_name(name).unlink()
    processes = [subprocess.Popen(["bash", script], env=lab.env) for script in scripts]
    assert [process.wait() for process in processes] == [0, 0]
    assert lab.started() == ["base"]


def test_another_test_set_is_only_translated(lab):
    for language, line in {"de": "ein neues haus\n", "en": "a new house\n"}.items():
        (lab.folder / f"news.{language}").write_text(line)
    lab.run("--set", "data.test_news={de: news.de, en: news.en}")
    assert lab.started() == ["translate.child.direct"]


def test_a_test_line_that_was_trained_on_does_retrain(lab):
    for language in ("de", "en"):
        with (lab.folder / f"test.{language}").open("a") as file:
            file.write((lab.folder / f"pairs.{language}").read_text().splitlines(keepends=True)[0])
    lab.run()
    assert "base" in lab.started()


def test_a_side_that_only_keeps_lines_out_counts_too(empty):
    (empty.folder / "tiny.yaml").write_text(
        (empty.folder / "tiny.yaml")
        .read_text()
        .replace("dev: {sides: [x, y]", "spare: {sides: [x], use: dev}\n  dev: {sides: [x, y]")
    )
    trained = (empty.folder / "mono.en").read_text().splitlines()[0]
    for line in ("nothing of the kind", trained):
        (empty.folder / "spare.tsv").write_text(f"de\ten\nein satz\t{line}\n")
        empty.run("--stage", "data", "--set", "data.spare=spare.tsv")
    assert trained not in (empty.root / "corpora" / "mono" / "en.txt").read_text().splitlines()


def test_a_pair_that_was_too_long_anyway_changes_no_training(empty):
    for language, word in {"de": "haus ", "en": "house "}.items():
        with (empty.folder / f"pairs.{language}").open("a") as file:
            file.write(word * 50 + "\n")
    options = "--only", "base", "--set", "vocabularies.joint.learn={pairs: [], dev: [x, y]}"
    empty.run(*options)
    empty.run(*options, "--set", "filter.max_length=100")
    assert len(list(empty.root.glob("steps/mix.base.*"))) == 2
    assert empty.started() == ["base"]


def test_a_setting_that_only_binarizing_sees_does_retrain(empty):
    folder = empty.folder / "templates" / "standin"
    (folder / "prepare.sh.j2").write_text("echo $PWD/{{ out }} {{ training.batch_words }} > {{ out }}/data\n")
    with (folder / "train.sh.j2").open("a") as file:
        file.write("\n\ncat {{ prepared }}\n")
    empty.run("--only", "base")
    mend_reference(empty)
    empty.run("--only", "base")
    assert empty.started() == ["base"]
    empty.run("--only", "base", "--set", "training.batch_words=300")
    assert empty.started() == ["base", "base"]


def test_a_damaged_twin_is_not_taken_over(lab, undisturbed):
    file = lab.step("base") / "model" / "weights"
    file.write_text(file.read_text()[::-1])
    mend_reference(lab)
    lab.run()
    assert lab.started() == ["base"]
    assert weights(lab) == weights(undisturbed)


def test_an_unfinished_twin_is_resumed(empty, undisturbed):
    empty.hold("base")
    first = empty.start()
    until(lambda: empty.trace("held"))
    empty.kill_all()
    first.wait()
    empty.heal()
    mend_reference(empty)
    empty.run()
    assert [event["update"] for event in empty.trace("start", "base")] == [0, 20]
    assert weights(empty) == weights(undisturbed)


def test_a_running_twin_is_waited_for(empty):
    empty.hold("base")
    first = empty.start("--only", "base")
    until(lambda: empty.trace("held"))
    mend_reference(empty)
    second = empty.start("--only", "base")
    until(lambda: any("Carrying on" in log.read_text() for log in empty.root.glob("steps/base.*/log")))
    empty.heal()
    first.wait()
    assert second.wait() == 0
    assert empty.started() == ["base"]


def test_a_built_in_helper_counts_by_its_revision(tmp_path, monkeypatch):
    def hashes():
        plan = make_plan(load("currey2019", "demo"), tmp_path).plan
        return [step.hash for step in plan.steps.values() if step.kind == "train"]

    before, copy = hashes(), shutil.copytree(toolkits.BUILT_IN, tmp_path / "templates")
    monkeypatch.setattr(toolkits, "BUILT_IN", copy)
    with (copy / "sockeye" / "supervise.py").open("a") as file:
        file.write("# Reworded.\n")
    assert hashes() == before
    (copy / "orch" / "toolkit.yaml").write_text(
        (copy / "orch" / "toolkit.yaml").read_text() + "  sockeye/supervise.py: 99\n"
    )
    assert set(hashes()).isdisjoint(before)
