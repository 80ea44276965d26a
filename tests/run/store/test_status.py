"""What counts as done, and why a step runs again."""

import json
import os
import re
import shutil
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from planning import orch
from running import empty_fixture, lab_fixture, undisturbed_fixture  # noqa: F401

from orchestrator.files import digest
from orchestrator.recipe.load import load
from orchestrator.run import request
from orchestrator.run.executors import dry_run

pytestmark = pytest.mark.slow


def test_a_copy_with_touched_inputs_runs_nothing(lab, undisturbed):
    os.utime(lab.folder / "pairs.de", (1, 1))
    assert "Nothing to run" in lab.run().stderr
    assert lab.outputs() == undisturbed.outputs()


def test_a_mark_records_versions_host_and_times(undisturbed):
    mark = json.loads((undisturbed.step("base") / "done.json").read_text())
    assert mark["versions"]["orch"][0].startswith("orch==")
    assert mark["host"] == socket.gethostname()
    assert mark["started"] < mark["finished"]


def test_one_changed_byte_reruns_what_depends_on_it(lab):
    lab.run()
    mono = lab.folder / "mono.en"
    before = mono.stat()
    mono.write_text("x" + mono.read_text()[1:])
    os.utime(mono, ns=(before.st_atime_ns, before.st_mtime_ns))
    status = lab.status()
    assert status["base"]["state"] == "done"
    assert (status["child"]["state"], status["child"]["why"]) == ("pending", f"{mono} has changed")
    assert f"supersedes the finished child, because {mono} has changed" in lab.run().stderr
    assert "child" in lab.started()
    assert "base" not in lab.started()


def test_a_step_whose_local_file_changes_leaves_no_mark(lab):
    lab.run()
    step, mono = lab.step("read.mono"), lab.folder / "mono.en"
    (step / "done.json").unlink()
    described = json.loads((step / "step.json").read_text())
    described["files"] = {str(mono): digest(mono)}
    (step / "step.json").write_text(json.dumps(described))
    lab.env["MONO"] = str(mono)
    makes = " ".join(f"{described['dir']}/{name}" for name in described["makes"])
    script = f'commands() {{ touch {makes}; echo more >> "$MONO"; }}'
    shown = lab.call("bash", "-c", f"cd run; orch step {described['dir']}", input=script, status=1).stderr
    assert f"{mono} has changed since the run was planned" in shown
    assert "under `files:`" in shown
    assert not (step / "done.json").exists()


@pytest.mark.parametrize(
    ("present", "chosen"), [([], "tiny"), (["tiny-paper"], "tiny-paper"), (["tiny", "tiny-paper"], "tiny")]
)
def test_a_recipe_without_profiles_names_none(empty, monkeypatch, present, chosen):
    monkeypatch.chdir(empty.folder)
    monkeypatch.setattr(request, "load", lambda *given: replace(load(*given), profile=""))
    for name in present:
        (empty.folder / "runs" / name).mkdir(parents=True)
    made = request.Request("tiny.yaml")
    assert made.workdir.root == empty.folder / "runs" / chosen
    assert not re.search("--profile|# Profile", dry_run.bash(made, None))


def test_a_finished_training_is_remembered_across_several_edits(lab):
    lab.run()
    assert "supersedes the finished base" in lab.run("--stage", "data", "--set", "data_seed=2").stderr
    assert "supersedes the finished base" in lab.run("--dry-run", "--set", "data_seed=3").stderr


def test_a_truncated_intermediate_is_made_again_and_nothing_is_retrained(lab, undisturbed):
    os.truncate(lab.step("mix.base") / "train" / "source.txt", 10)
    (lab.step("collect.back") / "0.de.txt").unlink()
    status = lab.status()
    assert status["mix.base"]["why"].startswith("its output train/source.txt has 10 bytes")
    assert status["collect.back"]["why"] == "its output 0.de.txt is missing"
    assert "supersedes" not in lab.run().stderr
    assert lab.started() == []
    assert lab.outputs() == undisturbed.outputs()


@pytest.mark.parametrize("lost", ["metrics.jsonl", "done.json"])
def test_a_damaged_training_goes_to_the_attic(lab, undisturbed, lost):
    (lab.step("child") / lost).unlink()
    lab.run()
    assert lab.started() == ["child"]
    assert len(list(lab.root.glob("attic/child.*/model/weights"))) == 1
    assert lab.outputs() == undisturbed.outputs()


def test_a_copy_that_followed_links_gets_them_back(empty, undisturbed):
    shutil.copytree(undisturbed.root, empty.root, symlinks=False)
    empty.run()
    assert empty.started() == []
    assert (empty.root / "models" / "base").is_symlink()


def test_a_download_that_changes_at_equal_size_is_noticed(lab):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=lab.folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/mono.en"
    options = "--set", f"data.mono={{en: {{url: '{url}'}}}}", "--data-dir", "data", "--stage", "data"
    lab.run(*options)
    server.shutdown()
    (file,) = lab.folder.glob("data/*/mono.en")
    file.touch()
    assert "Nothing to run" in lab.run(*options).stderr
    file.write_text("x" + file.read_text()[1:])
    assert lab.status()["read.mono"]["why"] == f"{file} has changed"
    lab.run(*options)
    assert (lab.root / "corpora" / "mono" / "en.txt").read_text().startswith("x")


@pytest.mark.parametrize(
    ("index", "message"), [('{"format": 3}', "needs a newer orch"), ('{"form', "is damaged")]
)
def test_an_index_that_cannot_be_read_is_refused(lab, index, message):
    (lab.root / "orch.json").write_text(index)
    assert message in lab.run(status=2).stderr


@pytest.mark.parametrize("text", ['{"form', "[]", "null", '{"format": 2}', '{"format": 1, "steps": 3}'])
def test_a_damaged_variant_is_named(lab, text):
    (manifest := next(lab.root.glob("variants/*.json"))).write_text(text)
    assert f"{manifest} is damaged" in orch("status", lab.root, status=2).stderr


def test_someone_elses_folder_is_refused(empty):
    (empty.root / "models").mkdir(parents=True)
    assert "is no work directory" in empty.run(status=2).stderr


def test_deleted_or_edited_data_loses_no_model_and_no_score(lab):
    before = (lab.root / "results.json").read_text()
    shutil.rmtree(lab.step("mix.base"))
    (lab.step("read.test") / "de.txt").unlink()
    (lab.folder / "mono.en").write_text("something else\n")
    lab.orch("report")
    assert (lab.root / "results.json").read_text() == before
    assert (lab.root / "models" / "child").exists()
    lab.orch("export", "child", "-o", lab.folder / "exported")


def test_a_script_reports_on_its_own_variant(lab):
    script = lab.run("--set", "text.metrics={en: char}", "--dry-run").stdout
    *steps, report = script.splitlines()
    lab.call("bash", input="\n".join(steps))
    lab.run()
    assert "tok:char" in lab.call("bash", input=f"cd run; {report}").stdout
