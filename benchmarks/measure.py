"""Time two shell commands in turn. Needs Linux's /proc."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: str
    stock: str
    folder: Path = Path()
    cores: int | None = None  # None: all


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    heap: float  # MB at the peak, over all processes; pages that forked ones share count for each
    mapped: float  # MB of files, which the kernel can take back at any time

    def __str__(self) -> str:
        times = f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU"
        return f"{times} {self.heap:6.0f} MB heap {self.mapped:6.0f} MB mapped"


def memory(root: int) -> tuple[float, float]:
    """The anonymous and the file-backed megabytes that a process and its descendants hold now."""
    held, processes = {"Anon": 0.0, "File": 0.0}, [Path(f"/proc/{root}")]
    for process in processes:
        with suppress(OSError):  # it has just ended
            for kind, size in re.findall(r"Rss(Anon|File):\s*(\d+)", (process / "status").read_text()):
                held[kind] += int(size) / 1024
            for listing in process.glob("task/*/children"):
                processes += [Path("/proc", child) for child in listing.read_text().split()]
    return held["Anon"], held["File"]


def measure(command: str, folder: Path, cores: int | None = None) -> Cost:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    samples, over = [(0.0, 0.0)], Event()

    def watch() -> None:
        while not over.wait(SAMPLE_SECONDS):
            samples.append(memory(process.pid))

    os.sync()  # or the command would share the machine with the writing of its input
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    process = subprocess.Popen(
        ["taskset", "-c", allowed, "bash", "-euo", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        start_new_session=True,
    )
    Thread(target=watch).start()
    try:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, command)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGINT)
        raise
    finally:
        over.set()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(wall, cpu, max(heap for heap, _ in samples), max(mapped for _, mapped in samples))


def compare(comparison: Comparison) -> tuple[Cost, Cost]:
    """Run ours and then the stock command, and print what each cost."""
    ours = measure(comparison.ours, comparison.folder, comparison.cores)
    stock = measure(comparison.stock, comparison.folder, comparison.cores)
    ratios = f"{stock.wall / ours.wall:7.2f} x wall {stock.cpu / ours.cpu:7.2f} x CPU"
    print(f"{comparison.name}\n  ours  {ours}\n  stock {stock}\n  ratio {ratios}", flush=True)
    return ours, stock
