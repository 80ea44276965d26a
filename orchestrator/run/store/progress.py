"""How far a training is, and how long it has left."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.files import tail
from orchestrator.messages import duration
from orchestrator.plan.step import Effort, Step
from orchestrator.run.environments.environment import Environment

RESUMED_AT = "work/resumed-at"  # the updates with which the running attempt began, written at that time
SCORES = {"dev_perplexity": "dev perplexity", "dev_bleu": "dev BLEU"}


def checkpoints(directory: Path) -> list[dict[str, Any]]:
    """Read the rows of a training's metrics.jsonl, up to one that is being written."""
    rows = []
    with suppress(FileNotFoundError, ValueError):
        for line in (directory / "metrics.jsonl").read_text().splitlines():
            rows.append(json.loads(line))
    return rows


def updates_in(directory: Path) -> int:
    return max((int(row["updates"]) for row in checkpoints(directory)), default=0)


def described(rows: list[dict[str, Any]], updates: int = 0) -> str:
    """Describe a training's last checkpoint. Its log may know of more `updates`."""
    row = rows[-1] if rows else {"updates": 0}
    scores = "".join(f", {name} {row[key]:.2f}" for key, name in SCORES.items() if row.get(key) is not None)
    return f"{max(updates, row['updates']):,} updates{scores}"


def of_running(root: Path, step: Step) -> str:
    """Describe a running training, with the time that it has left at the pace of this attempt."""
    directory, rows, left = root / step.dir, checkpoints(root / step.dir), ""
    updates = rows[-1]["updates"] if rows else 0
    with suppress(FileNotFoundError):  # it has not begun, or has just ended
        if pattern := Environment.copied_to(root / step.toolkits[0]).description["progress"]:
            updates = max([updates, *map(int, re.findall(pattern, tail(directory / "log", 40))[-1:])])
        start = directory / RESUMED_AT
        if step.effort and (made := updates - int(start.read_text())) > 0:
            left = time_left(step.effort, rows, updates, (time.time() - start.stat().st_mtime) / made)
    return described(rows, updates) + left


def time_left(effort: Effort, rows: list[dict[str, Any]], updates: int, pace: float) -> str:
    """A training with patience ends that long after its last gain, unless it gains again."""
    key, sign = f"dev_{effort['stop_on']}", 1 if effort["stop_on"] == "bleu" else -1
    scores = {row["updates"]: sign * row[key] for row in rows if row.get(key) is not None}
    good = max(scores.values(), default=0) - effort["min_improvement"]
    last_gain = next((at for at, score in scores.items() if score >= good), 0)
    earliest, most = max(effort["least"], last_gain + effort["patience"]), effort["most"]
    soonest, latest = (duration(max(0, end - updates) * pace) for end in (earliest, most or 0))
    if not most:
        return f", at least {soonest} left"
    return f", {soonest} to {latest} left" if effort["patience"] and earliest < most else f", {latest} left"
