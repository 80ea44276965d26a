import pytest

from orchestrator.corpus import filters, lines
from orchestrator.messages import UserError


@pytest.mark.parametrize(
    ("content", "expected"),
    [("", []), ("\n", [""]), ("a\n\nb", ["a", "", "b"]), ("a\rb\u2028c\x85\n", ["a\rb\u2028c\x85"])],
)
def test_only_lf_ends_a_line(tmp_path, content, expected):
    path = tmp_path / "text"
    path.write_bytes(content.encode())
    assert list(lines.read(path)) == expected
    assert lines.count(path) == len(expected)
    assert [line for block in filters.file_blocks([path], size=1) for line in block.lines()] == expected


def test_unequal_files_are_named_with_their_counts(tmp_path):
    (tmp_path / "a").write_text("1\n2\n3\n")
    (tmp_path / "b").write_text("1\n")
    with pytest.raises(UserError, match=r"a has 3, .*b has 1"):
        list(lines.aligned([tmp_path / "a", tmp_path / "b"]))


def test_bad_bytes_are_placed_also_by_a_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_THREADS", "2")
    (tmp_path / "a").write_bytes(b"one\ntwo\nthree\nf\xfcnf\n")
    with pytest.raises(UserError, match="Line 4 of"):
        list(filters.parallel(filters.Block.lines, filters.file_blocks([tmp_path / "a"], size=5)))


def test_choose():
    assert lines.choose(100, 10, 1).sum() == 10
    assert lines.choose(5, 10, 1).tolist() == [True] * 5
    assert (
        lines.choose(100, 10, 1).tolist()
        == lines.choose(100, 10, 1).tolist()
        != lines.choose(100, 10, 2).tolist()
    )


def test_a_full_memo_starts_again(monkeypatch):
    monkeypatch.setattr(filters, "MEMO_LIMIT", 2)
    memo = filters.Memo(str.upper)
    assert [memo[letter] for letter in "abcab"] == list("ABCAB")
    assert len(memo) <= 2
