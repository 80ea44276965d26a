import pytest
from click.testing import CliRunner

from orchestrator.cli import main
from orchestrator.corpus import lines, streams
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
    assert [line for block in streams.file_blocks([path], size=1) for line in block.lines()] == expected


def test_unequal_files_are_named_with_their_counts(tmp_path):
    (tmp_path / "a").write_text("1\n2\n3\n")
    (tmp_path / "b").write_text("1\n")
    with pytest.raises(UserError, match=r"a has 3, .*b has 1"):
        list(lines.aligned([tmp_path / "a", tmp_path / "b"]))


def test_bad_bytes_are_placed_also_by_a_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_THREADS", "2")
    (tmp_path / "a").write_bytes(b"one\ntwo\nthree\nf\xfcnf\n")
    with pytest.raises(UserError, match="Line 4 of"):
        list(streams.parallel(streams.Block.lines, streams.file_blocks([tmp_path / "a"], size=5)))


def test_choose():
    assert lines.choose(100, 10, 1).sum() == 10
    assert lines.choose(5, 10, 1).tolist() == [True] * 5
    assert (
        lines.choose(100, 10, 1).tolist()
        == lines.choose(100, 10, 1).tolist()
        != lines.choose(100, 10, 2).tolist()
    )


def test_a_full_memo_starts_again(monkeypatch):
    monkeypatch.setattr(streams, "MEMO_LIMIT", 2)
    memo = streams.Memo(str.upper)
    assert [memo[letter] for letter in "abcab"] == list("ABCAB")
    assert len(memo) <= 2


@pytest.mark.parametrize(
    "command, file, chosen",
    [
        ("split --input . --side en --take dev=5 --leave test=90", "test/en.txt", "5 16 37 40 99"),
        ("clean --side en en.txt --lines 5", "en.txt", "6 12 13 42 72"),
        (
            "mix --max-length 9 --tag-position start --temperature inf "
            "--part a <2de> few.txt few.txt --part b <2de> more.txt more.txt",
            "target.txt",
            "a 3 a 1 b 2 a 0 b 6 4 c 5 c",
        ),
    ],
)
def test_a_seed_means_the_same_with_any_numpy(tmp_path, monkeypatch, command, file, chosen):
    """numpy may change what `default_rng` draws, so it is taken away."""
    monkeypatch.delattr("numpy.random.default_rng")
    monkeypatch.chdir(tmp_path)
    for name, texts in {"en": range(100), "few": "abc", "more": range(7)}.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"{text}\n" for text in texts))
    assert CliRunner().invoke(main, f"corpus {command} --seed 7 --output out".split()).exit_code == 0
    assert (tmp_path / "out" / file).read_text().split() == chosen.split()
