import bz2
import gzip
import hashlib
import io
import lzma
import random
import subprocess
import tarfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import empty_fixture, until  # noqa: F401
from serving import server_fixture  # noqa: F401

from orchestrator.corpus.read.download import download
from orchestrator.files import digest
from orchestrator.messages import UserError
from orchestrator.run.store import marks

CONTENT = random.Random(1).randbytes(200_000).hex("\n", 20).encode()
OTHER = CONTENT[::-1]
CHECKSUM = "sha256:" + hashlib.sha256(CONTENT).hexdigest()
PAGE = b"<!DOCTYPE html>\n<html><body>Sign in to the guest network</body></html>"
MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


def packed(name):
    buffer = io.BytesIO()
    if name.endswith("zip"):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("a", CONTENT)
    elif name.endswith(("tar", "tgz")):
        with tarfile.open(fileobj=buffer, mode="w:gz" if name.endswith("tgz") else "w") as archive:
            member = tarfile.TarInfo("a")
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    else:
        return {"gz": gzip, "bz2": bz2, "xz": lzma}[name.split(".")[-1]].compress(CONTENT)
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not taken."""
    noted = []
    monkeypatch.setattr(
        "urllib3.util.retry.time", type("Clock", (), {"sleep": noted.append, "time": time.time})
    )
    return noted


@pytest.fixture
def fetch(server, tmp_path):
    server.files["/file"] = CONTENT

    def fetch(name="file", checksum=None, link="link"):
        download(f"{server.url}/{name}", tmp_path / "data" / name, tmp_path / link, checksum)
        return (tmp_path / link).read_bytes()

    return fetch


def kept(tmp_path):
    return {path.name for path in (tmp_path / "data").iterdir() if path.suffix != ".lock"}


def test_concurrent_runs_fetch_once(server, fetch, tmp_path, capsys):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda link: fetch("file", CHECKSUM, link), "abcd")) == [CONTENT] * 4
    assert len(server.requests) == 1
    assert (tmp_path / "a").is_symlink()
    assert capsys.readouterr().err.startswith("progress: file: ")


def test_a_present_file_is_only_verified(server, fetch, tmp_path):
    target = tmp_path / "data/file"
    target.parent.mkdir()
    target.write_bytes(CONTENT)
    assert fetch() == fetch("file", CHECKSUM) == CONTENT
    with pytest.raises(UserError, match="not md5:00"):
        fetch("file", "md5:00")
    assert not server.requests
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(("name", "checksum"), [("missing", None), ("file", "md5:00")])
def test_a_lasting_failure_is_not_tried_again(server, fetch, tmp_path, name, checksum):
    with pytest.raises(UserError, match=f"(?s){server.url}/{name}.*by hand.*{tmp_path}/data/{name}"):
        fetch(name, checksum)
    assert (kept(tmp_path), len(server.requests)) == (set(), 1)


def test_a_busy_server_is_asked_again_after_longer_pauses(server, fetch, waits):
    server.faults += [{"status": 503}, {"status": 500}, {"hang_up": True}, {"status": 502}]
    server.faults += [{"status": 429, "headers": {"Retry-After": "45"}}]
    assert fetch() == CONTENT
    assert waits == [2, 4, 8, 45]


@pytest.mark.parametrize(("fault", "said"), [({"status": 503}, "503"), ({"cut": 0}, "keeps breaking")])
def test_the_attempts_come_to_an_end(server, fetch, tmp_path, waits, fault, said):
    server.faults += [fault] * 20
    with pytest.raises(UserError, match=said):
        fetch()
    assert waits == [2, 4, 8, 16]
    assert "file" not in kept(tmp_path)


@pytest.mark.parametrize("names", [{"ETag": '"1"'}, {"ETag": 'W/"1"', "Last-Modified": MONDAY}])
def test_a_cut_at_99_percent_costs_only_the_rest(server, fetch, tmp_path, names):
    server.usual["headers"] = names
    server.faults += [{"cut": len(CONTENT) * 99 // 100}, {"status": 503}]
    assert fetch() == CONTENT
    assert server.sent == len(CONTENT) + 1
    assert kept(tmp_path) == {"file"}


def test_cuts_do_not_count_while_the_file_grows(server, fetch):
    server.usual["cut"] = 20_000
    assert fetch() == CONTENT
    assert len(server.requests) > 20


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"headers": {"ETag": '"1"'}}, {"headers": {"ETag": '"2"'}}),
        ({"headers": {"ETag": '"1"'}}, {"headers": {"ETag": '"2"'}, "if_range": False}),
        ({"headers": {"Last-Modified": MONDAY}}, {"headers": {"Last-Modified": TUESDAY}, "if_range": False}),
        ({"headers": {"ETag": 'W/"1"'}}, {"headers": {"ETag": 'W/"1"'}}),
        ({"headers": {}}, {"headers": {}}),
        ({}, {"ranges": False}),
    ],
)
def test_two_versions_are_never_joined(server, fetch, before, after):
    server.faults.append({"body": OTHER, "cut": 300_000} | before)
    server.usual |= after
    assert fetch() == CONTENT


def test_a_file_that_shrank_under_the_same_name_starts_again(server, fetch):
    server.faults.append({"body": OTHER * 3, "cut": len(CONTENT) * 2})
    assert fetch() == CONTENT


@settings(max_examples=30)
@given(
    st.lists(
        st.fixed_dictionaries(
            {},
            optional={"cut": st.integers(0, len(CONTENT) - 1), "ranges": st.booleans(), "most": st.just(999)},
        )
        | st.just({"status": 503})
        | st.just({"body": OTHER, "headers": {"ETag": '"old"'}, "cut": 1000, "if_range": False}),
        max_size=4,
    )
)
def test_any_few_faults_give_the_file(server, fetch, tmp_path, faults):
    server.faults[:] = faults
    assert fetch() == CONTENT
    (tmp_path / "data/file").unlink()
    assert kept(tmp_path) == set()


def test_a_killed_download_is_carried_on_by_the_next(server, fetch, tmp_path):
    server.faults.append({"cut": 300_000, "stall": True})
    command = ["orch", "corpus", "download", f"{server.url}/file", "--to", "data/file", "--link", "link"]
    draft = tmp_path / "data/.file.part"
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        until(lambda: draft.exists() and draft.stat().st_size > 200_000)
        process.kill()
    assert "file" not in kept(tmp_path)
    assert fetch() == CONTENT
    assert server.sent < 1.3 * len(CONTENT)
    assert kept(tmp_path) == {"file"}


def test_a_draft_of_unknown_origin_is_not_carried_on(fetch, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/.file.part").write_bytes(OTHER[:1000])
    assert fetch() == CONTENT


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("a.txt", PAGE, "web page"),
        ("a.tgz", b'\xef\xbb\xbf\n<?xml version="1.0"?>\n<!-- a\nproxy -->\n<HTML lang="en">', "web page"),
        ("a.txt", b"", "empty"),
        ("a.gz", b'{"error": "quota"}', "damaged"),
        ("a.zip", b"Too many requests", "damaged"),
    ],
)
def test_an_error_page_is_not_kept(server, fetch, tmp_path, name, body, said):
    server.files[f"/{name}"] = body
    with pytest.raises(UserError, match=said):
        fetch(name)
    assert kept(tmp_path) == set()


@pytest.mark.parametrize(
    "body", [b"<htmlfoo> is a tag\n", b"Write <html> first.\n", b'<?xml version="1.0"?><tmx>']
)
def test_text_with_markup_is_kept(server, fetch, body):
    server.files["/file"] = body
    assert fetch() == body


def test_a_checksum_vouches_for_a_web_page(server, fetch):
    server.files["/file"] = PAGE
    assert fetch("file", "md5:" + hashlib.md5(PAGE).hexdigest()) == PAGE


@pytest.mark.parametrize("name", ["a.gz", "a.bz2", "a.xz", "a.zip", "a.tar", "a.tgz"])
def test_a_cut_archive_is_fetched_again(server, fetch, tmp_path, name):
    """First from a server that does not say how long it is, and then from the data directory."""
    whole = server.files[f"/{name}"] = packed(name)
    server.faults.append({"cut": len(whole) * 9 // 10, "length": False})
    assert fetch(name) == whole
    (tmp_path / "data" / name).write_bytes(whole[: len(whole) * 9 // 10])
    assert fetch(name) == whole
    assert len(server.requests) == 3


@pytest.mark.parametrize("checksum", [None, CHECKSUM])
def test_a_cached_page_gives_way_only_to_the_file(server, fetch, tmp_path, checksum):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_bytes(PAGE)
    server.faults.append({"status": 404})
    with pytest.raises(UserError, match="404"):
        fetch("file", checksum)
    assert fetch("file", checksum) == CONTENT
    assert (tmp_path / "data/file.rejected").read_bytes() == PAGE


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
def test_compression_in_transport_is_undone_unless_it_is_the_files_own(server, fetch, name):
    body = server.files[f"/{name}"] = gzip.compress(CONTENT)
    server.usual["headers"] = {"ETag": '"1"', "Content-Encoding": "gzip"}
    server.faults.append({"cut": 100_000})
    assert fetch(name) == (body if name == "a.gz" else CONTENT)


def test_a_run_recovers_from_a_page_that_its_finished_step_links_to(server, empty):
    """As in a work directory from before downloads were checked."""
    server.files["/mono.en"] = (empty.folder / "mono.en").read_bytes()
    options = ["--stage", "data", "--data-dir", "data", "--set", f"data.mono.en={server.url}/mono.en"]
    empty.run(*options)
    link = empty.step("download.mono.en") / "mono.en"
    link.write_bytes(PAGE)
    digests = {link.name: digest(link)}
    held = {"digests": digests, "result": marks.result_of(digests), "outputs": {link.name: len(PAGE)}}
    held["linked"] = {link.name: [marks.stamp(link), digest(link)]}
    marks.Mark(**vars(marks.Mark.read(link.parent)) | held).write(link.parent / marks.DONE)

    assert "is a web page. The same command fetches it again" in empty.run(*options, status=2).stderr
    empty.run(*options)
    assert link.read_bytes() == server.files["/mono.en"]
