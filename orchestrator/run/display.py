"""What a run shows: a line for each event, and on a terminal the live progress of the running steps."""

import json
import re
import textwrap
import time
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from orchestrator.corpus import lines
from orchestrator.files import tail
from orchestrator.messages import PROGRESS
from orchestrator.plan.plan import Step
from orchestrator.run.environments import Environment
from orchestrator.run.status import Status
from orchestrator.run.workdir import Workdir
from orchestrator.run.wrapper import failure

PLAIN_INTERVAL = 30  # seconds between lines of progress when there is no terminal
SLOW = ("train", "translate", "download")


class Display:
    def __init__(self, workdir: Workdir, total: int) -> None:
        self.root = workdir.root
        self.total = total
        self.count = 0
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.live = Live(console=self.console, auto_refresh=False, transient=True)
        self.running: dict[str, tuple[Step, float]] = {}
        self.reported = time.monotonic()

    def __enter__(self) -> Self:
        if self.console.is_terminal:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def skipped(self) -> None:
        self.count += 1

    def started(self, step: Step) -> None:
        self.running[step.dir] = step, time.monotonic()
        if not self.console.is_terminal and step.kind in SLOW:
            self.console.print(f"{'':{2 * len(str(self.total)) + 3}} start  {step.name}")
        self.refresh()

    def ended(self, step: Step, word: str, style: str, detail: str = "") -> None:
        self.count += 1
        counter = f"[{self.count:{len(str(self.total))}}/{self.total}] "
        took = duration(time.monotonic() - self.running.pop(step.dir)[1])
        self.console.print(
            Text.assemble((counter, "dim"), (f"{word:7}", style), step.name, (f"  {took}{detail}", "dim"))
        )

    def done(self, step: Step, status: Status) -> None:
        self.ended(
            step, "done", "green", f"  {trained(self.root / step.dir)}" if step.kind == "train" else ""
        )
        for note in status.mark.notes if status.mark else ():
            self.console.print(f"{'':{2 * len(str(self.total)) + 11}}{note}")

    def failed(self, step: Step) -> None:
        self.ended(step, "FAILED", "bold red")
        self.console.print(textwrap.indent(failure_report(self.root, step), "    "))

    def refresh(self) -> None:
        now = time.monotonic()
        if self.console.is_terminal:
            table = Table.grid(padding=(0, 2))
            for step, start in self.running.values():
                table.add_row(Text(step.name, "bold"), duration(now - start), Text(progress(self.root, step)))
            self.live.update(table, refresh=True)
        elif now - self.reported > PLAIN_INTERVAL:
            self.reported = now
            for step, _ in self.running.values():
                if text := progress(self.root, step):
                    self.console.print(f"{'':{2 * len(str(self.total)) + 3}} ...    {step.name}  {text}")


def failure_report(root: Path, step: Step) -> str:
    log = root / step.dir / "log"
    _, advice = failure(log.parent) or (None, "It was killed, or could not record its end. Is the disk full?")
    body, end = textwrap.indent(step.body, "  "), textwrap.indent(tail(log, 15), "  ")
    return f"Its commands:\n{body}\nThe end of its log:\n{end}\nThe whole log: {log}\n{advice or ''}".rstrip()


def duration(seconds: float) -> str:
    minutes, hours = int(seconds // 60 % 60), int(seconds // 3600)
    if seconds < 60:
        return f"{seconds:.1f}s"
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{int(seconds % 60):02}s"


def progress(root: Path, step: Step) -> str:
    directory = root / step.dir
    if step.kind == "train":
        pattern = Environment.copied_to(root / step.toolkits[0]).description["progress"]
        updates = re.findall(pattern, tail(directory / "log", 40)) if pattern else []
        return trained(directory, int(updates[-1]) if updates else 0)
    if step.kind == "translate":
        with_files = [directory / "text" / name for name in ("target.txt", "source.txt")]
        try:
            return "{:,} of {:,} lines".format(*map(lines.count, with_files))
        except FileNotFoundError:
            return ""
    last = tail(directory / "log", 1)
    return last.removeprefix(PROGRESS) if last.startswith(PROGRESS) else ""


def trained(directory: Path, updates: int = 0) -> str:
    try:
        row = json.loads(tail(directory / "metrics.jsonl", 1))
    except ValueError:  # there is no checkpoint yet, or its line is being written
        row = {"updates": 0}
    names = {"dev_perplexity": "dev perplexity", "dev_bleu": "dev BLEU"}
    scores = "".join(f", {name} {row[key]:.2f}" for key, name in names.items() if row.get(key) is not None)
    return f"{max(updates, row['updates']):,} updates{scores}"
