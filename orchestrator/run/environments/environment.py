"""Where a toolkit's commands are: an environment in the user's cache, or one that the user named."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator import machine
from orchestrator.files import read_json, short_hash, write_json, write_text
from orchestrator.locks import locked
from orchestrator.messages import UserError

if TYPE_CHECKING:
    from orchestrator.plan.toolkits import Toolkit

DESCRIPTION = "toolkit.json"
WHOLE = ".whole"  # in an environment whose installation came to its end
LIST_VERSIONS = """
try:
    from importlib.metadata import distributions
    print(*sorted(d.metadata["Name"] + "==" + d.version for d in distributions()))
except ImportError:
    from pkg_resources import working_set
    print(*sorted(d.project_name + "==" + d.version for d in working_set))
"""


@dataclass(frozen=True)
class Environment:
    name: str
    pins: str
    description: dict[str, Any]  # its toolkit.yaml

    @staticmethod
    def of(toolkit: "Toolkit") -> "Environment":
        return Environment(toolkit.name, toolkit.pins, toolkit.description.model_dump())

    @staticmethod
    def copied_to(folder: Path) -> "Environment":
        """The environment of a toolkit that was copied into a work directory or an exported model."""
        return Environment(**read_json(folder / DESCRIPTION))

    @staticmethod
    def named(name: str) -> "Environment":
        if (Path(name) / DESCRIPTION).exists():
            return Environment.copied_to(Path(name))
        from orchestrator.plan.toolkits import Toolkits

        return Environment.of(Toolkits([Path()])[name])

    @property
    def failures(self) -> list[dict[str, str]]:
        return list(self.description["failures"])

    @property
    def home(self) -> Path:
        return machine.cache() / "toolkits" / f"{self.name}.{self.pins}"

    @property
    def needed(self) -> bool:
        return bool(self.description["install"])

    def builds(self, gpu: bool) -> list[bool]:
        """The environments that a run needs, each by whether it is the GPU build, where there is one."""
        return [False, True] if gpu and self.description["install_gpu"] else [False]

    def ready(self, gpu: bool) -> Path:
        """The file that says where a build is. It is written last, so a half-made one has none."""
        return self.home / (
            f"ready-gpu.{short_hash(str(self.description['install_gpu']))}.json" if gpu else "ready.json"
        )

    def build(self, gpu: bool) -> dict[str, Any] | None:
        try:
            record: dict[str, Any] = read_json(self.ready(gpu))
        except FileNotFoundError:
            return None
        return record if record["launcher"] or Path(record["bin"], "python").exists() else None

    def record(self, gpu: bool = False) -> dict[str, Any] | None:
        """The environment for a step with or without a GPU. One that the user named serves for both."""
        plain = self.build(False)
        return plain if not gpu or (plain and plain.get("named")) else self.build(True) or plain

    def whereabouts(self) -> str:
        if (record := self.record()) is None:
            return "not installed; it will be on first use" if self.needed else "needs no installation"
        if record["launcher"]:
            return f"run through {shlex.join(record['launcher'])}"
        other = self.record(gpu=True)
        return f"installed in {record['bin']}" + (
            f", and for GPUs in {other['bin']}" if other and other != record else ""
        )

    def command(self, name: str, record: dict[str, Any] | None = None) -> list[str]:
        if not self.needed and not record and self.record() is None:
            return [sys.executable] if name == "python" else [name]
        if (record := record or self.record()) is None:
            raise UserError(
                f"{self.name} is not installed on this machine. Run `orch toolkit install {self.name}`."
            )
        return [*record["launcher"], name] if record["launcher"] else [str(Path(record["bin"], name))]

    def versions(self, gpu: bool = False) -> list[str]:
        record = self.record(gpu)
        return list(record["versions"]) if record else []

    def link_commands(self, folder: Path, gpu: bool = False) -> None:
        """Put the toolkit's commands into a folder for PATH. Its interpreter is named `NAME-python`."""
        settings = [f"{name}={value}" for name, value in self.description["environment"].items()]
        for name in ["python", *self.description["commands"]]:
            if (command := self.command(name, self.record(gpu))) != [name]:
                path = folder / (f"{self.name}-python" if name == "python" else name)
                exports = "".join(f"export {shlex.quote(setting)}\n" for setting in settings)
                write_text(path, f'#!/bin/sh\n{exports}exec {shlex.join(command)} "$@"\n')
                path.chmod(0o755)

    def require_gpu(self) -> None:
        if program := self.description["sees_gpu"]:
            command = [*self.command("python", self.record(gpu=True)), "-c", program]
            if (probe := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise UserError(
                    f"this step was given a GPU, but {self.name} cannot see one. Use --gpus none, or name a "
                    f"build that fits the driver and card: `orch toolkit install {self.name} --env DIR`.\n"
                    + probe.stderr[-600:]
                )

    def lacks(self, gpu: bool) -> list[bool]:
        named = (record := self.build(False)) and record.get("named")
        return [] if named else [build for build in self.builds(gpu) if not self.build(build)]

    def install(self, python: str | None = None, gpu: bool = False, force: bool = False) -> bool:
        """Make what is lacking, and say whether anything was. A step may be using the old, so that stays."""
        if not force and not self.lacks(gpu):  # without the lock, since a shared cache may be read-only
            return False
        with locked(self.home / "lock") as lock:
            for folder in self.home.glob("env-*"):
                if not (folder / WHOLE).exists():
                    shutil.rmtree(folder)
            builds = self.builds(gpu) if force else self.lacks(gpu)
            for build in builds:
                self.make(python, build, lock)
        return bool(builds)

    def make(self, python: str | None, gpu: bool, lock: int) -> None:
        from orchestrator.run.environments import pythons

        folder, log = Path(tempfile.mkdtemp(prefix="env-", dir=self.home)), self.home / "install.log"
        folder.rmdir()
        print(f"Installing {self.name}{' for GPUs' * gpu} into {folder}. This happens once.", file=sys.stderr)
        pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet"]
        lines = self.description["install_gpu" if gpu else "install"]
        commands = [
            pythons.creator(folder, self.description["python"], python),
            *(pip + line for line in lines),
        ]
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        with log.open("w") as file:
            for command in commands:
                print(f"  {shlex.join(command)}", file=sys.stderr)
                if subprocess.call(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    env=variables,
                    pass_fds=[lock],
                ):
                    raise UserError(
                        f"installing {self.name} failed:\n{log.read_text()[-1500:]}\nThe log is {log}"
                    )
        record = self.examined({"bin": str(folder / "bin"), "launcher": []})
        (folder / WHOLE).touch()
        write_json(self.ready(gpu), record)

    def use(self, folder: Path | None, launcher: str | None) -> None:
        """Take an existing environment, or a command that runs its arguments in a container."""
        try:
            words = shlex.split(launcher or "")
        except ValueError as error:
            raise UserError(f"--launcher {launcher} is not a shell command: {error}.") from None
        if bool(folder) == bool(words):
            raise UserError("give one of --env and --launcher.")
        with locked(self.home / "lock"):
            place = str(folder.absolute() / "bin") if folder else ""
            write_json(self.ready(gpu=False), self.examined({"bin": place, "launcher": words, "named": True}))

    def examined(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record with its packages' versions, once it is sure to hold the toolkit."""
        command = [*self.command("python", record), "-c", LIST_VERSIONS]
        if not shutil.which(command[0]):
            raise UserError(f"there is no command {command[0]}.")
        listing = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if listing.returncode:
            raise UserError(f"`{shlex.join(command[:-2])}` does not run:\n{listing.stderr[-600:]}")
        versions = listing.stdout.split()
        if absent := [pin for pin in self.description["requires"] if pin not in versions]:
            raise UserError(
                f"{self.name} needs {', '.join(absent)}, which `{shlex.join(command[:-2])}` lacks."
            )
        commands = [Path(record["bin"], name) for name in self.description["commands"] if record["bin"]]
        if absent := [path.name for path in commands if not path.exists()]:
            raise UserError(f"{record['bin']} has no {', '.join(absent)}.")
        return record | {"versions": versions}


def copy_toolkit(toolkit: "Toolkit", root: Path) -> None:
    """Keep a toolkit's helpers and description with the steps that use them."""
    for name, path in toolkit.helpers.items():
        if not (copy := root / toolkit.dir / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(path, copy.with_name(f".{name}.{os.getpid()}"))).replace(copy)
    write_json(root / toolkit.dir / DESCRIPTION, vars(Environment.of(toolkit)))
