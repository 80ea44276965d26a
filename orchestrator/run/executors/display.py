"""What a run shows: a line for each event, and on a terminal the live progress of the running steps."""

import textwrap
import time
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from orchestrator.files import tail
from orchestrator.messages import PROGRESS, duration
from orchestrator.plan.step import Step
from orchestrator.run.store import progress
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.status import Status
from orchestrator.run.store.workdir import Workdir

PLAIN_INTERVAL = 30  # seconds between lines of progress when there is no terminal


class Display:
    def __init__(self, workdir: Workdir, total: int) -> None:
        self.root = workdir.root
        self.total = total
        self.count = 0
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.live = Live(console=self.console, auto_refresh=False, transient=True)
        self.running: dict[str, tuple[Step, float]] = {}
        self.reported = time.monotonic()
        self.lines_read: dict[Path, tuple[int, int]] = {}  # of each growing file: bytes and lines
        self.waiting = False

    def __enter__(self) -> Self:
        if self.console.is_terminal:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def event(self, word: str, text: str) -> None:
        self.console.print(f"{'':{2 * len(str(self.total)) + 4}}{word:7}{text}")

    def started(self, step: Step, elsewhere: bool = False) -> None:
        self.running[step.dir], self.waiting = (step, time.monotonic()), False
        if elsewhere:
            self.event("wait", f"{step.name}, which another process runs")
        elif not self.console.is_terminal and step.traits.slow:
            self.event("start", step.name)
        self.refresh()

    def not_running(self, step: Step) -> None:
        self.running.pop(step.dir, None)

    def waiting_for_gpus(self) -> None:
        if not self.waiting:
            self.event("wait", "for GPUs, which other steps in this work directory have")
        self.waiting = True

    def ended(self, step: Step, word: str, style: str, detail: str) -> None:
        self.count += 1
        counter = f"[{self.count:{len(str(self.total))}}/{self.total}] "
        self.not_running(step)
        self.console.print(Text.assemble((counter, "dim"), (f"{word:7}", style), step.name, (detail, "dim")))

    def done(self, step: Step, status: Status) -> None:
        assert status.mark
        rows = progress.checkpoints(self.root / step.dir)
        detail = f"  {progress.described(rows)}" if step.traits.trains else ""
        if status.mark.taken_from:
            self.ended(step, "reused", "green", detail)
        else:
            seconds = status.mark.finished - status.mark.started
            self.ended(step, "done", "green", f"  {duration(seconds)}{detail}")
        for note in status.mark.notes:
            self.event("", note)

    def failed(self, step: Step, failure: Failure) -> None:
        self.ended(step, "FAILED", "bold red", "")
        log = self.root / step.dir / "log"
        body, end = textwrap.indent(step.body, "  "), textwrap.indent(tail(log, 15), "  ")
        report = f"Its commands:\n{body}\nThe end of its log:\n{end}\nThe whole log: {log}\n{failure}"
        self.console.print(textwrap.indent(report, "    "))

    def refresh(self) -> None:
        now = time.monotonic()
        if self.console.is_terminal:
            table = Table.grid(padding=(0, 2))
            for step, start in self.running.values():
                table.add_row(Text(step.name, "bold"), duration(now - start), Text(self.progress(step)))
            self.live.update(table, refresh=True)
        elif now - self.reported > PLAIN_INTERVAL:
            self.reported = now
            for step, _ in self.running.values():
                if text := self.progress(step):
                    self.event("...", f"{step.name}  {text}")

    def progress(self, step: Step) -> str:
        """Say how far a running step is."""
        directory = self.root / step.dir
        if step.traits.trains:
            return progress.of_running(self.root, step)
        if step.counted:
            source, target = step.counted
            try:
                return f"{self.lines(self.root / target):,} of {self.lines(self.root / source):,} lines"
            except FileNotFoundError:
                return ""
        last = tail(directory / "log", 1)
        return last.removeprefix(PROGRESS) if last.startswith(PROGRESS) else ""

    def lines(self, path: Path) -> int:
        """Count the lines of a growing file. Only what is new is read, since this runs twice a second."""
        position, count = self.lines_read.get(path, (0, 0))
        if path.stat().st_size < position:  # another attempt has begun
            position, count = 0, 0
        with path.open("rb") as file:
            file.seek(position)
            count += sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
            self.lines_read[path] = file.tell(), count
        return count
