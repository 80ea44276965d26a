"""A tiny experiment to run, disturb and compare with an undisturbed run."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from functools import cache
from pathlib import Path

import psutil
import pytest

from orchestrator.files import digest
from orchestrator.run.store.links import PLACES

GERMAN = ["haus", "baum", "hund", "katze", "wasser", "brot", "milch", "stadt"]
ENGLISH = ["house", "tree", "dog", "cat", "water", "bread", "milk", "town"]
# These tell how a step was run.
RECORDS = {"run.sh", "step.json", "log", "lock", "done.json", "done.spare", "work"}
# A failed step's log is quoted with an indent, and may hold a toolkit's traceback but none through our code.
OUR_TRACEBACK = re.compile(r'^Traceback|File ".*/orchestrator/.*", line', re.MULTILINE)


def until(condition, seconds=120, pause=0.02):
    """Wait for something to become true. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value


class Lab:
    """A folder with the experiment, its data, and the work directory `run`."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "run"
        self.faults = folder / "faults"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("ORCH_GPUS", "SLURM_"))}
        self.env |= {"STANDIN_FAULTS": str(self.faults), "CUDA_VISIBLE_DEVICES": ""}
        shutil.copytree(Path(__file__).parent / "standin", folder, dirs_exist_ok=True)
        self.faults.mkdir()
        rng = random.Random(1)
        for name, count in {"pairs": 200, "mono": 60, "dev": 10, "test": 10}.items():
            lines = [rng.choices(range(8), k=rng.randint(4, 7)) for _ in range(count)]
            for language, words in {"de": GERMAN, "en": ENGLISH}.items():
                text = "".join(" ".join(words[n] for n in line) + "\n" for line in lines)
                (folder / f"{name}.{language}").write_text(text)

    def call(self, *command, status=0, **options):
        options = {"input": ""} | options
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert not OUR_TRACEBACK.search(done.stderr), done.stderr
        return done

    def command(self, *arguments):
        return ["orch", "recipe", "tiny.yaml", "--workdir", str(self.root), *arguments]

    def run(self, *arguments, **options):
        return self.call(*self.command(*arguments), **options)

    def orch(self, name, *arguments, **options):
        return self.call("orch", name, str(self.root), *arguments, **options)

    def start(self, *arguments):
        """Run in the background, with the output in the file `process.output`."""
        output = self.folder / f"output.{time.time_ns()}"
        with output.open("w") as file:
            process = subprocess.Popen(
                self.command(*arguments),
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.output = output
        return process

    def status(self):
        return {row["name"]: row for row in json.loads(self.orch("status", "--json").stdout)}

    def step(self, name):
        (directory,) = self.root.glob(f"steps/{name}.{'[0-9a-f]' * 12}")
        return directory

    def redo(self, *patterns):
        """Remove these steps, so that they are pending."""
        for pattern in patterns:
            for directory in self.root.glob(f"steps/{pattern}.*"):
                shutil.rmtree(directory)

    def hold(self, *steps):
        for step in steps:
            (self.faults / f"hold.{step}").touch()

    def heal(self):
        for fault in self.faults.glob("*.*"):
            fault.unlink()

    def trace(self, event=None, step=None):
        text = (self.faults / "trace").read_text() if (self.faults / "trace").exists() else ""
        events = [json.loads(line) for line in text.split("\n")[:-1]]
        return [e for e in events if event in (None, e["event"]) and step in (None, e["step"])]

    def started(self):
        return [event["step"] for event in self.trace("start")]

    def outputs(self):
        """The digest of all that the steps made, and of what is published."""
        made = [
            path
            for path in self.root.glob("steps/*/**/*")
            if path.relative_to(self.root).parts[2] not in RECORDS
        ]
        links = [path for place in (*PLACES, "models/*/*", "results.json") for path in self.root.glob(place)]
        return {str(path.relative_to(self.root)): digest(path) for path in made + links if path.is_file()}

    def processes(self):
        """All that live and were started from this lab, as its own variable shows."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("STANDIN_FAULTS") == str(self.faults):
                    found.append(process)
        return found

    def kill_all(self, number=signal.SIGKILL):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)


@cache
def undisturbed_in(folder):
    lab = Lab(folder / "undisturbed")
    lab.run()
    return lab


@pytest.fixture(name="undisturbed")
def undisturbed_fixture(tmp_path_factory):
    return undisturbed_in(tmp_path_factory.getbasetemp())


@pytest.fixture(name="empty")
def empty_fixture(tmp_path):
    lab = Lab(tmp_path / "a lab's {100%j}")
    yield lab
    lab.kill_all()


@pytest.fixture(name="lab")
def lab_fixture(empty, undisturbed):
    """With a copy of the finished work directory, so every test also shows that a copy carries on."""
    shutil.copytree(undisturbed.root, empty.root, symlinks=True)
    return empty
