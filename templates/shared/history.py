"""Keeps a training's finished checkpoints, writes metrics.jsonl, and says when to stop.

Each checkpoint is copied to a folder of its own, and counts once its row is in the record, which is replaced
in one move. So a kill at any moment loses no more than the work since the last row.
"""

import argparse
import json
import math
import os
import re
import shutil
import sys
from pathlib import Path

DIVERGED = "Model optimization diverged."


def parser(command):
    """Make a parser for the options that history.j2 prints, and then the toolkit's own command."""
    options = argparse.ArgumentParser(allow_abbrev=False)
    options.add_argument("--work", type=Path, required=True)
    options.add_argument("--metrics", type=Path, required=True)
    options.add_argument("--stop-on", choices=["perplexity", "bleu"], required=True)
    options.add_argument("--patience", type=int)
    options.add_argument("--min-improvement", type=float, default=0)
    options.add_argument("--min-updates", type=int, default=0)
    options.add_argument("--max-updates", type=int, default=math.inf)
    options.add_argument("--average-last", type=int)
    options.add_argument("command", choices=[command])
    options.add_argument("arguments", nargs=argparse.REMAINDER)
    return options


def refuse_stopping_flags(options, pattern):
    """Fail on the toolkit's own flags for stopping, which would have no effect."""
    for word in options.arguments:
        if re.match(pattern, word):
            sys.exit(f"training.flags cannot hold {word}. Use training.max_updates, min_updates or patience.")


def flush(path):
    with Path(path).open("rb") as file:
        os.fsync(file.fileno())


def sockeye_row(updates, metrics):
    """Turn the metrics of a checkpoint of Sockeye 1 or 3 into a row of metrics.jsonl."""
    return {
        "updates": updates,
        "learning_rate": metrics["learning-rate"],
        "train_perplexity": metrics["perplexity-train"],
        "dev_perplexity": metrics["perplexity-val"],
        **({"dev_bleu": 100 * metrics["bleu-val"]} if "bleu-val" in metrics else {}),
    }


class Checkpoints:
    """The rows of all finished checkpoints, and the files of the last, from which a training resumes."""

    chosen = ()  # further folders to keep

    def __init__(self, work, metrics):
        self.record, self.metrics = work / "history.json", metrics
        self.rows = json.loads(self.record.read_text()) if self.record.exists() else []

    def folder(self, row):
        return self.record.with_name("checkpoints") / str(row["updates"])

    @property
    def last(self):
        return self.folder(self.rows[-1])

    def keep(self, row, copy_into):
        """Record a checkpoint, once `copy_into` has put its files into the folder that it is given."""
        folder = self.folder(row)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        copy_into(folder)
        for path in filter(Path.is_file, folder.rglob("*")):
            flush(path)
        self.rows.append(row)
        draft = self.record.with_suffix(".draft")
        draft.write_text(json.dumps(self.rows))
        flush(draft)
        draft.replace(self.record)
        self.write_metrics()
        for unused in set(folder.parent.iterdir()) - {folder, *self.chosen}:
            shutil.rmtree(unused)

    def restore(self, folder, copy=shutil.copytree):
        """Replace a folder with the last checkpoint, or remove it if there is none yet."""
        shutil.rmtree(folder, ignore_errors=True)
        if self.rows:
            copy(self.last, folder)
        self.write_metrics()

    def write_metrics(self):
        self.metrics.write_text("".join(json.dumps(row) + "\n" for row in self.rows))


class History(Checkpoints):
    """Checkpoints with the recipe's rules for stopping and for choosing the model."""

    def __init__(self, options):
        super().__init__(options.work, options.metrics)
        self.options = options
        self.write_metrics()

    @property
    def updates(self):
        return self.rows[-1]["updates"] if self.rows else 0

    @property
    def scores(self):
        """The dev score of each checkpoint, with its sign such that higher is better."""
        bleu = self.options.stop_on == "bleu"
        return [row["dev_bleu"] if bleu else -row["dev_perplexity"] for row in self.rows]

    @property
    def finished(self):
        rule, scores = self.options, self.scores
        if self.updates >= rule.max_updates:
            return True
        if not rule.patience or len(scores) <= rule.patience or self.updates < rule.min_updates:
            return False
        return max(scores) - max(scores[: -rule.patience]) <= rule.min_improvement

    @property
    def chosen(self):
        """The folders that the model is made from: the last checkpoints to average, or the best one."""
        if self.options.average_last:
            return [self.folder(row) for row in self.rows[-self.options.average_last :]]
        return [self.folder(self.rows[self.scores.index(max(self.scores))])]

    def add(self, row, files):
        """Keep a checkpoint. `files` maps a name in its folder to the file to copy there."""
        if not all(map(math.isfinite, row.values())):
            sys.exit(DIVERGED)
        self.keep(row, lambda folder: [shutil.copy(path, folder / name) for name, path in files.items()])

    def conclude(self):
        """Name the folders that the model is made from, in the files `chosen` and `last`."""
        if not self.finished:
            sys.exit(f"The toolkit stopped before the training was over, at {self.updates} updates.")
        (self.options.work / "chosen").write_text("".join(f"{folder}\n" for folder in self.chosen))
        (self.options.work / "last").write_text(f"{self.last}\n")
