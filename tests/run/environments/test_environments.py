"""Making a toolkit's environment, or taking the user's. The packages are tiny wheels made here."""

import os
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from planning import orch

from orchestrator.messages import UserError
from orchestrator.run.environments import pythons
from orchestrator.run.environments.environment import Environment

VERSION = "{}.{}".format(*sys.version_info)


@pytest.fixture(autouse=True)
def toolkit(tmp_path, monkeypatch):
    """The toolkit `tiny`, whose GPU build is version 2."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for version in (1, 2):
        with zipfile.ZipFile(f"tiny-{version}-py3-none-any.whl", "w") as wheel:
            info = f"tiny-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    Path("templates/tiny").mkdir(parents=True)
    describe()


def describe(more=""):
    Path("templates/tiny/toolkit.yaml").write_text(
        "about: Tiny.\ninstall: [[--no-index, tiny-1-py3-none-any.whl]]\n"
        f"install_gpu: [[--no-index, tiny-2-py3-none-any.whl]]\n{more}"
    )


def tiny():
    return Environment.named("tiny")


def start_install():
    return subprocess.Popen(["orch", "toolkit", "install", "tiny"], start_new_session=True)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.slow
def test_a_killed_install_is_not_used_and_two_at_once_make_one():
    killed = start_install()
    while killed.poll() is None and not list(tiny().home.glob("env-*/bin/python")):
        time.sleep(0.01)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    with pytest.raises(UserError, match="orch toolkit install tiny"):
        tiny().command("python")
    assert [process.wait() for process in [start_install(), start_install()]] == [0, 0]
    assert len(list(tiny().home.glob("env-*"))) == 1
    assert "tiny==1" in tiny().versions()


@pytest.mark.slow
def test_the_gpu_build_stands_beside_the_other_and_a_failure_replaces_nothing():
    orch("toolkit", "install", "tiny", "--python", sys.executable)
    assert "tiny==1" in tiny().versions(gpu=True)
    orch("toolkit", "install", "tiny", "--gpu")
    assert "tiny==2" in tiny().versions(gpu=True)
    assert "--force" in orch("toolkit", "install", "tiny", "--python", sys.executable).stderr
    Path("tiny-1-py3-none-any.whl").unlink()
    assert "install.log" in orch("toolkit", "install", "tiny", "--force", status=2).stderr
    assert "tiny==1" in tiny().versions()


def test_an_existing_environment_is_taken_if_it_has_what_is_needed(tmp_path):
    describe("requires: [tiny==1]")
    assert "needs tiny==1" in orch("toolkit", "install", "tiny", "--env", sys.prefix, status=2).stderr
    describe("commands: [absent]")
    assert "has no absent" in orch("toolkit", "install", "tiny", "--env", sys.prefix, status=2).stderr
    assert "bin/python" in orch("toolkit", "install", "tiny", "--env", tmp_path, status=2).stderr
    assert tiny().record() is None
    describe("requires: [sacremoses==0.2.0]\ncommands: [subword-nmt]")
    orch("toolkit", "install", "tiny", "--env", sys.prefix)
    assert tiny().command("subword-nmt") == [f"{sys.prefix}/bin/subword-nmt"]
    assert not tiny().install(gpu=True)


def test_commands_run_through_a_launcher(tmp_path):
    describe("commands: [printenv]\nenvironment: {SETTING: a b}")
    launcher = script(tmp_path / "my container", 'export IMAGE="$1"; shift; exec "$@"')
    orch("toolkit", "install", "tiny", "--launcher", shlex.join([str(launcher), "old.sif"]))
    tiny().link_commands(tmp_path / "bin")
    assert subprocess.check_output(["bin/printenv", "IMAGE", "SETTING"], text=True) == "old.sif\na b\n"
    assert "run through" in orch("toolkit", "list").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--launcher", "./absent run"], "there is no command ./absent"),
        (["--launcher", "false"], "does not run"),
        (["--launcher", "'open"], "not a shell command"),
        (["--launcher", "env", "--env", "."], "one of --env and --launcher"),
        (["--python", "./absent"], "is not a Python"),
    ],
)
def test_mistakes_are_named(options, message):
    assert message in orch("toolkit", "install", "tiny", *options, status=2).stderr
    assert tiny().record() is None


def test_a_python_is_looked_for_on_path_then_under_pyenv_then_made(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    folder, real = tmp_path / "env", f'exec {shlex.quote(sys.executable)} "$@"'
    script(tmp_path / f"bin/python{VERSION}", "exit 127")  # as a shim of pyenv does
    with pytest.raises(UserError, match=f"pyenv install {VERSION}"):
        pythons.creator(folder, VERSION)
    script(tmp_path / "bin/micromamba", "")
    assert f"python={VERSION}" in pythons.creator(folder, VERSION)
    for path in (f"pyenv/versions/{VERSION}.1/bin/python", f"bin/python{VERSION}"):
        python = script(tmp_path / path, real)
        assert pythons.creator(folder, VERSION) == [str(python), "-m", "venv", str(folder)]
    with pytest.raises(UserError, match=r"is not a Python 3\.7"):
        pythons.creator(folder, "3.7", sys.executable)
