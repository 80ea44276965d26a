import pytest
from click.testing import CliRunner

from orchestrator.cli import main
from orchestrator.corpus import lines
from orchestrator.corpus.split import split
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
