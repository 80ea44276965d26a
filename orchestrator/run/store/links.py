"""Keeps models/, corpora/ and translations/ pointing at what the latest variant has finished.

Each step makes its own links when it ends, so that they appear at once under any executor.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from orchestrator.files import read_json, write_json
from orchestrator.locks import locked
from orchestrator.run.store.workdir import shelve

WANTED = "links.json"  # the latest variant's links, which is far less for a step to read than its plan
LOCK = "locks/links"
PLACES = ("models/*", "corpora/*/*", "translations/*/*")


def choose(root: Path, links: Mapping[str, str], done: Collection[str]) -> None:
    """Make these the links of the work directory. Only those to finished steps exist."""
    with locked(root / LOCK):
        write_json(root / WANTED, links)
        wanted = leading_to(root, links, done)
        for path in [path for place in PLACES for path in root.glob(place)]:
            if path.is_symlink() and str(path.readlink()) != wanted.get(path):
                path.unlink()
                with suppress(OSError):  # it has other files
                    path.parent.rmdir()
            elif not path.is_symlink() and str(path.relative_to(root)) in links:
                shelve(root, path.name, [path])  # a copy followed the link, and would go stale unseen
        make(wanted)


def update(root: Path, step: str, done: bool) -> None:
    """Make or remove the links to one step. A fault fails no step: the run's end tries again, and tells."""
    with suppress(OSError, ValueError), locked(root / LOCK):
        own = leading_to(root, read_json(root / WANTED), [step])
        for path in filter(Path.is_symlink, own):
            path.unlink()
        make(own if done else {})


def leading_to(root: Path, links: Mapping[str, str], steps: Collection[str]) -> dict[Path, str]:
    """The links into these steps, each with its target as a relative path."""
    return {
        root / name: os.path.relpath(target, Path(name).parent)
        for name, target in links.items()
        if "/".join(target.split("/")[:2]) in steps
    }


def make(links: Mapping[Path, str]) -> None:
    for path, target in links.items():
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)
