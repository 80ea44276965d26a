"""What `orch status` and `orch logs` show."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from orchestrator.messages import UserError
from orchestrator.run.locks import is_locked
from orchestrator.run.status import survey
from orchestrator.run.workdir import Workdir


def rows(workdir: Workdir) -> list[dict[str, Any]]:
    plan, causes = workdir.plan(), workdir.causes()
    return [
        {
            "name": step.name,
            "kind": step.kind,
            "stage": step.stage,
            "state": status.state,
            "dir": step.dir,
            "why": None if status.mark else status.why or causes.get(step.dir),
        }
        for step, status in zip(plan.steps.values(), survey(workdir, plan).values(), strict=True)
    ]


def table(rows: list[dict[str, Any]]) -> str:
    columns = ["state", "name", "kind", "stage", "dir", "why"]
    grid = [
        [column.upper() for column in columns],
        *([row[column] or "" for column in columns] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(row["state"] for row in rows).items())
    return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in grid), "", counts])


def log(workdir: Workdir, name: str, follow: bool) -> Iterator[bytes]:
    directory = workdir.root / workdir.plan().step(name).dir
    if not (directory / "log").exists():
        raise UserError(f"{name} has not started, so it has no log.")
    with (directory / "log").open("rb") as file:
        while True:
            running = follow and is_locked(directory / "lock")
            yield from iter(lambda: file.read(1 << 16), b"")
            if not running:
                return
            time.sleep(0.3)
