"""Copying a file from a web server, through refusals and broken connections.

urllib3 waits and tries again. A part that has arrived is carried on only if the server shows that the file is
the same version, since two versions joined together could pass for a corpus.
"""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError

from orchestrator.messages import progress

INTERVAL = 3  # seconds between progress lines
TIMEOUT = 60  # seconds of silence from the server
# It waits 0, 2, 4, 8 and 16 seconds, or as long as the server's Retry-After asks.
RETRY = Retry(
    total=5,
    other=0,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=300,
)


class Transfer:
    """One download into a draft beside its target. The draft's name is fixed, so a later run finds it."""

    def __init__(self, url: str, target: Path) -> None:
        self.url, self.name = url, target.name
        self.draft = target.with_name(f".{target.name}.part")
        self.record = target.with_name(f".{target.name}.version")  # what the draft is a part of

    def size(self) -> int:
        return self.draft.stat().st_size if self.draft.exists() else 0

    def discard(self) -> None:
        self.record.unlink(missing_ok=True)
        self.draft.unlink(missing_ok=True)

    def run(self, judge: Callable[[Path], str | None]) -> str | None:
        """Complete the draft, and return what `judge` finds wrong with it.

        Only the breaks that bring the draft no further count against the limit.
        """
        retry, furthest = RETRY, self.size()
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            while True:
                try:
                    ended = self.request(session)
                    if (fault := judge(self.draft)) and not ended:
                        self.discard()
                        raise ProtocolError(f"what arrived {fault}")
                    return fault
                except HTTPError as error:
                    if self.record.exists() and self.size() > furthest:
                        retry, furthest = RETRY, self.size()
                    try:
                        retry = retry.increment("GET")
                    except MaxRetryError:
                        raise OSError(f"the connection keeps breaking: {error.args[0]}") from None
                    progress(
                        f"{self.name}: the connection broke at {self.size() / 1e6:,.0f} MB; trying again"
                    )
                    retry.sleep()

    def request(self, session: requests.Session) -> bool:
        """Write the rest of the file. Return False if the server marks its end only by hanging up."""
        known = self.record.read_text().split("\n") if self.record.exists() else []
        # The last byte is asked for again, since servers refuse an empty range.
        start = max(self.size() - 1, 0) if len(known) == 3 and known[0] == self.url else 0
        headers = {"Accept-Encoding": "identity"}
        if start:
            headers |= {"Range": f"bytes={start}-", "If-Range": known[1]}
        with session.get(self.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            first, total = extent(response)
            version = [self.url, validator(response), str(total)]
            if response.status_code in (206, 416):
                same = known in (version, [*version[:2], "0"])  # not all heed If-Range
                if not (start and first == start and same):
                    self.discard()
                    raise ProtocolError("the server sent another part than was asked for")
            else:
                response.raise_for_status()
                self.discard()
            # Some servers call a .gz file's own compression the encoding of its transport.
            decode = "Content-Encoding" in response.headers and not self.name.endswith("gz")
            if version[1] and not decode:
                self.record.write_text("\n".join(version))
            self.write(response, first, total, decode)
            if self.size() < total and not decode:
                raise ProtocolError("the server sent only a part")
            return "Content-Length" in response.headers or bool(response.raw.chunked)

    def write(self, response: requests.Response, start: int, total: int, decode: bool) -> None:
        due, share = 0.0, f" of {total / 1e6:,.0f}" if total else ""
        with self.draft.open("ab") as file:
            file.truncate(start)
            for block in response.raw.stream(1 << 16, decode_content=decode):
                file.write(block)
                file.flush()
                if time.monotonic() >= due:
                    due = time.monotonic() + INTERVAL
                    progress(f"{self.name}: {self.size() / 1e6:,.0f}{share} MB")
            os.fsync(file.fileno())


def validator(response: requests.Response) -> str:
    """What the server calls this version of the file. A weak ETag does not vouch for its bytes."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified", "")


def extent(response: requests.Response) -> tuple[int, int]:
    """Where in the file a response begins, and the size of the whole file, or 0 if it does not say."""
    part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
    if part and response.status_code == 206:
        return int(part[1]), int(part[2])
    return 0, response.raw.length_remaining or 0
