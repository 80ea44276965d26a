"""What `orch status` and `orch logs` show."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from orchestrator.locks import LOCK, is_locked
from orchestrator.messages import UserError
from orchestrator.run.executors import slurm
from orchestrator.run.store.status import survey
from orchestrator.run.store.workdir import Workdir


def rows(workdir: Workdir) -> list[dict[str, Any]]:
    plan, causes = workdir.plan(), workdir.causes()
    statuses = survey(workdir, plan, slurm.queue(workdir.root))
    return [
        {
            "name": step.name,
            "kind": step.kind,
            "stage": step.stage,
            "state": status.state,
            "dir": step.dir,
            "why": status.why if status.mark else status.why or causes.get(step.dir),
        }
        for step, status in zip(plan.steps.values(), statuses.values(), strict=True)
    ]


def table(rows: list[dict[str, Any]]) -> str:
    columns = ["state", "name", "kind", "stage", "dir", "why"]
    grid = [
        [column.upper() for column in columns],
        *([row[column] or "" for column in columns] for row in rows),
    ]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(row["state"] for row in rows).items())
    return f"{aligned(grid)}\n\n{counts}"


def aligned(grid: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in grid)


def log(workdir: Workdir, name: str, follow: bool) -> Iterator[bytes]:
    """A step's log. Following it goes on while the step runs or is queued, so also across a requeue."""
    step = workdir.plan().step(name)
    path, position = workdir.root / step.dir / "log", 0
    while True:
        running = follow and is_locked(path.with_name(LOCK))
        queued = follow and not running and step.dir in slurm.queue(workdir.root)
        if path.exists():
            with path.open("rb") as file:
                file.seek(position)
                yield from iter(lambda: file.read(1 << 16), b"")
                position = file.tell()
        elif not running and not queued:
            raise UserError(f"{name} has not started, so it has no log.")
        if not running and not queued:
            return
        time.sleep(5 if queued else 0.3)
