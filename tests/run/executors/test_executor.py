"""The local executor: failures, interruptions, orphans, rivals and the display."""

import json
import os
import pty
import re
import signal
import subprocess

import psutil
import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

pytestmark = pytest.mark.slow


def test_a_failed_step_is_shown_and_independent_steps_go_on(lab, undisturbed):
    lab.redo("translate.back", "collect.back")
    (lab.faults / "fail.translate.back.1").write_text("CUDA out of memory")
    shown = lab.run("--jobs", "1", status=1).stderr
    failed = lab.step("translate.back.1")
    assert "standin.py translate" in shown
    assert "CUDA out of memory" in shown
    assert str(failed / "log") in shown
    assert "Lower training.batch_words" in shown
    status = lab.status()
    states = [status[name]["state"] for name in ("translate.back.1", "translate.back.2", "collect.back")]
    assert states == ["failed", "done", "blocked"]
    assert status["child"]["why"] == "translate.back.1 failed"
    assert "CUDA out of memory" in lab.orch("logs", "translate.back.1").stdout

    lab.heal()
    lab.run()
    assert sorted(lab.started()) == ["translate.back.1", "translate.back.1", "translate.back.2"]
    assert lab.outputs() == undisturbed.outputs()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_no_child_and_publishes_what_is_done(lab, undisturbed, number):
    lab.redo("base", "child")
    lab.hold("child")
    orch = lab.start()
    until(lambda: lab.trace("held"))
    orch.send_signal(number)
    assert orch.wait() == 130
    assert lab.processes() == []
    assert [path.name for path in lab.root.glob("models/*")] == ["base"]
    assert lab.status()["child"]["state"] == "pending"
    lab.run()
    assert [event["update"] for event in lab.trace("start", "child")] == [0, 20]
    assert lab.outputs() == undisturbed.outputs()


def test_an_orphan_is_waited_for_without_a_slot_and_survives_ctrl_c(lab, undisturbed):
    lab.redo("translate.back")
    lab.hold("translate.back.1")
    first = lab.start("--jobs", "1")
    (held,) = until(lambda: lab.trace("held"))
    first.kill()
    first.wait()
    assert lab.status()["translate.back.1"]["state"] == "running"

    second = lab.start("--jobs", "1")
    until(lambda: "done   translate.back.2" in second.output.read_text())
    second.send_signal(signal.SIGINT)
    assert second.wait() == 130
    assert "Still running, until `orch cancel`: translate.back.1" in second.output.read_text()
    assert psutil.Process(held["pid"]).status() != psutil.STATUS_ZOMBIE

    third = lab.start()
    until(lambda: "wait   translate.back.1" in third.output.read_text())
    lab.heal()
    assert third.wait() == 0
    assert lab.started() == ["translate.back.1", "translate.back.2"]
    assert lab.outputs() == undisturbed.outputs()


def test_cancel_stops_an_orphan(lab):
    lab.redo("child")
    lab.hold("child")
    orch = lab.start()
    until(lambda: lab.trace("held"))
    orch.kill()
    orch.wait()
    assert "1 local steps" in lab.orch("cancel").stdout
    until(lambda: not lab.processes())
    assert lab.status()["child"]["state"] == "pending"
    assert "nothing to stop" in lab.orch("cancel").stdout


def test_cancel_stops_a_live_run(lab):
    lab.redo("translate.back")
    lab.hold("translate.back.1")
    orch = lab.start("--jobs", "1")
    until(lambda: lab.trace("held"))
    lab.orch("cancel")
    assert orch.wait() == 130
    assert lab.started() == ["translate.back.1"]


def test_rivals_never_run_the_same_step(lab, undisturbed):
    lab.redo("base", "translate", "child")
    lab.env["STANDIN_PAUSE"] = "0.1"
    rivals = [lab.start() for _ in range(3)]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert len(lab.started()) == len(set(lab.started())) == 5
    assert lab.outputs() == undisturbed.outputs()


def test_a_failed_check_of_the_data_holds_up_every_training(lab):
    lab.redo("base")
    check = next(row for row in lab.status().values() if row["kind"] == "check")
    (lab.root / check["dir"] / "done.json").unlink()
    (lab.root / check["dir"] / "failed.json").write_text(json.dumps({"status": 2, "advice": None}))
    assert lab.status()["base"]["why"] == f"{check['name']} failed"


@pytest.mark.parametrize(
    ("step", "progress"),
    [("child", "20 updates, dev perplexity 5.00"), ("translate.back.1", r"1\d of [23]\d lines")],
)
def test_a_terminal_shows_live_progress(lab, step, progress):
    lab.redo(step)
    lab.hold(step)
    screen, terminal = pty.openpty()
    env = lab.env | {"TERM": "xterm", "COLUMNS": "100"}
    orch = subprocess.Popen(lab.command(), cwd=lab.folder, env=env, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = bytearray()
    until(lambda: shown.extend(os.read(screen, 1 << 16)) or re.search(progress.encode(), shown))
    lab.heal()
    until(lambda: shown.extend(os.read(screen, 1 << 16)) or b"Scores" in shown)
    assert orch.wait() == 0
    assert b"\x1b[?25h" in shown  # the cursor is back
    os.close(screen)


def test_plain_output_has_no_control_codes(lab):
    lab.redo("child")
    shown = lab.run().stderr
    assert "start  child" in shown
    assert "50 updates, dev perplexity 2.00" in shown
    assert "\x1b" not in shown
