import gzip
from itertools import compress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tools import corpus, read, refusal, write

from orchestrator.corpus import lines


@pytest.fixture
def dropped(tmp_path):
    """A test set of four rows, of which the second is dropped. Gives the options that import against it."""
    write(tmp_path / "de.txt", ["eins", "zwei", "drei", "vier"])
    write(tmp_path / "en.txt", ["one", "", "three", "four"])
    out = tmp_path / "out"
    corpus("drop-empty", "--name", "test", "--input", tmp_path, "--side", "en", "--output", out)
    return "--like", out / "en.txt", "--rows", out / "rows.npy"


@given(st.lists(st.sampled_from(["a", "b", "c", "", "ö"]), max_size=30), st.integers(1, 9))
def test_picking_from_the_input_of_clean_gives_its_output(tmp_path_factory, text, wanted):
    folder, text = tmp_path_factory.mktemp("pick"), [*text, "last"]
    side = write(folder / "in", text)
    corpus("clean", "--side", "de", side, "--dedupe", "--lines", wanted, "--output", folder)
    assert corpus("pick", "--rows", folder / "rows.npy", lines=text) == read(folder / "de.txt")


def test_picking_counts_on_from_block_to_block(tmp_path):
    text = [f"{n:0100}" for n in range(3 * lines.BLOCK // 100)]
    np.save(tmp_path / "rows.npy", keep := lines.choose(len(text), 1000, 1))
    assert corpus("pick", "--rows", tmp_path / "rows.npy", lines=text) == list(compress(text, keep))


@pytest.mark.parametrize("count", [0, 3, 5])
def test_picking_from_other_text_fails(dropped, count):
    message = refusal("pick", *dropped[2:], lines=["x"] * count)
    assert f"has {count} lines" in message and "among 4" in message


def test_another_file_is_not_taken_for_rows(dropped):
    assert "is not a rows.npy" in refusal("pick", "--rows", dropped[1])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\nc\nd\n", "a,c,d"),
        ("a\nb\nc\nd", "a,c,d"),
        ("\ufeff a\r\nc\tc\r\ne\u0301", "a,c c,e\u0301"),
        ("\nc\n\n", ",c,"),
        ("a\n\nc\n\n", "a,c,"),
        ("a\nc\nd\n\n \n\n", "a,c,d"),
        ("a\nb\nc\nd\n\n\n", "a,c,d"),
    ],
)
def test_a_translation_may_fit_the_set_before_or_after_dropping(tmp_path, dropped, content, expected):
    (tmp_path / "theirs.gz").write_bytes(gzip.compress(content.encode()))
    assert corpus("import-lines", tmp_path / "theirs.gz", *dropped) == expected.split(",")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"a\nb\n", "has 2 lines"),
        (b"a\nb\nc\nd\ne\n", "has 3 (4 before"),
        (b"a\nb\nc\n\n", "could be 3 translations and spare blank lines, or all 4"),
        (b"a\n\xe4\nc\n", "line 2, is not UTF-8"),
    ],
)
def test_a_translation_that_does_not_fit_is_refused(tmp_path, dropped, content, complaint):
    (tmp_path / "theirs").write_bytes(content)
    message = refusal("import-lines", tmp_path / "theirs", *dropped)
    assert complaint in message and "theirs" in message


def test_without_rows_only_the_reference_counts(tmp_path, dropped):
    assert corpus("import-lines", write(tmp_path / "x", [*"abc", ""]), *dropped[:2]) == [*"abc"]
    assert "has 4 lines" in refusal("import-lines", write(tmp_path / "x", "abcd"), *dropped[:2])
