"""Stand-ins for public corpora: a server on loopback as the mirror of their hosts."""

import io
import tarfile
import zipfile
from urllib.parse import urlsplit

import pytest

from orchestrator.catalog.index import Index


@pytest.fixture(name="index", scope="session")
def index_fixture():
    return Index()


def archive(kind, members):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as packed:
            for name, text in members.items():
                packed.writestr(name, text)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as packed:
            for name, text in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                packed.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def serve(server, entry, *files):
    for url, content in zip(map(urlsplit, entry.urls), files, strict=True):
        server.files[f"/{url.netloc}{url.path}"] = content


def mirrors(server):
    """The `mirrors` setting for all that is served."""
    return {host: f"{server.url}/{host}" for host in (path.split("/")[1] for path in server.files)}
