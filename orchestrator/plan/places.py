"""Finding local files by name or glob, and planning the download of others."""

import glob
import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from orchestrator.corpus.read.globs import Stem, stem
from orchestrator.files import short_hash
from orchestrator.plan.graph import Graph
from orchestrator.plan.shell import Output

UNSAFE = re.compile(r"[^\w.-]|^\.", re.ASCII)


def matches(folder: Path, pattern: str) -> list[tuple[Stem, Path]]:
    """Find the file of exactly this name, or else those that match it as a glob, sorted by stem."""
    pattern = str(Path(os.path.expanduser(pattern)))  # noqa: PTH111  (pathlib's fails on a name like ~a)
    if os.path.isfile(folder / pattern):  # noqa: PTH113  (and on one that is too long)
        return [((), folder / pattern)]
    found = glob.glob(pattern, root_dir=folder)  # noqa: PTH207
    return sorted((stem(pattern, name), folder / name) for name in found if (folder / name).is_file())


def place_of(data_dir: Path, url: str) -> Path:
    """Where an address's file is kept. No two addresses share a file."""
    address = urlsplit(url)
    written = [address.netloc.rpartition("@")[2], *(unquote(address.path).strip("/") or "index").split("/")]
    host, *rest = safe = [UNSAFE.sub("_", part) or "_" for part in written]
    host += f"-{short_hash(url)}" if address.query or safe != written else ""
    return data_dir.joinpath(host, *rest)


def download(graph: Graph, data_dir: Path, url: str, path: str | None, checksum: str | None) -> Output:
    """Plan a download into the data directory, and return the path by which later steps read it.

    The file's place is part of the step's identity, since another data directory may hold other bytes.
    """
    data_dir = data_dir.resolve()
    place = place_of(data_dir, url)
    name = place.name
    if path is not None and (found := matches(data_dir, path)):
        place = found[0][1]
    elif path is not None:
        place = data_dir / (PurePosixPath(path).with_name(name) if glob.has_magic(path) else path)
    link = f"file.{name}" if name in ("log", "lock", "work") else name
    body = graph.render("download", url=url, checksum=checksum, place=place, name=link)
    step = graph.add(
        "download", f"download.{name}", body, "data", f"Download {name}, unless it is there", [link]
    )
    return step / link


def fetch(graph: Graph, data_dir: Path, corpus: str, checksum: str | None, mirrors: dict[str, str]) -> Output:
    """Plan the download of a public corpus. Only the step looks its id up, so a plan needs no index."""
    toolkit, hosts = graph.toolkits["mtdata"], {host: url for host, url in mirrors.items() if "." in host}
    body = graph.render(
        "fetch", toolkit, id=corpus, checksum=checksum, mirrors=hosts, data_dir=data_dir.resolve()
    )
    name, about = f"download.{UNSAFE.sub('_', corpus)}", f"Download {corpus}, unless it is there"
    return graph.add("download", name, body, "data", about, ["corpus"], [toolkit]) / "corpus"
