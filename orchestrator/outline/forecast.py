"""Forecasts the time and the disk that the pending steps take, each as a range.

A step is judged by the finished steps of its sort that are nearest in size. Without any, its arithmetic is
divided by the speed at which this machine multiplies matrices.
"""

import math
import os
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from orchestrator import machine
from orchestrator.files import read_json
from orchestrator.outline.sizes import Sizes, step_of
from orchestrator.plan.plan import waits
from orchestrator.plan.step import Step
from orchestrator.run.environments.shell import THREAD_VARIABLES
from orchestrator.run.executors.local import chain_lengths
from orchestrator.run.request import Request
from orchestrator.run.store.marks import Mark, read_step
from orchestrator.run.store.progress import updates_in

Range = Any  # an array of the least and the most
EFFICIENCY = np.array([2 / 3, 1 / 3])  # the share of the probe's speed that a toolkit is assumed to reach
GPU_SPEED = np.array([20e12, 5e12])  # operations a second, assumed until a step has finished on a GPU
MARGIN = np.array([1 / 1.2, 1.2])  # around measured times
OPEN_END = 4  # with no max_updates, a training is assumed to end within this many times its fewest updates
COPIES = np.array([1, 4])  # of its weights that a finished training keeps
SUBWORD_BYTES = np.array([4.0, 10])
FORMS = 4  # in which a corpus is kept: as read, clean, in tokens and in subwords
PROBE = """
import time, timeit, numpy
a = numpy.ones((512, 512), "float32")
print(2 * 512**3 * 10 / min(timeit.repeat(lambda: a @ a, timer=time.process_time, number=10, repeat=8)))
"""


@dataclass(frozen=True)
class Finished:
    step: Step
    seconds: float
    bytes: int
    operations: float


class Forecast:
    def __init__(self, request: Request, variants: list[Sizes], gpus: int) -> None:
        self.request, self.gpus, self.root = request, gpus, request.workdir.root
        self.sizes = {directory: sizes for sizes in variants for directory in sizes.plan.steps}
        self.length = variants[0].length
        self.bases: Counter[str] = Counter()  # how many trainings and translations rest on what
        self.unknown: set[str] = set()  # what the forecast had to assume or leave out
        self.left_out = 0  # slow steps of whose size the plan knows nothing
        self.finished: dict[object, list[Finished]] = defaultdict(list)
        self.hosts: set[str] = set()
        self.read_finished()
        pending = request.pending
        seconds = {step.dir: self.seconds(step) for step in pending}
        self.time = sum(seconds.values(), np.zeros(2))
        self.elapsed = [self.side_by_side({d: s[end] for d, s in seconds.items()}) for end in (0, 1)]
        self.disk = sum(map(self.bytes, pending), np.zeros(2))
        unwritten = set(seconds)
        self.disk += sum(text_lines(sizes, unwritten) for sizes in variants) * self.length * SUBWORD_BYTES

    def sort_of(self, step: Step, gpu: bool) -> object:
        threads = min(step.threads, machine.cores()) if step.effort and not gpu else 0
        return step.kind, tuple(step.toolkits), threads, gpu and step.gpus

    def read_finished(self) -> None:
        """Read the steps of all variants. CPU time counts where it is less, as on a machine that was busy."""
        for directory in self.request.workdir.existing():
            with suppress(FileNotFoundError):
                if mark := Mark.read(self.root / directory):
                    step = self.request.plan.steps.get(directory) or read_step(self.root / directory)
                    seconds = mark.finished - mark.started
                    seconds = seconds if mark.gpus else min(seconds, mark.cpu_seconds or seconds)
                    operations = step.effort.get("operations", 0) * self.units_done(step, mark)
                    if operations > 0 or not step.effort.get("operations"):
                        found = Finished(step, seconds, sum(mark.outputs.values()), operations)
                        self.finished[self.sort_of(step, bool(mark.gpus))].append(found)
                        self.hosts.add(mark.host)

    def units_done(self, step: Step, mark: Mark) -> float:
        """The updates or the subwords of a finished step's last attempt."""
        if not step.effort:
            return 0
        if step.traits.trains:
            return updates_in(self.root / step.dir) - mark.resumed_at
        feed = read_json((self.root / step.counted[0]).with_name("feed.json"))
        return float(sum(feed["lines"]) / feed["shards"] * self.length)

    def units(self, step: Step) -> Range:
        """The updates or the subwords that a step has before it."""
        effort = step.effort
        if step.traits.trains:
            if not effort["most"]:
                self.unknown.add("end")
            ends = np.array([effort["least"], effort["most"] or OPEN_END * effort["least"]], float)
            done = 0 if Mark.read(self.root / step.dir) else updates_in(self.root / step.dir)
            return np.maximum(ends - done, 1)
        sizes = self.sizes[step.dir]
        lines = [sizes.expected_lines(sizes.corpora[name]) for name in effort["corpora"]]
        if not all(lines):
            self.unknown.add("translations")
        return np.full(2, max(1, sum(filter(None, lines)) / effort["shards"] * self.length))

    def alike(self, step: Step) -> list[Finished]:
        return self.finished[self.sort_of(step, bool(self.gpus and step.gpus))]

    def seconds(self, step: Step) -> Range:
        alike, start = self.alike(step), step.traits.cost * np.array([0.3, 1])
        if not step.effort.get("operations"):
            if not alike and step.traits.slow:
                self.unknown.add("downloads" if step.traits.online else "commands")
                self.left_out += not step.traits.online
            return fmean(other.seconds for other in alike) * MARGIN**2 if alike else start
        operations = step.effort["operations"] * self.units(step)
        basis = "finished" if alike else "gpu" if self.gpus else "probe"
        self.bases[basis] += 1
        if not alike:
            speed = GPU_SPEED * step.gpus if self.gpus else self.speed * EFFICIENCY * self.cores(step)
            return start + operations / speed
        nearest = sorted(alike, key=lambda other: abs(math.log(other.operations / operations[0])))[:3]
        # Larger work runs more efficiently, so the range widens with the difference in size.
        scaled = [o.seconds * (operations / o.operations) ** power for o in nearest for power in (0.8, 1)]
        return np.array([min(ends[0] for ends in scaled), max(ends[1] for ends in scaled)]) * MARGIN

    @cached_property
    def speed(self) -> float:
        """Probe how many operations a second one core does in multiplying matrices."""
        variables = os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
        return float(subprocess.check_output([sys.executable, "-P", "-c", PROBE], env=variables))

    def cores(self, step: Step) -> int:
        return 0 if self.gpus and step.gpus else min(step.threads or 1, machine.cores())

    def side_by_side(self, seconds: dict[str, float]) -> float:
        """The time on the clock: that of the longest chain, or of the busiest of cores and GPUs."""
        steps = [replace(step, cost=seconds[step.dir]) for step in self.request.pending]
        on_cores = sum(step.cost * self.cores(step) for step in steps) / machine.cores()
        on_gpus = sum(step.cost * step.gpus for step in steps) / self.gpus if self.gpus else 0
        return max(on_cores, on_gpus, *chain_lengths(steps, waits(steps)).values())

    def bytes(self, step: Step) -> Range:
        """The size of the model that a step leaves."""
        if not (weights := step.effort.get("weights")):
            return np.zeros(2)
        ratios = [other.bytes / other.step.effort["weights"] for other in self.alike(step)]
        return weights * (np.array([min(ratios), max(ratios)]) * MARGIN if ratios else 4.0 * COPIES)


def text_lines(sizes: Sizes, unwritten: set[str]) -> int:
    """Count the lines that a variant's corpora and mixtures will add. Their steps leave `unwritten`."""
    plan, lines = sizes.plan, 0
    for name, file in plan.links.items():
        corpus = sizes.corpora.get(Path(name).parent.name) if name.startswith("corpora/") else None
        if corpus and step_of(file) in unwritten:
            lines += FORMS * (sizes.expected_lines(corpus) or 0)
    unwritten -= set(map(step_of, plan.links.values()))
    for trained in plan.models:
        step, model = plan.steps[trained.step], sizes.recipe.models[trained.model]
        needs = [plan.steps[need] for need in step.needs if need in unwritten]
        copies = {need.dir for need in needs if need.traits.opaque or "train" in need.makes}  # of its mixture
        usage = sizes.usage(model, step)
        pairs = usage.pairs if usage else sum(sizes.expected_lines(p.corpus) or 0 for p in model.train)
        lines += 2 * pairs * len(copies)
        unwritten -= copies
    return lines
