"""The `recorded` section of a variants/ID.yaml: what the recipe's layers meant besides their values."""

import glob
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.recipe.checked import Checked, validate
from orchestrator.recipe.document import Document, Key, dotted

SECTION = "recorded"


class Record(Checked):
    name: str
    options: list[str] = []
    """The values of --set that the file includes."""
    later: list[list[str]] = []
    """The keys of each later layer, where they may win over a more specific level."""
    folders: dict[str, str | None] = {}
    """Where the paths under a key were relative to. '' is the whole file, and null the data directory."""
    templates: list[str] = []
    """The folders that had a templates/ of the user's."""
    checksums: dict[str, dict[str, str]] = {}
    """The SHA-256 of each file, by the step that reads it."""


def take_record(file: Document, places: list[Path]) -> Record | None:
    """Take the section out of a file, and point the file's paths at the first place that has their files.

    The folder that a path was recorded with is tried last.
    """
    if SECTION not in file.values:
        return None
    record = validate(Record, file.values.pop(SECTION), file, (SECTION,))
    folders = {key: Path(folder) if folder else None for key, folder in record.folders.items()}

    def relocated(value: Any, key: Key, folder: Path | None) -> Any:
        if (folder := folders.get(dotted(key), folder)) and isinstance(value, str):
            value, folder = find(value, [*places, folder], is_data=key[0] == "data")
        file.origins[key] = replace(file.origins[key], folder=folder)
        if isinstance(value, dict):
            return {name: relocated(inner, (*key, name), folder) for name, inner in value.items()}
        if isinstance(value, list):
            return [relocated(inner, (*key, n), folder) for n, inner in enumerate(value)]
        return value

    file.values = relocated(file.values, (), None)
    moved = [str(place) for place in places if record.templates and (place / "templates").is_dir()]
    return record.model_copy(update={"templates": moved[:1] or record.templates})


def find(text: str, places: list[Path], is_data: bool) -> tuple[str, Path]:
    """Find the folder that has the file which a path or a command names.

    Data from outside the experiment's folder is also looked for by the end of its path.
    """
    outside = is_data and text.startswith(("/", "~", ".."))
    parts = Path(text).parts
    for path in [*(str(Path(*parts[n:])) for n in range(1, len(parts)) if outside), text]:
        names = [path] if is_data else [path, *(word.strip("'\"").split("=")[-1] for word in path.split())]
        for place in places if path == text else places[:-1]:
            patterns = (pattern for name in names for pattern in (glob.escape(name), name))
            found = (name for p in patterns for name in glob.iglob(p, root_dir=place))  # noqa: PTH207
            if any((place / name).is_file() or name == text for name in found):  # a model may be a folder
                return path, place
    return text, places[-1] if places[-1].is_dir() else places[0]
