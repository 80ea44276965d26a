"""The pool of GPUs. The stand-in toolkit pretends to see the devices 0 to 3."""

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

from orchestrator import machine
from orchestrator.messages import UserError
from orchestrator.run.executors.gpus import Pool, release

SEEDS = "--set", "seeds=[2, 3, 4]", "--stage", "initial"
TRAININGS = ["base", "base.seed3", "base.seed4"]


@pytest.mark.parametrize(
    ("option", "visible", "pool"),
    [
        ("0, 1", "3", ["0", "1"]),
        ("0,0", "", ["0", "0"]),
        ("none", "0", []),
        (None, "2,GPU-8f6a", ["2", "GPU-8f6a"]),
        (None, "", []),
        (None, "NoDevFiles", []),
        (None, "1,-1,2", ["1"]),
    ],
)
def test_the_pool(monkeypatch, option, visible, pool):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert machine.gpus(option) == pool


def test_the_slices_of_a_card_take_its_place(monkeypatch, tmp_path):
    listing = """
GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-5d5b)
  MIG 3g.20gb     Device  0: (UUID: MIG-c6d4)
  MIG 3g.20gb     Device  1: (UUID: MIG-GPU-5d5b/2/0)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-8f6a)"""
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n[ \"$1\" = -L ] && echo '{listing}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert machine.gpus(None) == ["MIG-c6d4", "MIG-GPU-5d5b/2/0", "GPU-8f6a"]


@pytest.mark.parametrize("option", ["", "all", "0-3", "0,,1", "0,none", "-1", "cuda:0"])
def test_bad_values_are_refused(option):
    with pytest.raises(UserError, match=f"--gpus .* not '{option}'"):
        machine.gpus(option)


def test_a_device_named_twice_is_shared_last_and_never_within_a_step(tmp_path):
    pool = Pool(tmp_path, ["0", "0", "1"])
    assert pool.lease(3) is None
    both = pool.lease(2)
    assert list(both) == ["0", "1"]
    assert pool.lease(2) is None
    release(both)
    leases = [pool.lease(1) for _ in range(4)]
    assert [lease and list(lease) for lease in leases] == [["0"], ["1"], ["0"], None]


def most_at_once(lab):
    """The most steps that any device had."""
    using, most = [], 0
    for event in lab.trace():
        for gpu in event["gpus"].split(","):
            if event["event"] != "held":
                (using.append if event["event"] == "start" else using.remove)(gpu)
                most = max(most, using.count(gpu))
    return most


@pytest.mark.slow
@pytest.mark.parametrize(("gpus", "sharing"), [("1,3", 1), ("2,2", 2)])
def test_trainings_take_a_gpu_each(lab, gpus, sharing):
    lab.hold(*TRAININGS)
    orch = lab.start(*SEEDS, "--gpus", gpus)
    until(lambda: len(lab.trace("held")) == 2)
    assert sorted(event["gpus"] for event in lab.trace("held")) == gpus.split(",")
    lab.heal()
    assert orch.wait() == 0
    assert sorted(lab.started()) == TRAININGS
    assert most_at_once(lab) == sharing


@pytest.mark.slow
def test_shards_spread_over_the_visible_devices(lab):
    lab.redo("translate.back")
    lab.hold("translate.back.1", "translate.back.2")
    lab.env["CUDA_VISIBLE_DEVICES"] = "2,3"
    orch = lab.start()
    until(lambda: len(lab.trace("held")) == 2)
    lab.heal()
    assert orch.wait() == 0
    assert {event["gpus"] for event in lab.trace()} == {"2", "3"}


@pytest.mark.slow
def test_an_orphan_keeps_its_gpu(lab):
    lab.hold("base")
    first = lab.start(*SEEDS, "--gpus", "0")
    until(lambda: lab.trace("held"))
    first.kill()
    first.wait()
    second = lab.start(*SEEDS, "--gpus", "0,1")
    until(lambda: len(lab.trace("end")) == 2)
    lab.heal()
    assert second.wait() == 0
    assert [event["gpus"] for event in lab.trace("start")] == ["0", "1", "1"]


@pytest.mark.slow
def test_one_training_takes_several(lab):
    two = "--set", "training.gpus=2", "--stage", "initial"
    for extra in ((), ("--dry-run",)):
        assert "lower training.gpus" in lab.run(*two, "--gpus", "0,0", *extra, status=2).stderr
    lab.run(*two, "--gpus", "1,2,3")
    assert [event["gpus"] for event in lab.trace("start")] == ["1,2"]


@pytest.mark.slow
def test_a_gpu_that_the_toolkit_cannot_see_fails_the_step(lab):
    lab.redo("mix.child", "child")
    script = lab.run("--gpus", "7", "--dry-run").stdout
    assert "cannot see one" in lab.call("bash", input=script, status=1).stderr
    assert lab.status()["mix.child"]["state"] == "done"
    assert "cannot see one" in lab.run("--gpus", "7", status=2).stderr
    assert lab.started() == []
    lab.call("bash", input=lab.run("--gpus", "2", "--dry-run").stdout)
    assert [event["gpus"] for event in lab.trace("start")] == ["2"]


@pytest.mark.slow
def test_a_gpu_that_nobody_asked_for_and_no_toolkit_can_use_is_left_alone(lab, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Tesla K80 (UUID: GPU-5d5b)'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    lab.redo("child")
    lab.env |= {"PATH": f"{tmp_path}:{lab.env['PATH']}", "CUDA_VISIBLE_DEVICES": "7"}
    assert "cannot see one" in lab.run(status=2).stderr
    del lab.env["CUDA_VISIBLE_DEVICES"]
    assert "cannot see one" in lab.run("--set", "needs_gpu=true", status=2).stderr
    assert "this runs on the CPU" in lab.run().stderr
    assert [event["gpus"] for event in lab.trace("start")] == [""]
