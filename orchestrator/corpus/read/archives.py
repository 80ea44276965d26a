"""Members of tar and zip archives. A member's name is only matched: it never becomes a path."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from stat import S_ISLNK
from tempfile import NamedTemporaryFile
from typing import IO

from xopen import xopen

from orchestrator.corpus.read.globs import Stem, stem
from orchestrator.messages import UserError, suggest

SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")


def unpack(path: Path, name: str, patterns: Sequence[str], scratch: Path) -> list[tuple[Stem, str, Path]]:
    """Copy out the matching members, and list each one's stem, name and copy. A pattern is for one level."""
    if not patterns and not name.lower().endswith(SUFFIXES):
        return [((), name, path)]
    pattern, *deeper = [pattern.removeprefix("./") for pattern in patterns] or ["*"]
    try:
        copies = _copy(path, name, pattern, scratch)
    except UserError:
        raise
    except Exception as error:  # archives and their decompressors share no narrower exception
        raise UserError(f"{name} cannot be unpacked as a tar or zip archive: {error}") from None
    if not patterns and len(copies) > 1:
        raise UserError(f"{name} is an archive: say which file to read with `member:`. {suggest('', copies)}")
    return sorted(
        (stem(pattern, member) + inner, inner_name, inner_copy)
        for member, copy in copies.items()
        for inner, inner_name, inner_copy in unpack(copy, f"{name}:{member}", deeper, scratch)
    )


def _copy(path: Path, name: str, pattern: str, scratch: Path) -> dict[str, Path]:
    copies, passed = {}, []
    for member, content in _members(path):
        member = member.removeprefix("./")
        if member == pattern or (fnmatchcase(member, pattern) and not _is_hidden(member)):
            with NamedTemporaryFile(dir=scratch, delete=False) as copy:
                shutil.copyfileobj(content, copy)
            copies[member] = Path(copy.name)
        else:
            passed.append(member)
    if not copies:
        raise UserError(f"{name} has no file that matches `member: {pattern}`. {suggest(pattern, passed)}")
    return copies


def _is_hidden(member: str) -> bool:
    """Whether a member is a dot file, such as macOS adds to an archive. As in a shell, globs skip those."""
    return PurePosixPath(member).name.startswith(".")


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The regular files of an archive. Links are not followed."""
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    if is_zip:
        with zipfile.ZipFile(path) as folder:
            for entry in folder.infolist():
                if not entry.is_dir() and not S_ISLNK(entry.external_attr >> 16):
                    with folder.open(entry) as content:
                        yield entry.filename, content
    else:
        with xopen(path, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for info in tar:
                if info.isfile() and (member := tar.extractfile(info)):
                    yield info.name, member
            while stream.read(1 << 20):  # the checksum of a compressed archive comes last
                pass
