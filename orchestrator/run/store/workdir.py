"""A work directory: its format and its variants."""

import json
import os
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator import files
from orchestrator.files import read_json, write_json, write_text
from orchestrator.messages import UserError, suggest
from orchestrator.plan import script
from orchestrator.plan.plan import Plan
from orchestrator.plan.step import Step
from orchestrator.run.store.marks import DONE, SPARE, STEP_FILE, stamp

FORMAT = 2
INDEX = "orch.json"
ATTIC = "attic"
LINKED = ("corpora", "models", "translations")
OURS = ("steps", *LINKED, "variants", "toolkits", ATTIC, "results.json", "report.html")
LARGE = 1 << 20  # smaller inputs are hashed every time, which no trick of timestamps can fool


class Workdir:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        # These are looked for before the index, which another orch would write first.
        taken = [name for name in OURS if os.path.lexists(self.root / name)]
        if (found := self.index.get("format", FORMAT)) > FORMAT:
            raise UserError(f"{root} has format {found}, which needs a newer orch than this one.")
        if taken and not self.index:
            raise UserError(f"{root} is no work directory, and has a '{taken[0]}' already. Choose another.")

    @property
    def index(self) -> dict[str, Any]:
        try:
            return dict(read_json(self.root / INDEX))
        except FileNotFoundError:
            return {}
        except ValueError:
            mend = json.dumps({"format": 1})  # any later format is migrated again, which does no harm
            raise UserError(f"{self.root / INDEX} is damaged. Write {mend} into it, and run again.") from None

    def plan(self, variant: str | None = None) -> Plan:
        """Read the plan of a recorded variant, or else of the latest."""
        if not (latest := self.index.get("variant")) or not self.manifest(latest).exists():
            raise UserError(f"{self.root} is no work directory: nothing has been run in it.")
        if variant not in (None, *(known := [path.stem for path in self.root.glob("variants/*.json")])):
            raise UserError(f"there is no variant '{variant}'. {suggest(str(variant), known)}")
        return read_manifest(self.manifest(variant or latest))

    def manifest(self, variant: str) -> Path:
        return self.root / "variants" / f"{variant}.json"

    def variants(self) -> dict[Path, Plan]:
        """Read the plan of every variant, by its manifest, oldest first."""
        manifests = sorted(self.root.glob("variants/*.json"), key=lambda path: path.stat().st_mtime)
        return {path: read_manifest(path) for path in manifests}

    def has_finished(self, step: Step) -> bool:
        """Whether a step has been finished here, even if its mark no longer holds."""
        return any((self.root / step.dir / name).exists() for name in (DONE, SPARE))

    def existing(self) -> list[str]:
        return sorted(f"steps/{path.name}" for path in self.root.glob("steps/*"))

    @cached_property
    def digests(self) -> dict[str, list[str]]:
        try:
            return dict(read_json(self.root / "digests.json"))
        except FileNotFoundError, ValueError:
            return {}

    def digest(self, path: Path) -> str:
        """A file's digest. That of a large file is kept for as long as the file is untouched."""
        now = stamp(path)
        if path.stat().st_size < LARGE or self.digests.get(str(path), [None])[0] != now:
            self.digests[str(path)] = [now, files.digest(path)]
        return self.digests[str(path)][1]

    def record(self, plan: Plan) -> None:
        """Make this plan the latest variant."""
        self.keep(plan)
        write_json(self.root / INDEX, {"format": FORMAT, "variant": plan.variant})
        write_json(self.root / "digests.json", self.digests)

    def keep(self, plan: Plan) -> None:
        """Add this plan to the variants."""
        if not self.index:
            write_json(self.root / INDEX, {"format": FORMAT})
        self.migrate()
        manifest = {"format": FORMAT} | plan.to_json()
        write_text(self.manifest(plan.variant), json.dumps(manifest, ensure_ascii=False))

    def migrate(self) -> None:
        """Bring a directory of format 1 up to date. This adds files, and changes none of a step's."""
        if self.index["format"] < FORMAT:
            from orchestrator.run.store import migration

            for plan in self.variants().values():
                migration.adopt(self.root, plan)
            write_json(self.root / INDEX, self.index | {"format": FORMAT})

    def write_script(self, step: Step) -> Path:
        path = self.root / step.dir / "run.sh"
        write_json(path.with_name(STEP_FILE), vars(step))
        write_text(path, script.standalone(step))
        return path


def read_manifest(path: Path) -> Plan:
    try:
        manifest = read_json(path)
        if manifest.pop("format", 1) < FORMAT:
            from orchestrator.run.store import migration

            manifest = migration.upgraded(path.parents[1], manifest)
        return Plan.from_json(manifest)
    except ValueError, LookupError, TypeError, AttributeError:  # not JSON, or not the JSON of a plan
        raise UserError(f"{path} is damaged. Delete it: running its variant again writes it anew.") from None


def shelve(root: Path, name: str, paths: Iterable[Path]) -> None:
    """Move things out of the way, to where only `orch gc` deletes them."""
    folder = root / ATTIC / f"{name}.{time.strftime('%Y%m%d-%H%M%S')}.{os.getpid()}"
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.rename(folder / path.name)
