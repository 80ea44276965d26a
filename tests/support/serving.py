"""A web server on loopback that serves ranges of files, and fails as it is told to."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Answer as `server.usual` says, with the changes in the next of `server.faults`."""
        server = self.server
        server.requests.append(self.path)
        how = server.usual | (server.faults.pop(0) if server.faults else {})
        body, headers = how.get("body", server.files.get(self.path)), dict(how["headers"])
        if how.get("hang_up"):
            return
        status = how.get("status", 404 if body is None else 200)
        heeded = not how.get("if_range", True) or self.headers["If-Range"] in headers.values()
        if status == 200 and self.headers["Range"] and how.get("ranges", True) and heeded:
            start, size = int(self.headers["Range"][6:-1]), len(body)
            body = body[start:][: how.get("most")]
            status = 206 if body else 416
            headers["Content-Range"] = f"bytes {f'{start}-{start + len(body) - 1}' if body else '*'}/{size}"
        body = body if status < 300 else b""
        self.send_response(status)
        for header in (headers | ({"Content-Length": len(body)} if how.get("length", True) else {})).items():
            self.send_header(*header)
        self.end_headers()
        body = body[: how.get("cut")]
        server.sent += len(body)
        with suppress(ConnectionError):
            self.wfile.write(body)
        if how.get("stall"):
            server.finished.wait(60)

    def log_message(self, *arguments):
        pass


@pytest.fixture(name="server")
def server_fixture(monkeypatch):
    """It is also the proxy for every other host, which it refuses, so that no request leaves the machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.usual = {}, [], {"headers": {"ETag": '"1"'}}
        server.requests, server.sent, server.finished = [], 0, threading.Event()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, server.url)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()
