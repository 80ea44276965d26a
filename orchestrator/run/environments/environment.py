"""Where a toolkit's commands are: an environment in the user's cache, or one that the user named."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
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
    def of(toolkit: Toolkit) -> Environment:
        return Environment(toolkit.name, toolkit.pins, toolkit.description.model_dump())

    @staticmethod
    def copied_to(folder: Path) -> Environment:
        """The environment of a toolkit that was copied into a work directory or an exported model."""
        return Environment(**read_json(folder / DESCRIPTION))

    @staticmethod
    def named(name: str) -> Environment:
        if (Path(name) / DESCRIPTION).exists():
            return Environment.copied_to(Path(name))
        from orchestrator.plan.toolkits import Toolkits

        return Environment.of(Toolkits([Path()])[name])

    @property
    def home(self) -> Path:
        return machine.cache() / "toolkits" / f"{self.name}.{self.pins}"

    @property
    def needed(self) -> bool:
        return bool(self.description["install"])

    def record_file(self, gpu: bool) -> Path:
        """The file that says where a build is. It is written last, so a half-made one has none."""
        build = f"-gpu.{short_hash(str(self.description['install_gpu']))}" if gpu else ""
        return self.home / f"ready{build}.json"

    def build(self, gpu: bool) -> dict[str, Any] | None:
        """Read the record of the CPU build or the GPU build, if that is installed."""
        try:
            record: dict[str, Any] = read_json(self.record_file(gpu))
        except FileNotFoundError:
            return None
        return record if record["launcher"] or Path(record["bin"], "python").exists() else None

    def record(self, gpu: bool = False) -> dict[str, Any] | None:
        """The environment for a step with or without a GPU.

        One that the user named serves for both. So does torch's GPU build, since a printed script does not
        say whether there is a GPU.
        """
        plain = self.build(False) or {}
        if plain.get("named") or not (gpu or plain.get("cpu_torch")):
            return plain or None
        return self.build(True) or plain or None

    def whereabouts(self) -> str:
        if (record := self.record()) is None:
            return "not installed; it will be on first use" if self.needed else "needs no installation"
        if record["launcher"]:
            return f"run through {shlex.join(record['launcher'])}"
        other = self.record(gpu=True)
        for_gpus = f", and for GPUs in {other['bin']}" if other and other != record else ""
        return f"installed in {record['bin']}{for_gpus}"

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

    def gpu_fault(self, device: str | None = None) -> str | None:
        """Why the toolkit cannot use a GPU, if it cannot. By default that is the one which is visible."""
        if not (program := self.description["sees_gpu"]):
            return None
        command = [*self.command("python", self.record(gpu=True)), "-c", program]
        variables = os.environ | ({"CUDA_VISIBLE_DEVICES": device} if device else {})
        probe = subprocess.run(command, capture_output=True, text=True, env=variables)
        if not probe.returncode:
            return None
        said = [line for line in probe.stderr.splitlines() if not line.startswith((" ", "Traceback"))]
        return (
            f"there is a GPU, but {self.name} cannot see one. Use --gpus none, or get a build that fits the "
            f"driver and card: `orch toolkit install {self.name} --gpu --force`. If pip has an index of your "
            "own, that cannot choose one, so make an environment and name it with `--env DIR`.\n"
            + "\n".join(said)[-600:]
        ).strip()

    def lacks(self, gpu: bool, force: bool) -> bool:
        """Whether the plain build, or the one for GPUs, is yet to be made."""
        plain = self.build(False) or {}
        if gpu and not self.description["install_gpu"] and not plain.get("cpu_torch"):
            return False
        return force or not (plain.get("named") or self.build(gpu))

    def install(self, python: str | None = None, gpu: bool = False, force: bool = False) -> bool:
        """Install what is lacking, and say whether anything was. Old builds stay, as steps may use them."""
        builds, made = [False, True] if gpu else [False], False
        if any(
            self.lacks(b, force) for b in builds
        ):  # without the lock, since a shared cache may be read-only
            with locked(self.home / "lock") as lock:
                for folder in self.home.glob("env-*"):
                    if not (folder / WHOLE).exists():
                        shutil.rmtree(folder)
                for build in builds:
                    if self.lacks(build, force):
                        self.make(python, build, lock)
                        made = True
        return made

    def make(self, python: str | None, gpu: bool, lock: int) -> None:
        from orchestrator.run.environments.installing import Installation

        folder = Path(tempfile.mkdtemp(prefix="env-", dir=self.home))
        folder.rmdir()
        print(f"Installing {self.name}{' for GPUs' * gpu} into {folder}. This happens once.", file=sys.stderr)
        packages = (gpu and self.description["install_gpu"]) or self.description["install"]
        installation = Installation(self.name, folder, lock)
        installation.create(self.description["python"], python)
        cpu_torch = installation.add_torch(packages, gpu) and not gpu
        installation.add(packages)
        record = self.verified({"bin": str(folder / "bin"), "launcher": [], "cpu_torch": cpu_torch})
        installation.share_files(mark.parent for mark in self.home.parent.glob(f"*/env-*/{WHOLE}"))
        (folder / WHOLE).touch()
        write_json(self.record_file(gpu), record)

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
            write_json(
                self.record_file(gpu=False), self.verified({"bin": place, "launcher": words, "named": True})
            )

    def verified(self, record: dict[str, Any]) -> dict[str, Any]:
        """Check that an environment holds the toolkit, and add its packages' versions to its record."""
        command = [*self.command("python", record), "-c", LIST_VERSIONS]
        if not shutil.which(command[0]):
            raise UserError(f"there is no command {command[0]}.")
        python = shlex.join(command[:-2])
        listing = subprocess.run(command, capture_output=True, text=True, stdin=DEVNULL)
        if listing.returncode:
            raise UserError(f"`{python}` does not run:\n{listing.stderr[-600:]}")
        versions = listing.stdout.split()
        if absent := [pin for pin in self.description["requires"] if pin not in versions]:
            raise UserError(f"{self.name} needs {', '.join(absent)}, which `{python}` lacks.")
        commands = [Path(record["bin"], name) for name in self.description["commands"] if record["bin"]]
        if absent := [path.name for path in commands if not path.exists()]:
            raise UserError(f"{record['bin']} has no {', '.join(absent)}.")
        return record | {"versions": versions}


def copy_toolkit(toolkit: Toolkit, root: Path) -> None:
    """Keep a toolkit's helpers and description with the steps that use them."""
    for name, path in toolkit.helpers.items():
        if not (copy := root / toolkit.dir / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(path, copy.with_name(f".{name}.{os.getpid()}"))).replace(copy)
    write_json(root / toolkit.dir / DESCRIPTION, vars(Environment.of(toolkit)))
