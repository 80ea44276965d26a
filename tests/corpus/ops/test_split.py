import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.cli import main
from orchestrator.corpus import lines
from orchestrator.corpus.ops.split import split
from orchestrator.messages import UserError


@pytest.fixture
def run(tmp_path):
    """Splits 200 numbered rows, of which every other has an empty side, and returns the sets' numbers."""
    (tmp_path / "de.txt").write_text("".join(f"{i}\n" for i in range(200)))
    (tmp_path / "en.txt").write_text("".join(f"{i}\n" if i % 2 else "\n" for i in range(200)))

    def run(take, leave, seed=1):
        split(tmp_path, tmp_path / "out", ["de", "en"], seed, take, leave)
        sets = {}
        for name in [*take, *leave, "rest"]:
            rows = list(lines.aligned([tmp_path / "out" / name / side for side in ("de.txt", "en.txt")]))
            assert all(en == de or (not en and name == "rest") for de, en in rows)
            sets[name] = [int(de) for de, _ in rows]
        return sets

    return run


def test_sets_share_out_the_corpus_in_order(run, capsys):
    sets = run({"dev": 15}, {"test": 150})
    assert {name: len(rows) for name, rows in sets.items()} == {"dev": 15, "test": 35, "rest": 150}
    assert sorted(n for rows in sets.values() for n in rows) == list(range(200))
    assert all(rows == sorted(rows) for rows in sets.values())
    assert capsys.readouterr().err == ""


def test_the_seed_decides_and_later_sets_do_not(run):
    assert run({"dev": 15}, {})["dev"] == run({"dev": 15, "test": 5}, {})["dev"]
    assert run({"dev": 15}, {}) != run({"dev": 15}, {}, seed=2)


def test_at_most_a_tenth_is_taken(run, capsys):
    assert len(run({"dev": 1000}, {})["dev"]) == 20
    assert "dev gets 20 lines, not 1,000" in capsys.readouterr().err


def test_command_line(run, tmp_path):
    def orch(size):
        command = f"corpus split --input {tmp_path} --output {tmp_path}/cli --side de --side en --take {size}"
        return CliRunner().invoke(main, command.split()).exit_code

    assert [orch(size) for size in ("dev=7", "dev", "../dev=7", "rest=7")] == [0, 2, 2, 2]
    assert [int(line) for line in lines.read(tmp_path / "cli/dev/de.txt")] == run({"dev": 7}, {})["dev"]


def test_nothing_left(run):
    with pytest.raises(UserError, match="No lines are left for 'test'"):
        run({"dev": 15}, {"test": 190})


def parted(folder, rows, take):
    for language, side in zip(("de", "en"), zip(*rows, strict=True), strict=True):
        (folder / f"{language}.txt").write_text("".join(f"{line}\n" for line in side))
    split(folder, folder / "out", ["de", "en"], 1, take, {})
    return [list(lines.aligned(sorted((folder / "out" / name).iterdir()))) for name in [*take, "rest"]]


@given(
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150), st.sampled_from(["", "!"])), max_size=200)
)
def test_equal_lines_fall_on_one_side(tmp_path_factory, numbers):
    rows = [(f"{de}{mark}", str(en)) for de, en, mark in numbers] + [(f"x{n}", f"y{n}") for n in range(40)]
    sets = parted(tmp_path_factory.mktemp("split"), rows, {"dev": 10, "test": 10})
    assert sorted(row for each in sets for row in each) == sorted(rows)
    for side in (0, 1):
        found = [{row[side].rstrip("!") for row in each} for each in sets]
        assert sum(map(len, found)) == len(set().union(*found))


def test_a_corpus_of_repeats_fills_its_sets(tmp_path):
    dev, test, _ = parted(tmp_path, [(f"a{n}", f"b{n}") for n in range(100)] * 5, {"dev": 40, "test": 40})
    assert len(dev) == len(test) == 40 and not set(dev) & set(test)


def test_a_common_line_stays_in_training(tmp_path):
    rows = [(f"a{n}", "Thank you." if n % 2 else f"b{n}") for n in range(400)]
    dev, _ = parted(tmp_path, rows, {"dev": 40})
    assert len(dev) == 40 and all(en != "Thank you." for _, en in dev)


def test_a_corpus_that_cannot_be_parted_says_why(tmp_path):
    with pytest.raises(UserError, match="rows that share a line"):
        parted(tmp_path, [(f"a{n // 2}", f"b{(n + 1) // 2}") for n in range(5000)], {"dev": 40})
