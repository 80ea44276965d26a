import hashlib
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from orchestrator.corpus.read.download import download
from orchestrator.messages import UserError

CONTENT = b"a line\n" * 50_000
CHECKSUM = "sha256:" + hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.path == "/missing":
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT if self.path == "/whole" else CONTENT[:200_000])
        if self.path == "/stalls":
            self.server.finished.wait(60)
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.finished = 0, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_concurrent_runs_fetch_once(server, tmp_path, capsys):
    def fetch(name):
        download(f"{server.url}/whole", tmp_path / "data/file", tmp_path / name, CHECKSUM)
        return (tmp_path / name).read_bytes()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(fetch, "abcd")) == [CONTENT] * 4
    assert server.requests == 1
    assert (tmp_path / "a").is_symlink()
    assert capsys.readouterr().err.startswith("progress: file: ")


def test_a_present_file_is_only_verified(server, tmp_path):
    target = tmp_path / "data/file"
    target.parent.mkdir()
    target.write_bytes(CONTENT)
    download(f"{server.url}/whole", target, tmp_path / "link", CHECKSUM)
    with pytest.raises(UserError, match="not md5:00"):
        download(f"{server.url}/whole", target, tmp_path / "link", "md5:00")
    assert server.requests == 0
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("path, checksum", [("missing", None), ("cut", None), ("whole", "md5:00")])
def test_a_failure_leaves_nothing_and_says_what_to_do(server, tmp_path, path, checksum):
    with pytest.raises(UserError, match=f"(?s){server.url}/{path}.*by hand.*{tmp_path}/file"):
        download(f"{server.url}/{path}", tmp_path / "file", tmp_path / "link", checksum)
    assert {path.name for path in tmp_path.iterdir()} <= {".file.lock"}


def test_a_killed_download_leaves_no_half(server, tmp_path):
    command = ["orch", "corpus", "download", f"{server.url}/stalls", "--to", "file", "--link", "link"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith(b"progress: ")
        process.kill()
    assert not (tmp_path / "file").exists()
    download(f"{server.url}/whole", tmp_path / "file", tmp_path / "link")
    assert (tmp_path / "link").read_bytes() == CONTENT
    assert not list(tmp_path.glob("*.part"))
