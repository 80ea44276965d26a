"""Filling a toolkit's new environment with pip."""

import filecmp
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from orchestrator.messages import UserError, note
from orchestrator.run.environments import pythons, torch_builds

LARGE = 1 << 20  # bytes


class Installation:
    def __init__(self, toolkit: str, folder: Path, lock: int) -> None:
        """The commands inherit `lock`, so that it is held even if they outlive this process."""
        self.toolkit = toolkit
        self.folder = folder
        self.lock = lock
        self.python = str(folder / "bin" / "python")
        self.log = folder.parent / "install.log"
        self.log.write_text("")

    def run(self, command: list[str]) -> None:
        """Run a command. Its errors go to the log, and so does its progress unless a terminal can show it."""
        print(f"  {shlex.join(command)}", file=sys.stderr, flush=True)
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        with self.log.open("a") as log:
            progress = sys.stderr if sys.stderr.isatty() else log
            status = subprocess.call(
                command,
                stdin=subprocess.DEVNULL,
                stdout=progress,
                stderr=log,
                env=variables,
                pass_fds=[self.lock],
            )
        if status:
            end = self.log.read_text(errors="replace")[-1500:]
            raise UserError(f"installing {self.toolkit} failed:\n{end}\nThe log is {self.log}")

    def create(self, version: str | None, python: str | None) -> None:
        self.run(pythons.creator(self.folder, version, python))

    def add(self, packages: list[list[str]]) -> None:
        for arguments in packages:
            self.run([self.python, "-m", "pip", "install", *arguments])

    def add_torch(self, packages: list[list[str]], gpu: bool) -> bool:
        """Install the pinned torch from PyTorch's own index, if that suits better. Say whether it was."""
        if not (pin := torch_builds.pin_in(packages)) or not (index := torch_builds.index(self.python, gpu)):
            return False
        try:
            self.add([[pin, "--index-url", index, "--retries", "1"]])
        except UserError:
            note(f"{index} did not give {pin}, so it comes from PyPI, with about 3 GB of CUDA 13.")
            return False
        return True

    def share_files(self, others: Iterable[Path]) -> None:
        """Make a hard link of each large file that another environment has too, as most of torch is."""
        large = [
            path for path in self.folder.glob("lib/*/site-packages/**/*") if path.lstat().st_size > LARGE
        ]
        for other in others:
            for path in large:
                twin, link = other / path.relative_to(self.folder), path.with_name(f".{path.name}")
                with suppress(OSError):  # there is no such file, or the file system has no links
                    if not twin.samefile(path) and filecmp.cmp(twin, path, shallow=False):
                        link.hardlink_to(twin)
                        link.replace(path)
