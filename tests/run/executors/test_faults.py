"""Kills at random moments, and a full disk, leave the same outputs as an undisturbed run."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter

import psutil
import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

from orchestrator.files import digest

pytestmark = pytest.mark.slow
KILLS = 100


def strike(lab, orch, rng):
    """Signal orch, a whole step, one process of a step, or everything. Returns what was hit, if anything."""
    number = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT])
    target = rng.choice(["orch", "orch", "step", "process", "all"])
    others = [process for process in lab.processes() if process.pid != orch.pid]
    if orch.poll() is not None:
        return None
    with contextlib.suppress(psutil.Error, ProcessLookupError):
        if target == "all":
            lab.kill_all(number)
        elif target == "orch" or not others:
            target = "orch"
            orch.send_signal(number)
        elif target == "step":
            os.killpg(os.getpgid(rng.choice(others).pid), number)
        else:
            rng.choice(others).send_signal(number)
        return target, number
    return None


def test_random_kills_change_nothing(empty, undisturbed):
    lab, rng, hits, expected = empty, random.Random(7), Counter(), undisturbed.outputs()
    lab.env["STANDIN_PAUSE"] = "0.25"
    runs = resumptions = 0
    began = time.monotonic()
    lab.run("--dry-run")
    pace = time.monotonic() - began  # so that the kills fall in all phases on a machine of any speed
    while hits.total() < KILLS:
        shutil.rmtree(lab.root, ignore_errors=True)
        (lab.faults / "trace").unlink(missing_ok=True)
        while (orch := lab.start()) and hits.total() < KILLS:
            while orch.poll() is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    orch.wait(pace * rng.uniform(0.3, 4))
                if hit := strike(lab, orch, rng):
                    hits[hit] += 1
                    if hit[0] in ("orch", "all"):
                        orch.wait()
            check_marks(lab, expected)
            if orch.returncode == 0:
                break
        assert orch.wait() == 0, orch.output.read_text()
        assert lab.outputs() == expected
        until(lambda: not lab.processes())
        assert not (lab.root / "attic").exists()
        for training in ("base", "child"):
            resumed = [event["update"] for event in lab.trace("start", training)]
            assert resumed == sorted(resumed)
            resumptions += sum(update > 0 for update in resumed)
        runs += 1
    print(f"{runs} runs, {resumptions} resumed trainings, {dict(hits)}")
    assert len(hits) >= 6


def check_marks(lab, expected):
    """Nothing partial counts as done."""
    done = tuple(f"steps/{mark.parent.name}/" for mark in lab.root.glob("steps/*/done.json"))
    for name in expected:
        if name.startswith(done):
            assert digest(lab.root / name) == expected[name], name


def test_a_killed_toolkit_is_explained_and_resumes(lab, undisturbed):
    lab.redo("child")
    lab.hold("child")
    orch = lab.start()
    os.kill(until(lambda: lab.trace("held"))[0]["pid"], signal.SIGKILL)
    assert orch.wait() == 1
    assert "If memory ran out, lower --jobs or training.batch_words" in orch.output.read_text()
    lab.run()
    assert [event["update"] for event in lab.trace("start")] == [0, 20]
    assert lab.outputs() == undisturbed.outputs()


def test_a_file_size_limit(lab, undisturbed):
    lab.redo("mix.base")
    lab.run("--stage", "data")
    script = lab.run("--dry-run").stdout.partition("\n# `step` runs")
    limited = f"{script[0]}\nulimit -f 4{script[1]}{script[2]}"
    assert "size limit" in lab.call("bash", input=limited, status=1).stderr
    assert lab.status()["mix.base"]["state"] == "failed"
    lab.run()
    assert lab.outputs() == undisturbed.outputs()


def test_a_full_disk(lab, undisturbed):
    """In a mount namespace of its own, a small disk is given more room until the run fits."""
    private = ["unshare", "--map-root-user", "--mount"]
    probe = [*private, "mount", "-t", "tmpfs", "tmpfs", lab.faults]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this machine does not let a test mount a tmpfs")
    lab.redo("mix", "child", "translate")
    script = """
        mv run start; mkdir run; mount -t tmpfs -o size=4m tmpfs run; cp -a start/. run
        cat /dev/zero > run/filler || true
        until "$@"; do [ $? = 1 ]; truncate -s -24K run/filler; done
        cp -a run end
    """
    shown = lab.call(*private, "bash", "-ec", script, "bash", *lab.command()).stderr
    assert shown.count("The disk is full") >= 3
    assert "Traceback" not in shown.replace("      Traceback", "")  # but in a quoted log
    lab.root = lab.folder / "end"
    assert lab.outputs() == undisturbed.outputs()
