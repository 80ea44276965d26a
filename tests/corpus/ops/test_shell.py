import pytest
from text_tools import corpus, read, refusal, write

from orchestrator.files import read_json

MANY = [f"line {n}" for n in range(300_000)]  # more than a block, and than a pipe holds


def test_a_command_is_started_once_in_its_folder(tmp_path):
    assert corpus("pipe", "--command", "echo >> starts; cat", "--in", tmp_path, lines=MANY) == MANY
    assert read(tmp_path / "starts") == [""]


def test_output_is_tidied_and_put_into_nfc_on_request():
    command = ["pipe", "--command", r"printf ' a\tb\r\n\ne\314\201'"]
    assert corpus(*command, lines="xyz") == ["a b", "", "e\u0301"]
    assert corpus(*command, "--nfc", lines="xyz") == ["a b", "", "é"]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("head -2", "was given 300,000 lines and printed 2"),
        ("cat; echo", "was given 300,000 lines and printed 300,001"),
        ("false | cat", "failed with exit status 1"),
        (r"printf '\377'; cat", "is not UTF-8"),
    ],
)
def test_a_faulty_command_is_named(command, complaint):
    message = refusal("pipe", "--command", command, lines=MANY)
    assert complaint in message and command in message


@pytest.fixture
def run(tmp_path):
    de, en = write(tmp_path / "de", ["b", "a", "c"]), write(tmp_path / "en", ["2", "1", "3"])

    def options(command, english="--side"):
        return "run", "--command", command, "--side", "de", de, english, "en", en, "--output", tmp_path

    return options


@pytest.mark.parametrize(
    ("command", "english", "de", "en", "dropped"),
    [
        ("grep -v a", "--side", "bc", "23", {"by the command": 1}),
        ("sort", "--side", "abc", "123", {}),
        (r"cat; printf 'e\314\201 \t4\r\n'", "--side", "bacé", "2134", {}),
        ("tr a-z A-Z", "--keep", "BAC", "213", {}),
        ("cat", "--keep", "bac", "213", {}),
    ],
)
def test_a_command_rewrites_a_corpus(tmp_path, run, command, english, de, en, dropped):
    corpus(*run(command, english))
    assert (read(tmp_path / "de.txt"), read(tmp_path / "en.txt")) == ([*de], [*en])
    assert read_json(tmp_path / "report.json") == {"read": 3, "kept": len(de), "dropped": dropped}


@pytest.mark.parametrize(
    ("command", "english", "complaint"),
    [
        ("sed '2s/\t/ /'", "--side", "Row 2 from"),
        ("sed '3s/$/\tx/'", "--keep", "has 2 tab-separated columns, not 1"),
        ("true", "--side", "printed none"),
        ("exit 3", "--side", "exit status 3"),
        ("grep -v a", "--keep", "given 3 lines and printed 2"),
        ("sort", "--keep", "changed the order"),
    ],
)
def test_a_command_that_breaks_the_alignment_is_refused(run, command, english, complaint):
    assert complaint in refusal(*run(command, english))


@pytest.mark.parametrize("english", ["--side", "--keep"])
def test_unequal_sides_are_refused(tmp_path, run, english):
    write(tmp_path / "en", ["1"])
    assert "same number of lines" in refusal(*run("cat", english))


def test_a_bad_row_stops_a_command_that_has_more_to_print(tmp_path):
    side = write(tmp_path / "in", MANY)
    message = refusal("run", "--command", "sed '150000s/ /\t/'", "--side", "en", side, "--output", tmp_path)
    assert "Row 150,000 " in message
