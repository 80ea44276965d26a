"""Telling a download that is plainly not the file: an error page, or an archive that stops short."""

import re
import tarfile
import zipfile
from pathlib import Path

from xopen import xopen

from orchestrator.corpus.read.archives import SUFFIXES

WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?(\s|<\?xml[^>]*>|<!--.*?-->)*+<(!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
COMPRESSIONS = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}


def flaw(path: Path, name: str) -> str | None:
    """Say why a file cannot be what its name promises, if it cannot. A compressed one is read to its end."""
    name = name.lower()
    with path.open("rb") as file:
        head = file.read(4096)
    if not head:
        return "is empty"
    if WEB_PAGE.match(head) and not name.endswith((".html", ".htm")):
        return "is a web page"
    if head.startswith(b"PK\x03\x04"):
        return None if zipfile.is_zipfile(path) else "is a zip archive without its end"
    try:
        with xopen(path, "rb", threads=0, format=COMPRESSIONS.get(Path(name).suffix)) as stream:
            if name.endswith(SUFFIXES):
                with tarfile.open(fileobj=stream, mode="r|") as tar:
                    tar.getmembers()
            while stream.read(1 << 20):
                pass
    except Exception as error:  # archives and their decompressors share no narrower exception
        return f"is cut short or damaged ({error})"
    return None
