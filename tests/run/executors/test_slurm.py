"""Runs on a real Slurm, which has no accounting database and so no sacct."""

import json
import shutil
import signal
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cluster
import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

pytestmark = pytest.mark.slow
SLURM = "--executor", "slurm"


@pytest.fixture(scope="module")
def variables():
    with cluster.slurm() as found:
        yield found


@pytest.fixture(autouse=True)
def on_slurm(empty, variables):
    empty.env |= variables
    yield
    if (empty.root / "slurm").exists():
        empty.orch("cancel")


def site(lab, text):
    (lab.folder / "site.yaml").write_text(text)
    return *SLURM, "--site", "site.yaml"


def jobs(lab):
    """The ids of those in the queue, each with its step."""
    lines = lab.call("squeue", "--noheader", "--format=%i %j").stdout.splitlines()
    return {line.split()[0]: line.split()[1].rsplit(".", 1)[0] for line in lines}


def drain(lab):
    until(lambda: not jobs(lab), seconds=400, pause=0.5)


def test_a_recipe_runs_to_its_table_with_a_requeue(empty, undisturbed):
    lab = empty
    options = site(
        lab,
        """
        default: {memory: 1G, setup: [echo loading modules]}
        train: {partition: gpu, gpus: toy, time: 2, setup: [echo "on $SLURM_JOB_PARTITION"]}
        translate: {gpus: none}
        """,
    )
    lab.hold("base")  # until Slurm says that its time is nearly up
    assert f"Submitted {len(undisturbed.status()) + 1} jobs" in lab.run(*options).stderr
    queued = jobs(lab)
    assert "Submitted 0 jobs" in lab.run(*options).stderr
    assert jobs(lab).items() <= queued.items()
    until(lambda: lab.trace("held"))
    status = lab.status()
    assert (status["base"]["state"], status["child"]["state"]) == ("running", "queued")

    log = lab.orch("logs", "base", "--follow", timeout=400).stdout
    assert "requeueing job" in log
    assert log.count("loading modules\non gpu\n") == 2
    assert "update 50" in log
    drain(lab)
    assert [event["update"] for event in lab.trace("start", "base")] == [0, 20]
    assert {event["gpus"] for event in lab.trace(step="child")} <= {"0", "1"}
    assert {event["gpus"] for event in lab.trace(step="translate.back.1")} == {""}
    assert "Scores" in (lab.root / "slurm" / "report.log").read_text()
    assert lab.outputs() == undisturbed.outputs()


def test_a_job_takes_over_a_finished_training(lab, undisturbed):
    reference = lab.folder / "test.en"
    reference.write_text("mended " + reference.read_text())
    lab.run(*SLURM, "--wait", "--only", "base")
    assert lab.started() == []
    assert lab.status()["base"]["why"] == f"taken over from steps/{undisturbed.step('base').name}"


def test_real_sockeye_runs_to_its_table(lab):
    settings = "toolkit=sockeye", "shards=1", "network.size=32", "training.learning_rate=0.01"
    settings += "training.max_updates=300", "training.checkpoint_every=150", "finetuning.max_updates=150"
    assert "Scores" in lab.run(*SLURM, "--wait", "--gpus=none", *(f"--set={s}" for s in settings)).stdout
    assert json.loads((lab.root / "results.json").read_text())["scores"][0]["chrf"] > 20
    assert {row["state"] for row in lab.status().values()} == {"done"}


def test_a_training_that_makes_no_checkpoint_is_not_requeued(lab):
    lab.redo("child")
    lab.env["STANDIN_PAUSE"] = "600"
    shown = lab.run(*site(lab, "train: {time: 1}"), "--wait", status=1).stderr
    assert "Raise `time` in the site file" in shown
    assert lab.started() == ["child"]


def test_a_failure_leaves_no_job_waiting_and_can_be_continued(lab, undisturbed):
    lab.redo("translate.back", "collect.back")
    (lab.faults / "fail.translate.back.1").write_text("out of memory")
    shown = lab.run(*SLURM, "--wait", status=1).stderr
    assert "Lower training.batch_words" in shown
    assert jobs(lab) == {}
    status = lab.status()
    states = [status[name]["state"] for name in ("translate.back.1", "translate.back.2", "collect.back")]
    assert states == ["failed", "done", "blocked"]
    lab.heal()
    assert "Scores" in lab.run(*SLURM, "--wait").stdout
    assert lab.outputs() == undisturbed.outputs()


def test_a_job_that_dies_before_its_step_is_a_failure(lab):
    lab.redo("score")
    shown = lab.run(*site(lab, "score: {setup: [module load nothing]}"), "--wait", status=1).stderr
    assert "ended before the step did" in shown
    assert "module" in shown


def test_cancel_and_gc_know_the_queue_of_this_directory_alone(lab):
    lab.redo("child")
    lab.hold("child")
    waiting = lab.start(*SLURM, "--wait")
    until(lambda: lab.trace("held"))
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait() == 130
    queued = jobs(lab)
    assert "child" in queued.values()

    shutil.copytree(lab.root, lab.folder / "copy", symlinks=True)
    assert "nothing to stop" in lab.call("orch", "cancel", "copy").stdout
    old = json.loads((lab.root / "orch.json").read_text())["variant"]
    lab.run("--set", "finetuning.max_updates=30", "--stage", "data")
    lab.orch("gc", "--drop", old, "--yes")
    assert all(lab.step(name).exists() for name in queued.values() if name != "report")

    assert f"Stopped {len(queued)} Slurm jobs" in lab.orch("cancel").stdout
    assert jobs(lab) == {}
    lab.run("--stage", "data")
    assert lab.status()["child"]["state"] == "pending"
    lab.run(*SLURM, "--wait")
    assert [event["update"] for event in lab.trace("start", "child")] == [0, 20]


def test_the_last_job_publishes_the_latest_variant_and_no_other(lab):
    def variant(name):
        return json.loads((lab.root / name).read_text())["variant"]

    shorter = "--set", "finetuning.max_updates=30"
    lab.hold("child")
    lab.run(*SLURM, *shorter)
    lab.run(*SLURM, *shorter, "--set", "title=Other")  # all its steps have a job already
    submitted = variant("orch.json")
    lab.run()
    local = variant("orch.json")
    lab.heal()
    drain(lab)
    assert variant("orch.json") == variant("results.json") == local
    assert variant(f"variants/{submitted}/results.json") == submitted
    assert "Scores" in (lab.root / "slurm" / "report.log").read_text()


def test_a_refused_submission_is_continued(lab, undisturbed):
    lab.redo("child", "score")
    lab.hold("child")
    refused = lab.run(*site(lab, "score: {partition: nowhere}"), status=2).stderr
    assert "nvalid partition" in refused
    assert "leaves 2 jobs to submit" in refused
    assert "Submitted 2 jobs" in lab.run(*SLURM).stderr
    lab.heal()
    drain(lab)
    assert lab.started() == ["child"]
    assert lab.outputs() == undisturbed.outputs()


def before_sbatch(lab, script):
    """Have a script run whenever sbatch is called."""
    path = lab.folder / "bin" / "sbatch"
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("sbatch")} "$@"\n')
    path.chmod(0o755)
    lab.env["PATH"] = f"{path.parent}:{lab.env['PATH']}"


def test_waiting_submits_as_a_limit_allows(lab, undisturbed):
    """A real limit for each user needs an accounting database, so a script in front of sbatch sets one."""
    lab.redo("child", "translate.test", "score")
    before_sbatch(
        lab, '[ "$(squeue -h | wc -l)" -lt 2 ] || { echo QOSMaxSubmitJobPerUserLimit >&2; exit 1; }'
    )
    assert "QOSMaxSubmitJobPerUserLimit" in lab.run(*SLURM, "--wait").stderr
    assert lab.outputs() == undisturbed.outputs()


def test_a_dependency_that_is_purged_during_the_submission_is_left_out(lab, undisturbed):
    """Slurm takes minutes to purge a job, so a script refuses in its place once the job has ended."""
    lab.redo("child", "score")
    slow = 'while [ "$(squeue -h)" ]; do sleep 1; done; echo Job dependency problem >&2; exit 1'
    before_sbatch(lab, f'case "$*" in *afterok*) {slow};; esac')
    assert lab.run(*SLURM).stderr.count("Submitted") == 2
    drain(lab)
    assert lab.started() == ["child"]
    assert lab.outputs() == undisturbed.outputs()


def test_downloads_come_before_the_submission(lab):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=lab.folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    data = f"--set=data.mono={{en: {{url: 'http://127.0.0.1:{server.server_port}/mono.en'}}}}"
    lab.run(*site(lab, "default: {options: [--hold]}"), data, "--data-dir=data", "--stage=data")
    server.shutdown()
    assert lab.status()["download.mono.en"]["state"] == "done"
    assert lab.status()["read.mono"]["state"] == "queued"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "default: {}\ntrian: {}",
            "site.yaml:2: trian: there is no such kind of step. Did you mean 'train'?",
        ),
        ("partition: gpu", "belongs under `default:`"),
        ("train: {mem: 4G}", "Did you mean 'memory'?"),
        ("train: {memory: 32}", "with a unit"),
        ("train: {time: 2 days}", "train.time: should be minutes"),
        ("train: {gpus: 2}", "training.gpus is the count"),
    ],
)
def test_a_bad_site_file_submits_nothing(empty, text, message):
    assert message in empty.run(*site(empty, text), status=2).stderr
    assert not empty.root.exists()
