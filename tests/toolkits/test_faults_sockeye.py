"""Real Sockeye is killed at its worst moments, and still ends with the model of an undisturbed run."""

import json
import os
import re
import shutil
import signal
from functools import cache

import pytest
from running import Lab, empty_fixture, until  # noqa: F401

from orchestrator.files import digest

pytestmark = pytest.mark.slow
# No gain is enough, so it converges once it may: at 120 updates.
SETTINGS = "max_updates=1000", "min_updates=120", "checkpoint_every=30", "patience=1", "min_improvement=1000"
SETTINGS += ("batch_words=1200",)  # large enough that whole eights of sentences fit it closely
OPTIONS = ["--set=toolkit=sockeye", "--stage=initial", *(f"--set=training.{s}" for s in SETTINGS)]


@cache
def trained_in(folder):
    lab = Lab(folder / "sockeye")
    lab.run(*OPTIONS)
    return lab


@pytest.fixture
def trained(tmp_path_factory):
    return trained_in(tmp_path_factory.getbasetemp())


@pytest.fixture
def lab(empty, trained):
    shutil.copytree(trained.root, empty.root, symlinks=True)
    return empty


def model(directory):
    return {path.name: digest(path) for path in [*directory.glob("model/*"), directory / "metrics.jsonl"]}


def kill_when(lab, directory, condition, *options):
    """Kill the step's process group, as soon as something is true."""
    orch = lab.start(*OPTIONS, *options)
    until(lambda: (directory / "work" / "commands.sh").exists() and "start  base" in orch.output.read_text())
    until(lambda: condition() or orch.poll() is not None, seconds=300, pause=0.0002)
    os.killpg(int((directory / "lock").read_text().split()[1]), signal.SIGKILL)
    assert orch.wait() == 1


def kept(directory):
    record = directory / "work/history.json"
    return len(json.loads(record.read_text())) if record.exists() else 0


def resumed_at(directory):
    return [int(n) for n in re.findall(r"Training State: .* updates=(\d+)", (directory / "log").read_text())]


def test_kills_in_training_in_a_checkpoint_and_after_convergence(lab, trained):
    directory = lab.step("base")
    work = directory / "work"
    lab.redo("base")
    kill_when(lab, directory, lambda: kept(directory) >= 1)
    # Sockeye swaps its new state in before it writes the parameters that the state points to.
    kill_when(lab, directory, lambda: (work / "run/training_state/params").is_symlink() and torn(work))
    assert kept(directory) < 3

    # It goes on in another place, and as if it had begun on a GPU.
    arguments = work / "checkpoints/60/args.yaml"
    assert "use_cpu: true" in arguments.read_text()
    arguments.write_text(arguments.read_text().replace("use_cpu: true", "use_cpu: false"))
    moved = lab.root.rename(lab.folder / "moved")
    lab.root, directory = moved, moved / "steps" / directory.name
    kill_when(lab, directory, lambda: kept(directory) >= 4)
    assert (directory / "work/checkpoints/120/params.00004").samefile(directory / "work/run/params.00004")
    lab.run(*OPTIONS)
    assert resumed_at(directory) == [30, 60]
    assert (directory / "log").read_text().count("Training started.") == 1
    assert model(directory) == model(trained.step("base"))


def torn(work):
    try:
        return (work / "run/training_state/params").readlink().name == "params.00003"
    except FileNotFoundError:  # between Sockeye's two renames
        return False


def test_binarizing_again_elsewhere_retrains_nothing(lab):
    mark = (lab.step("base") / "done.json").read_text()
    assert "sockeye==3.1.34" in json.loads(mark)["versions"]["sockeye"]
    lab.redo("binarize")
    lab.run(*OPTIONS)
    assert (lab.step("base") / "done.json").read_text() == mark


def test_divergence_names_the_setting(lab):
    assert (
        "Lower training.learning_rate"
        in lab.run(*OPTIONS, "--set=training.learning_rate=1000", status=1).stderr
    )
    assert not (lab.root / "models" / "base").exists()


def test_a_missing_gpu_stops_the_run_before_the_training(lab):
    lab.redo("base")
    assert "cannot see one" in lab.run(*OPTIONS, "--gpus", "99", status=2).stderr


def test_two_workers_share_the_batch_and_end_with_their_step(lab, trained):
    two = "--set=training.gpus=2"
    directory = (
        lab.root / re.search(r"^step (steps/base\.\w+)$", lab.run(*OPTIONS, two, "--dry-run").stdout, re.M)[1]
    )
    kill_when(lab, directory, lambda: kept(directory) >= 1, two)
    until(lambda: not lab.processes())
    assert kept(directory) < 4
    lab.run(*OPTIONS, two)
    assert resumed_at(directory)[0] >= 30

    def sentences(step):
        return int(re.findall(r"Updates=120 .*Samples=(\d+)", (step / "log").read_text())[-1])

    assert 2 * sentences(directory) == pytest.approx(sentences(trained.step("base")), rel=0.15)
