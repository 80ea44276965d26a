import json
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.cli import main
from orchestrator.corpus import lines
from orchestrator.corpus.ops import sides

GOOD = ("Der Hund läuft über die Wiese.", "The dog runs across the meadow.")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, rows):
    Path(folder).mkdir(exist_ok=True)
    for language, side in zip(("de", "en"), zip(*rows, strict=True), strict=True):
        Path(folder, f"{language}.txt").write_bytes("".join(line + "\n" for line in side).encode())


def orch(arguments):
    return CliRunner().invoke(main, ["corpus", *arguments.split()])


def run(options=""):
    return orch(f"clean --output out --side de in/de.txt --side en in/en.txt {options}")


def report():
    return json.loads(Path("out/report.json").read_text())


def clean(rows, options=""):
    write("in", rows)
    result = run(options)
    assert result.exit_code == 0, result.output
    return list(lines.aligned([Path("out/de.txt"), Path("out/en.txt")]))


@pytest.mark.parametrize(
    "row, options, reason",
    [
        (("", "x"), "", "with an empty side"),
        (("x", " \t"), "", "with an empty side"),
        (("neu", "a \u200btest\xa0 line"), "--held-out dev", "in a dev or test set"),
        (("a test line", "new"), "--exclude dev/en.txt", "in another corpus"),
        (("x" * 32, "y"), "--max-length 31", "too long"),
        (("Ja.", GOOD[1] * 2), "--max-ratio 3", "with sides of unlike length"),
        (("Berlin", "Berlin"), "--no-copies", "with two sides the same"),
        (GOOD, "--dedupe", "repeated"),
        (GOOD[::-1], "--language", "in the wrong language"),
        (("Собака бежит по лугу, а дети смотрят на неё.", GOOD[1]), "--language", "in the wrong language"),
    ],
)
def test_each_filter_drops_its_row_only(row, options, reason):
    write("dev", [("eine Zeile", "a test line"), ("", "")])
    kept = [GOOD, ("Ja.", "Yes, of course."), (GOOD[0], "The dog is running."), ("ü" * 31, GOOD[1])]
    kept = kept[:3] if options == "--language" else kept
    assert clean([kept[0], row, *kept[1:]], options) == kept
    assert report() == {"read": len(kept) + 1, "kept": len(kept), "dropped": {reason: 1}}


def test_the_ratio_allows_for_wordy_scripts():
    rows = [("ក" * 40, "x" * 30)] * 100
    assert clean([*rows, ("ក" * 10, "x" * 90)], "--max-ratio 2") == rows


def test_sample_is_seeded_ordered_and_taken_after_filters():
    rows = [(str(i), str(i) if i % 2 else "") for i in range(20_000)]
    sample = clean(rows, "--lines 500 --seed 3")
    numbers = [int(de) for de, en in sample if de == en]
    assert len(numbers) == 500 and numbers == sorted(numbers) and numbers[0] < 1000 and numbers[-1] > 19_000
    assert sample == clean(rows, "--lines 500 --seed 3") != clean(rows, "--lines 500 --seed 4")


def test_a_small_corpus_is_used_whole_and_says_so():
    write("in", [GOOD, ("", "x")])
    assert run("--lines 5").stderr == (
        "note: kept 1 of 2 lines; dropped 1 with an empty side; "
        "that is fewer than the 5 asked for, so the corpus is used whole\n"
    )


def test_missing_final_newline():
    write("in", [GOOD])
    Path("in/de.txt").write_text(GOOD[0])
    assert run().exit_code == 0
    assert Path("out/de.txt").read_text() == GOOD[0] + "\n"


def test_errors():
    write("in", [("", "x")])
    assert "Nothing is left" in run().stderr
    Path("in/de.txt").write_text("a\nb\n")
    assert "in/de.txt has 2, in/en.txt has 1" in run().stderr
    assert "would be overwritten" in orch("clean --output in --side de in/de.txt").stderr
    assert Path("in/de.txt").read_text() == "a\nb\n"


@given(st.lists(st.tuples(*[st.text(st.characters(codec="utf-8", exclude_characters="\n"))] * 2)))
def test_any_text_keeps_its_alignment(rows):
    rows = [*rows, GOOD]
    assert clean(rows) == [row for row in rows if all(side.encode().strip() for side in row)]


def test_overlap():
    write("test", [("a", "x"), ("b", "y"), ("c", "z"), ("", "")])
    write("one", [("a", "x"), ("", "")])
    write("two", [("q", "y")])
    result = orch("overlap --output out --held-out test --train one --train two/en.txt")
    assert "2 of 4 test lines (1 in de, 2 in en) occur" in result.stderr
    assert report() == {"lines": 4, "overlap": 2, "sides": {"de": 1, "en": 2}}


def test_one_dev_line_that_a_test_set_repeats_is_only_counted():
    write("test", [("Danke." if n < 6 else f"Satz {n}", "x") for n in range(40)])
    write("dev", [("Danke.", "y"), ("Bitte.", "y"), ("Hallo.", "y")])
    assert "6 of 40 test lines" in orch("check-apart --name test --side de test/de.txt --dev dev dev").stderr


@given(
    rows=st.lists(st.tuples(st.text("aé \t\r", max_size=40), st.booleans())),
    block=st.integers(1, 50),
    last=st.sampled_from(["", "no line feed"]),
)
def test_lines_are_found_and_copied_wherever_a_block_ends(tmp_path_factory, rows, block, last):
    folder = tmp_path_factory.mktemp("blocks")
    (folder / "in").write_bytes(("".join(f"{line}\n" for line, _ in rows) + last).encode())
    rows = [*rows, (last, True)] if last else rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK", block)
        [side] = sides.scan({"de": folder / "in"})
        side.copy(np.array([chosen for _, chosen in rows], bool), folder / "de.txt")
    assert list(side.empty) == [not line.strip() for line, _ in rows]
    assert (folder / "de.txt").read_bytes().decode() == "".join(
        f"{line}\n" for line, chosen in rows if chosen
    )


def test_no_side_overwrites_another():
    write("in", [GOOD])
    result = orch("clean --output in --side en in/de.txt --side de in/en.txt")
    assert result.exit_code == 2 and "would be overwritten" in result.output
    assert list(lines.aligned([Path("in/de.txt"), Path("in/en.txt")])) == [GOOD]


@pytest.mark.parametrize(
    "command",
    [
        "clean --side de pipe --side en in/en.txt",
        "mix --seed 1 --max-length 9 --tag-position start --part a <2de> pipe pipe",
    ],
)
def test_a_pipe_is_not_taken_for_empty_lines(command):
    write("in", [GOOD])
    os.mkfifo("pipe")
    result = orch(f"{command} --output out")
    assert result.exit_code == 2 and "not a pipe" in result.output
