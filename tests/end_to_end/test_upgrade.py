"""Work directories and exports that the released orch made, taken from the project's history."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from running import empty_fixture, until  # noqa: F401

from orchestrator.files import digest

pytestmark = pytest.mark.slow
RELEASE = "0be55e0"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the released `orch` command."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"the history does not have {RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    for name in ("recipes", "templates"):
        (folder / name).rename(folder / "orchestrator" / name)
    (folder / "orch").write_text(f"#!{sys.executable}\nfrom orchestrator.cli import main\nmain()\n")
    (folder / "orch").chmod(0o755)
    return folder


@contextmanager
def using(release, lab):
    path = lab.env["PATH"]
    lab.env["PATH"] = f"{release}{os.pathsep}{path}"
    yield
    lab.env["PATH"] = path


def files(root):
    return {path: digest(path) for path in root.rglob("*") if path.is_file()}


def test_a_finished_directory_opens_whole_and_trains_nothing(release, empty):
    with using(release, empty):
        empty.run()
    assert json.loads((empty.root / "orch.json").read_text())["format"] == 1
    before, base = files(empty.root), empty.step("base")
    (score,) = json.loads((empty.root / "results.json").read_text())["scores"]

    assert {row["state"] for row in empty.status().values()} == {"done"}
    assert f"{round(score['bleu'], 4)}" in empty.orch("report", "--format", "csv").stdout
    empty.orch("export", "child", "-o", "exported")
    assert empty.call("orch", "translate", "exported", "--from", "de", "--to", "en", input="haus\n").stdout
    empty.run("--dry-run")
    assert files(empty.root) == before

    trained = empty.started()
    empty.orch("report")
    empty.call("bash", base / "run.sh")
    empty.run()
    assert empty.started() == trained
    assert (empty.root / "models" / "base" / "weights").samefile(base / "model" / "weights")
    assert json.loads((empty.root / "results.json").read_text())["scores"][0]["bleu"] == score["bleu"]


def test_an_interrupted_training_resumes(release, empty):
    empty.hold("base")
    with using(release, empty):
        first = empty.start()
    until(lambda: empty.trace("held"))
    empty.kill_all()
    first.wait()
    empty.heal()
    empty.run()
    assert [event["update"] for event in empty.trace("start", "base")] == [0, 20]


@pytest.mark.parametrize("toolkit", ["sockeye", "sockeye1", "t2t"])
@pytest.mark.parametrize("name", ["currey2019-plus", "dabre2019"])
def test_the_built_in_trainings_keep_their_form(release, tmp_path, name, toolkit):
    """A training that has lost its form cannot be taken over, so every user would have to run it again."""
    from planning import plan_of

    from orchestrator.run.store.workdir import Workdir

    record = (
        "import sys, pathlib; from orchestrator.run.request import Request; "
        "Request(sys.argv[1], 'paper', (sys.argv[2],), pathlib.Path(sys.argv[3])).record()"
    )
    option = f"toolkit={toolkit}"
    subprocess.run([sys.executable, "-c", record, name, option, tmp_path], cwd=release, check=True)
    old, new = (
        {step.name: step.form for step in plan.steps.values() if step.kind in ("train", "vocabulary")}
        for plan in (Workdir(tmp_path).plan(), plan_of(name, "paper", option))
    )
    assert old == new


def test_a_real_model_is_taken_over_and_its_export_translates(release, empty):
    shorter = ["--set", "training.max_updates=250", "--set", "finetuning.max_updates=20"]
    command = ["orch", "recipe", "currey2019", "--profile", "demo", "--only", "firat", "--workdir", "run"]
    translate = ["orch", "translate", "exported", "--from", "de", "--to", "ru"]
    with using(release, empty):
        empty.call(*command, *shorter)
        empty.orch("export", "firat", "-o", "exported")
        before = empty.call(*translate, input="7. Mai, 6 Kilometer.\n").stdout
    assert empty.call(*translate, input="7. Mai, 6 Kilometer.\n").stdout == before
    empty.call(*command, *shorter)
    costly = [row for row in empty.status().values() if row["kind"] in ("train", "translate", "vocabulary")]
    done = [row for row in costly if row["state"] == "done"]
    assert len(done) >= 5
    assert all(row["why"].startswith("taken over") for row in done)
