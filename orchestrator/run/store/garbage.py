"""`orch gc`: what takes room in a work directory, and what of it can go."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from orchestrator.files import read_json
from orchestrator.locks import LOCK, acquire, is_locked
from orchestrator.messages import UserError, note, suggest
from orchestrator.plan.step import Step
from orchestrator.run.executors import slurm
from orchestrator.run.store.differences import differences, options
from orchestrator.run.store.marks import STEP_FILE
from orchestrator.run.store.overview import aligned
from orchestrator.run.store.workdir import ATTIC, Workdir


class Inventory:
    def __init__(self, workdir: Workdir, drop: Collection[str]) -> None:
        """`drop` names the variants that the user no longer wants."""
        self.workdir = workdir
        self.root = workdir.root
        self.drop = drop
        self.latest = workdir.plan().variant
        self.variants = {path.stem: plan for path, plan in workdir.variants().items()}
        self.present = {name for name in workdir.existing() if (self.root / name).is_dir()}
        self.busy = set(slurm.queue(self.root)) | {d for d in self.present if is_locked(self.root / d / LOCK)}
        described = (self.root / directory / STEP_FILE for directory in self.present)
        self.steps = {f"steps/{p.parent.name}": Step(**read_json(p)) for p in described if p.exists()}
        # Costly steps that the latest variant may yet take over. Only running it can tell.
        latest = self.variants[self.latest].steps
        forms = {step.form for step in latest.values() if step.traits.slow and not workdir.has(step)}
        self.awaited = {d for d, step in self.steps.items() if step.form in forms and d not in latest}
        for name in drop:
            if name not in self.variants:
                raise UserError(f"there is no variant '{name}'. {suggest(name, self.variants)}")
            if name == self.latest:
                raise UserError(
                    f"{name} is the latest variant. Run another first, or delete all of {self.root}."
                )

    def kept(self, drop: Collection[str]) -> set[str]:
        """The steps that the other variants name, and those that a running or queued step is or reads."""
        kept = self.busy.union(*(plan.steps for name, plan in self.variants.items() if name not in drop))
        for plan in self.variants.values():
            kept |= plan.with_needs(self.busy & plan.steps.keys())
        for directory in (self.busy | self.awaited) & self.steps.keys():
            kept.update([directory, *self.steps[directory].needs])
        hashes = {directory[-12:] for directory in kept}  # variants may know one step by different names
        return {directory for directory in self.present if directory[-12:] in hashes}

    def unused(self) -> list[str]:
        return sorted(self.present - self.kept(self.drop))

    def attic(self) -> list[str]:
        return sorted(f"{ATTIC}/{path.name}" for path in self.root.glob(f"{ATTIC}/*"))

    def files(self, names: Iterable[str]) -> Counter["File"]:
        """The files in these folders, and how many names each has there."""
        return Counter(file for name in names for file in files_in(self.root / name))

    def size(self, names: Iterable[str]) -> str:
        return decimal(sum(file.size for file in self.files(names)))

    def freed(self, names: Iterable[str]) -> str:
        """The room that deleting these folders frees. A file stays for as long as it has a name elsewhere."""
        return decimal(sum(file.size for file, count in self.files(names).items() if count >= file.links))

    def table(self) -> str:
        rows = [["VARIANT", "LAST RUN", "SIZE", "ITS ALONE", "RECIPE"]]
        for name, plan in self.variants.items():
            hashes = {step.hash for step in plan.steps.values()}
            steps = {directory for directory in self.present if directory[-12:] in hashes}
            when = time.localtime(self.workdir.manifest(name).stat().st_mtime)
            words = " ".join([plan.name, *options(plan)])
            words += "  (latest)" if name == self.latest else ""
            sizes = self.size(steps), self.freed(steps - self.kept([name]))
            rows.append([name, time.strftime("%Y-%m-%d %H:%M", when), *sizes, words])
        return aligned(rows)

    def listing(self, title: str, names: list[str]) -> str:
        return f"\n{title}\n" + aligned([[f"{self.freed([name]):>11}", name] for name in names])

    def delete(self, name: str) -> None:
        """Under another name, so that a kill leaves no half of a step behind."""
        path = self.root / name
        if name.startswith(f"{ATTIC}/"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif lock := acquire(path / LOCK, wait=False):
            with lock:
                doomed = path.rename(path.with_name(f"deleted.{time.time_ns()}"))
            doomed.unlink() if doomed.is_symlink() else shutil.rmtree(doomed)
            (self.root / slurm.FOLDER / f"{path.name}.sh").unlink(missing_ok=True)


def collect(workdir: Workdir, drop: Collection[str], confirm: Callable[[str], bool]) -> None:
    found = Inventory(workdir, drop)
    unused, attic = found.unused(), found.attic()
    print(found.table())
    for name, plan in found.variants.items():
        if name != found.latest:
            changes = differences(plan, found.variants[found.latest])
            print(f"\nFrom {name} to the latest:", *changes, sep="\n  ")
    if unused:
        print(found.listing(f"Steps that no {'other ' if drop else ''}variant uses:", unused))
    if awaited := sorted(found.awaited):
        print(found.listing("These stay while the latest variant may still take them over:", awaited))
    if attic:
        print(found.listing("In the attic, because it was stale or damaged:", attic))
    if len(found.variants) > 1 and not drop:
        print("\nTo free what an older variant alone holds, add --drop VARIANT.")
    if not (unused or attic or drop):
        print("\nThere is nothing to delete.")
    forget = f"Forget {', '.join(drop)} and delete" if drop else "Delete"
    if (unused or drop) and confirm(f"{forget} {len(unused)} steps ({found.freed(unused)})?"):
        # The question may have stood for days, and a run may have come to need some of them.
        now = Inventory(workdir, drop)
        for name in drop:
            workdir.manifest(name).unlink(missing_ok=True)
        for folder in workdir.root.glob("variants/*"):  # the results of variants that are not the latest
            if folder.is_dir() and not workdir.manifest(folder.name).exists():
                shutil.rmtree(folder)
        for name in sorted(set(unused) - set(still := now.unused())):
            note(f"{name} stays, since it has come into use.")
        for name in set(unused).intersection(still):
            now.delete(name)
    if attic and confirm(f"Empty the attic ({found.freed(attic)})?"):
        for name in attic:
            found.delete(name)


class File(NamedTuple):
    inode: int
    size: int
    links: int  # how many names it has


@cache
def files_in(folder: Path) -> list[File]:
    """An entry for each name of a file under a folder. Symbolic links are not followed."""
    found = []
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                stat = Path(parent, name).lstat()
            except FileNotFoundError:  # a running step has removed it
                continue
            found.append(File(stat.st_ino, stat.st_size, stat.st_nlink))
    return found
