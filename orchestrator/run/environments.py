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
from orchestrator.files import read_json, write_json, write_text
from orchestrator.messages import UserError
from orchestrator.run.locks import locked

if TYPE_CHECKING:
    from orchestrator.plan.toolkits import Toolkit

DESCRIPTION = "toolkit.json"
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

    def record(self) -> dict[str, Any] | None:
        """Where the environment is. It is written last, so a half-made one has none."""
        try:
            record: dict[str, Any] = read_json(self.home / "ready.json")
        except FileNotFoundError:
            return None
        return record if record["launcher"] or Path(record["bin"], "python").exists() else None

    def whereabouts(self) -> str:
        if (record := self.record()) is None:
            return "not installed; it will be on first use" if self.needed else "needs no installation"
        return (
            f"run through {shlex.join(record['launcher'])}"
            if record["launcher"]
            else f"installed in {record['bin']}"
        )

    def command(self, name: str, record: dict[str, Any] | None = None) -> list[str]:
        if not self.needed and not record and self.record() is None:
            return [sys.executable] if name == "python" else [name]
        if (record := record or self.record()) is None:
            raise UserError(
                f"{self.name} is not installed on this machine. Run `orch toolkit install {self.name}`."
            )
        return [*record["launcher"], name] if record["launcher"] else [str(Path(record["bin"], name))]

    def versions(self) -> list[str]:
        record = self.record()
        return list(record["versions"]) if record else []

    def link_commands(self, folder: Path) -> None:
        """Put the toolkit's commands into a folder for PATH. Its interpreter is named `NAME-python`."""
        settings = [f"{name}={value}" for name, value in self.description["environment"].items()]
        for name in ["python", *self.description["commands"]]:
            if (command := self.command(name)) != [name]:
                path = folder / (f"{self.name}-python" if name == "python" else name)
                exports = "".join(f"export {shlex.quote(setting)}\n" for setting in settings)
                write_text(path, f'#!/bin/sh\n{exports}exec {shlex.join(command)} "$@"\n')
                path.chmod(0o755)

    def require_gpu(self) -> None:
        if program := self.description["sees_gpu"]:
            probe = subprocess.run([*self.command("python"), "-c", program], capture_output=True, text=True)
            if probe.returncode:
                raise UserError(
                    f"this step was given a GPU, but {self.name} cannot see one. Check the driver, run "
                    f"`orch toolkit install {self.name} --gpu --force`, or use --gpus none.\n"
                    + probe.stderr[-600:]
                )

    def install_commands(self, folder: Path, gpu: bool) -> list[list[str]]:
        lines = (gpu and self.description["install_gpu"]) or self.description["install"]
        return [[str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", *line] for line in lines]

    def install(self, python: str | None = None, gpu: bool = False, force: bool = False) -> bool:
        """Make the environment unless one will do, and say which. The old serves until the new is whole."""
        from orchestrator.run import pythons

        with locked(self.home / "lock") as lock:
            old = self.record()
            lacks_gpu = old and gpu and self.description["install_gpu"] and old.get("gpu") is False
            if old and not force and not lacks_gpu:
                return False
            for unfinished in self.home.glob("env-*"):
                if old is None or unfinished / "bin" != Path(old["bin"]):
                    shutil.rmtree(unfinished)
            folder = Path(tempfile.mkdtemp(prefix="env-", dir=self.home))
            folder.rmdir()
            log = self.home / "install.log"
            print(f"Installing {self.name} into {folder}. This happens once.", file=sys.stderr)
            commands = [
                pythons.creator(folder, self.description["python"], python),
                *self.install_commands(folder, gpu),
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
            self.adopt({"bin": str(folder / "bin"), "launcher": [], "gpu": gpu})
        return True

    def use(self, folder: Path | None, launcher: str | None) -> None:
        """Take an existing environment, or a command that runs its arguments in a container."""
        try:
            words = shlex.split(launcher or "")
        except ValueError as error:
            raise UserError(f"--launcher {launcher} is not a shell command: {error}.") from None
        if bool(folder) == bool(words):
            raise UserError("give one of --env and --launcher.")
        with locked(self.home / "lock"):
            self.adopt({"bin": str(folder.absolute() / "bin") if folder else "", "launcher": words})

    def adopt(self, record: dict[str, Any]) -> None:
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
        write_json(self.home / "ready.json", record | {"versions": versions})


def copy_toolkit(toolkit: "Toolkit", root: Path) -> None:
    """Keep a toolkit's helpers and description with the steps that use them."""
    for name, path in toolkit.helpers.items():
        if not (copy := root / toolkit.dir / name).exists():
            write_text(copy, path.read_text("utf-8"))
    write_json(root / toolkit.dir / DESCRIPTION, vars(Environment.of(toolkit)))
