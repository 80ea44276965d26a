"""What `orch status` and `orch logs` show."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tabulate import tabulate  # type: ignore[import-untyped]

from orchestrator.locks import LOCK, is_locked
from orchestrator.messages import UserError
from orchestrator.run.executors import slurm
from orchestrator.run.store.differences import causes
from orchestrator.run.store.status import survey
from orchestrator.run.store.workdir import Workdir


def rows(workdir: Workdir) -> list[dict[str, Any]]:
    """Describe each step of the latest variant."""
    plan = workdir.plan()
    statuses = survey(workdir, plan, slurm.queue(workdir.root))
    why = {} if all(status.mark for status in statuses.values()) else causes(workdir, plan)
    return [
        {
            "name": step.name,
            "kind": step.kind,
            "stage": step.stage,
            "state": status.state,
            "dir": step.dir,
            "why": status.why if status.mark else status.why or why.get(step.dir),
        }
        for step, status in zip(plan.steps.values(), statuses.values(), strict=True)
    ]


def table(rows: list[dict[str, Any]]) -> str:
    columns = ["state", "name", "kind", "stage", "dir", "why"]
    grid = [[column.upper() for column in columns], *([row[column] for column in columns] for row in rows)]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(row["state"] for row in rows).items())
    return f"{in_columns(grid)}\n\n{counts}"


def in_columns(grid: list[list[str]]) -> str:
    return str(tabulate(grid, tablefmt="plain", disable_numparse=True))


def log(workdir: Workdir, name: str, follow: bool) -> Iterator[bytes]:
    """Read a step's log. Following it goes on while the step runs or is queued, so also across a requeue."""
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
