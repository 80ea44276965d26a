"""Dev and test sets: what is read of them, and what is kept out of training."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import orch, plan_of
from text_tools import attempt

from orchestrator import files
from orchestrator.corpus.ops.overlap import overlap
from orchestrator.corpus.read import formats
from orchestrator.corpus.read.reader import read
from orchestrator.corpus.read.spec import Part, parse_part
from orchestrator.messages import UserError


def write(folder, **sides):
    folder.mkdir(parents=True, exist_ok=True)
    for language, lines in sides.items():
        (folder / f"{language}.txt").write_text("".join(f"{line}\n" for line in lines))
    return folder


def lines(path):
    return path.read_text().split("\n")[:-1]


def part(folder):
    return parse_part(json.dumps({"files": {p.stem: {"path": str(p)} for p in folder.glob("*.txt")}}))


def test_a_held_out_set_is_also_kept_as_given(tmp_path):
    given = [unicodedata.normalize("NFD", "Tiếng Việt"), "Xin"]
    raw = write(tmp_path / "raw", vi=given, en=["Vietnamese", "Please"])
    read([part(raw)], tmp_path / "out", ["vi"], ["en", "fr"], held_out=True)
    assert lines(tmp_path / "out/vi.txt") == ["Tiếng Việt", "Xin"]
    assert lines(tmp_path / "out/given/vi.txt") == given
    assert lines(tmp_path / "out/given/en.txt") == ["Vietnamese", "Please"]


def kept(tmp_path, training, held_out, option="held_out"):
    train, test = write(tmp_path / "train", en=training), write(tmp_path / "test", en=held_out)
    flag = "--" + option.replace("_", "-")
    result = attempt("clean", "--side", "en", train / "en.txt", flag, test, "--output", tmp_path / "out")
    assert result.exit_code == 0, result.stderr
    return lines(tmp_path / "out/en.txt")


@pytest.mark.parametrize(
    "test, training",
    [
        ("„Ja“, sagte er – leise.", '"Ja", sagte er - leise'),
        ("It’s fine…", "It´s fine..."),
        ("Hawaiʻi", "Hawai`i"),
        ("« Oui »", "<<Oui>>"),
        ("ﬁve ＡＢＣ １２", "five ABC 12"),
        ("ｶﾞｷﾞ", "ガギ。"),
        ("Donaudampfer", "Donau\xaddamp\u200dfer\u200f"),
        ("AT&T's well-known", "AT &amp; T &apos;s well @-@ kno@@ wn"),
        ('"Café"', "&amp;quot;Caf&#233;& quot ;"),
        ("A (small) dog", "▁A -LRB- ▁small -RRB- ▁dog"),
        ("* * *", "***"),
    ],
)
def test_typography_does_not_hide_a_test_line(tmp_path, test, training):
    assert kept(tmp_path, [training, "other"], [test]) == ["other"]
    overlap(tmp_path / "test", [tmp_path / "train"], tmp_path / "overlap")
    assert files.read_json(tmp_path / "overlap/report.json") == {"lines": 1, "overlap": 1, "sides": {"en": 1}}


def test_other_letters_digits_marks_or_bare_punctuation_are_other_lines(tmp_path):
    training = ["schon", "Room 12", "कि", ":-)", "👍", "a&#10;b", "𠀀"]
    assert kept(tmp_path, training, ["schön", "Room 13", "की", "...", "", "👎", "a", "𠀁"]) == training


def test_exclude_tells_punctuation_apart(tmp_path):
    assert kept(tmp_path, ["Yes!", "YES ."], ["Yes."], "exclude") == ["Yes!"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n")), min_size=1))
def test_any_test_line_is_found(tmp_path_factory, texts):
    assert kept(tmp_path_factory.mktemp("any"), [*texts, "one more line"], texts) == ["one more line"]


def test_a_file_that_is_edited_while_it_is_read_fails(tmp_path, monkeypatch):
    raw, reader = write(tmp_path / "raw", en=["one", "two"]), formats.read

    def read_and_edit(*arguments):
        yield from reader(*arguments)
        write(raw, en=["one", "two", "three"])

    monkeypatch.setattr(formats, "read", read_and_edit)
    with pytest.raises(UserError, match=r"en\.txt changed while it was read"):
        read([part(raw)], tmp_path / "out", ["en"])
    assert not list((tmp_path / "out").iterdir())


def numbered(language, numbers, empty=()):
    return ["" if n in empty else f"{language} {n}" for n in numbers]


def corpus(folder, name, languages, numbers, **empty):
    """Writes numbered lines, and returns their entry for `data:`."""
    write(folder / name, **{x: numbered(x, numbers, empty.get(x, ())) for x in languages.split()})
    return {x: f"{name}/{x}.txt" for x in languages.split()}


def run(folder, experiment, status=0, **data):
    """Runs the data stage, and returns what it said."""
    data = {name: source | {"check_language": False} for name, source in (experiment["data"] | data).items()}
    (folder / "mine.yaml").write_text(json.dumps(experiment | {"profile": "demo", "data": data}))
    done = orch("recipe", "mine.yaml", "--workdir", "w", "--stage", "data", status=status, cwd=folder)
    return " ".join((done.stdout + done.stderr).split())


def cleaned(folder, name, language):
    return lines(folder / "w/corpora" / name / f"{language}.txt")


@pytest.fixture
def pivot(tmp_path):
    data = {
        "x_pivot": corpus(tmp_path, "x", "de en", range(100, 120)),
        "y_pivot": corpus(tmp_path, "y", "fr en", range(200, 220)),
        "mono": corpus(tmp_path, "mono", "en", range(20)),
        "dev": corpus(tmp_path, "dev", "de fr en", range(300, 310)),
    }
    return {"extends": "currey2019", "languages": {"x": "de", "y": "fr", "pivot": "en"}, "data": data}


@pytest.fixture
def multi(tmp_path):
    data = {
        "parallel": corpus(tmp_path, "all", "en sw ha", range(100, 200)),
        "helper": corpus(tmp_path, "helper", "en fr", range(200, 240)),
    }
    return {"extends": "dabre2019", "languages": {"targets": ["sw", "ha"], "helpers": ["fr"]}, "data": data}


def test_a_part_without_the_pivot_lets_no_pivot_line_back(tmp_path, pivot):
    parts = [corpus(tmp_path, "a", "de fr", range(50, 55)), corpus(tmp_path, "b", "de fr en", range(5))]
    run(tmp_path, pivot, test={"parts": parts})
    assert cleaned(tmp_path, "mono", "en") == numbered("en", range(5, 20))
    assert cleaned(tmp_path, "test", "fr") == numbered("fr", [*range(50, 55), *range(5)])


@pytest.mark.parametrize("named", [True, False])
def test_any_trained_language_of_a_test_set_is_kept_out(tmp_path, multi, named):
    test = corpus(tmp_path, "test", "en sw ha", range(5))
    test |= corpus(tmp_path, "test", "fr", range(200, 205))
    rows = zip(*(lines(tmp_path / path) for path in test.values()), strict=True)
    (tmp_path / "t.jsonl").write_text(
        "".join(json.dumps(dict(zip(test, r, strict=True))) + "\n" for r in rows)
    )
    run(tmp_path, multi, test=test if named else {"path": "t.jsonl"})
    assert not set(cleaned(tmp_path, "helper.fr", "fr")) & set(numbered("fr", range(200, 205)))


def test_rows_without_source_or_reference_are_not_scored_nor_trained_on(tmp_path, pivot):
    said = run(tmp_path, pivot, test=corpus(tmp_path, "test", "de fr en", range(10), de=[1], fr=[2], en=[3]))
    rows = [0, *range(3, 10)]
    (step,) = tmp_path.glob("w/steps/clean.test.*")
    for language in ("de", "fr"):
        assert cleaned(tmp_path, "test", language) == numbered(language, rows)
        assert lines(step / f"given/{language}.txt") == numbered(language, rows)
    assert cleaned(tmp_path, "test", "en") == numbered("en", rows, empty=[3])
    assert cleaned(tmp_path, "mono", "en") == numbered("en", [3, *range(10, 20)])
    assert "dropped 2 with an empty side (1 in de, 1 in fr)" in said


def test_a_gap_in_one_target_costs_the_others_no_row(tmp_path, multi):
    run(tmp_path, multi, test=corpus(tmp_path, "test", "en sw ha", range(5), ha=[1]))
    assert cleaned(tmp_path, "test.sw", "en") == numbered("en", range(5))
    assert cleaned(tmp_path, "test.ha", "en") == numbered("en", [0, 2, 3, 4])


def test_a_set_that_is_mostly_empty_stops_the_run(tmp_path, pivot):
    said = run(tmp_path, pivot, 2, test=corpus(tmp_path, "test", "de fr", range(10), fr=range(6)))
    assert "Most of the 10 rows of 'test' have an empty side (6 in fr)" in said


def test_an_optional_side_with_gaps_is_never_a_reference(tmp_path, pivot):
    pivot["models"] = {"multilingual": {"evaluate": ["x -> pivot"]}}
    said = run(tmp_path, pivot, 2, test=corpus(tmp_path, "test", "de fr en", range(10), en=[3]))
    assert "into en, but that side is empty in 1 of its rows, first in row 4" in said


def test_a_test_set_that_is_split_off_is_checked_against_dev(tmp_path, multi):
    assert "of 'test' are also in 'dev'" in run(tmp_path, multi, 2, dev=multi["data"]["parallel"])


def test_rows_that_a_join_loses_are_counted(tmp_path):
    one = part(write(tmp_path / "one", de=["eins", "zwei"], en=["one", "two"]))
    two = part(write(tmp_path / "two", fr=["deux"], en=["two"]))
    read([Part(join=[one, two], on="en")], tmp_path / "out", ["de", "fr"], ["en", "ru"], held_out=True)
    assert [lines(tmp_path / f"out/{x}.txt") for x in ("de", "fr", "en")] == [["zwei"], ["deux"], ["two"]]
    assert files.read_json(tmp_path / "out/report.json")["dropped"] == {"with no match in the join": 1}


def test_a_sample_size_on_a_test_set_is_not_ignored():
    with pytest.raises(UserError, match="only a training input can be sampled"):
        plan_of("currey2019", "demo", "inputs.test.lines=10")


@pytest.mark.parametrize("columns", [[], ["de", "fr"]])
def test_a_table_needs_no_column_for_further_languages(tmp_path, columns):
    (tmp_path / "t.tsv").write_text("de\tfr\n" * (not columns) + "eins\tun\nzwei\tdeux\n")
    table = Part(file={"path": str(tmp_path / "t.tsv"), "columns": columns})
    read([table], tmp_path / "out", ["de", "fr"], ["en"], held_out=True)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.txt")) == ["de.txt", "fr.txt"]
