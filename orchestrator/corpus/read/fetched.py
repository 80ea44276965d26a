"""Reading what `orch corpus fetch` has downloaded, as the note beside its files says.

A plan names only the folder, so that it can be made without the index of corpora.
"""

from pathlib import Path

from orchestrator.corpus.read.spec import File, Part
from orchestrator.files import read_json

CONTENTS = "contents.json"


def located(part: Part) -> Part:
    """Put the real file in the place of each side of a fetched corpus."""
    files, order = ({x: real(file) for x, file in each.items()} for each in (part.files, part.order))
    found = list(files.values())
    if files != part.files and found.count(found[0]) == len(found) > 1:  # one file is read once for all
        return part.model_copy(update={"file": found[0], "files": {}})
    return part.model_copy(update={"files": files, "order": order, "join": [*map(located, part.join)]})


def real(file: File) -> File:
    if not file.side:
        return file
    listed = read_json(Path(file.path, CONTENTS))["sides"][file.side]
    own = file.model_dump(exclude_defaults=True, exclude={"side"})
    return File(**listed | own | {"path": str(Path(file.path, listed["path"]))})
