"""`orch gc`: what takes room in a work directory, and what of it can go."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from rich.filesize import decimal

from orchestrator.files import remove
from orchestrator.locks import LOCK, acquire, is_locked
from orchestrator.messages import UserError, note, suggest
from orchestrator.run.executors import slurm
from orchestrator.run.store.differences import differences, options
from orchestrator.run.store.marks import STEP_FILE, read_step
from orchestrator.run.store.overview import in_columns
from orchestrator.run.store.workdir import ATTIC, Workdir


class Inventory:
    """The variants and steps of a work directory at one moment. `drop` names the unwanted variants."""

    def __init__(self, workdir: Workdir, drop: Collection[str]) -> None:
        self.workdir = workdir
        self.root = workdir.root
        latest = workdir.plan()
        self.latest = latest.variant
        self.variants = {path.stem: plan for path, plan in workdir.variants().items()}
        self.present = {name for name in workdir.existing() if (self.root / name).is_dir()}
        self.busy = set(slurm.queue(self.root)) | {d for d in self.present if is_locked(self.root / d / LOCK)}
        self.steps = {
            d: read_step(self.root / d) for d in self.present if (self.root / d / STEP_FILE).exists()
        }
        # Costly steps that the latest variant may yet take over. Only running it can tell.
        forms = {s.form for s in latest.steps.values() if s.traits.slow and not workdir.has_finished(s)}
        self.awaited = {d for d, step in self.steps.items() if step.form in forms and d not in latest.steps}
        for name in drop:
            if name not in self.variants:
                raise UserError(f"there is no variant '{name}'. {suggest(name, self.variants)}")
            if name == self.latest:
                raise UserError(
                    f"{name} is the latest variant. Run another first, or delete all of {self.root}."
                )

    def kept(self, drop: Collection[str]) -> set[str]:
        """The steps that stay: the other variants', busy or awaited ones, and what those have yet to read."""
        wanted = [plan for name, plan in self.variants.items() if name not in drop and not plan.sweep]
        kept = self.busy.union(*(plan.steps for plan in wanted))  # a sweep's steps belong to its variants
        for plan in self.variants.values():
            kept |= plan.with_needs(self.busy & plan.steps.keys())
        for directory in (self.busy | self.awaited) & self.steps.keys():
            step = self.steps[directory]
            reads = directory in self.busy or not self.workdir.has_finished(step)
            kept.update([directory, *step.needs] if reads else [directory])
        hashes = {directory[-12:] for directory in kept}  # variants may know one step by different names
        return {directory for directory in self.present if directory[-12:] in hashes}

    def size(self, names: Iterable[str], freed: bool = True) -> str:
        """The room that deleting these folders frees, or else all that their files take.

        A file with several hard links counts once, and is freed only with the last of them.
        """
        files = Counter(file for name in names for file in files_in(self.root / name))
        return decimal(sum(size for (_, size, links), count in files.items() if count >= links or not freed))

    def table(self) -> str:
        rows = [["VARIANT", "LAST RUN", "SIZE", "ITS ALONE", "RECIPE"]]
        for name, plan in self.variants.items():
            hashes = {step.hash for step in plan.steps.values()}
            steps = {directory for directory in self.present if directory[-12:] in hashes}
            when = time.localtime(self.workdir.manifest(name).stat().st_mtime)
            words = " ".join([plan.name, *options(plan)])
            words += "  (latest)" if name == self.latest else ""
            sizes = self.size(steps, freed=False), self.size(steps - self.kept([name]))
            rows.append([name, time.strftime("%Y-%m-%d %H:%M", when), *sizes, words])
        return in_columns(rows)

    def delete(self, name: str) -> None:
        """Delete a step or a folder of the attic. A step is renamed first, so a kill leaves no half of it."""
        path = self.root / name
        if name.startswith(f"{ATTIC}/"):
            remove(path)
        elif path.exists() and (lock := acquire(path / LOCK, wait=False)):
            with lock:
                doomed = path.rename(path.with_name(f"deleted.{time.time_ns()}"))
            remove(doomed)
            (self.root / slurm.FOLDER / f"{path.name}.sh").unlink(missing_ok=True)


def collect(workdir: Workdir, drop: Collection[str], confirm: Callable[[str], bool]) -> None:
    """List what takes room, and delete what is unused once the user confirms it."""
    found = Inventory(workdir, drop)
    unused = found.present - found.kept(drop)
    attic = [f"{ATTIC}/{path.name}" for path in workdir.root.glob(f"{ATTIC}/*")]
    print(found.table())
    for name, plan in found.variants.items():
        if name != found.latest and not plan.sweep and not found.variants[found.latest].sweep:
            changes = differences(plan, found.variants[found.latest])
            print(f"\nFrom {name} to the latest:", *changes, sep="\n  ")
    for title, names in {
        f"Steps that no {'other ' if drop else ''}variant uses:": unused,
        "These stay while the latest variant may still take them over:": found.awaited,
        "In the attic, because it was stale or damaged:": set(attic),
    }.items():
        if names:
            print(f"\n{title}", *(f"{found.size([name]):>11}  {name}" for name in sorted(names)), sep="\n")
    if len(found.variants) > 1 and not drop:
        print("\nTo free what an older variant alone holds, add --drop VARIANT.")
    if not (unused or attic or drop):
        print("\nThere is nothing to delete.")
    forget = f"Forget {', '.join(drop)} and delete" if drop else "Delete"
    if (unused or drop) and confirm(f"{forget} {len(unused)} steps ({found.size(unused)})?"):
        # The question may have stood for days, and a run may have come to need some of them.
        needed = Inventory(workdir, drop).kept(drop)
        for name in drop:
            workdir.manifest(name).unlink(missing_ok=True)
            workdir.manifest(name).with_suffix(".yaml").unlink(missing_ok=True)
        for folder in workdir.root.glob("variants/*"):  # the results of variants that are not the latest
            if folder.is_dir() and not workdir.manifest(folder.name).exists():
                remove(folder)
        for name in sorted(unused):
            if name in needed:
                note(f"{name} stays, since it has come into use.")
            else:
                found.delete(name)
    if attic and confirm(f"Empty the attic ({found.size(attic)})?"):
        for name in attic:
            found.delete(name)


@cache
def files_in(folder: Path) -> list[tuple[int, int, int]]:
    """The inode, size and number of hard links of each file under a folder. Symlinks are not followed."""
    found = []
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):  # a running step has removed it
            stat = path.lstat()
            found.append((stat.st_ino, stat.st_size, stat.st_nlink))
    return found
