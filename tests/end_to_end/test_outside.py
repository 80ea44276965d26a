"""Commands and files of the user's in a whole run."""

import json

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture  # noqa: F401

pytestmark = pytest.mark.slow


def lines(path):
    return path.read_text().splitlines()


def scores(lab):
    return {row["system"]: row for row in json.loads((lab.root / "results.json").read_text())["scores"]}


def test_a_command_runs_again_only_when_its_script_changes(lab):
    model = "models.mine={command: 'echo {{ target }} >> calls; bash mine.sh', evaluate: [x -> y]}"
    for script in ("cat", "cat", "cat > /dev/null; cat test.en"):
        (lab.folder / "mine.sh").write_text(script)
        lab.run("--set", model)
    assert lines(lab.folder / "calls") == ["en", "en"]
    assert scores(lab)["mine"]["bleu"] == pytest.approx(100)
    assert "not made of trained models" in lab.orch("export", "mine", "-o", "out", status=2).stderr


@pytest.mark.parametrize(
    "model", ["{command: head -n 9, evaluate: [x -> y]}", "{outputs: {test: {x-y: nine}}}"]
)
def test_a_wrong_number_of_lines_fails(lab, model):
    (lab.folder / "nine").write_text("a house\n" * 9)
    said = lab.run("--set", f"models.mine={model}", status=1).stderr
    error = next(line for line in said.splitlines() if "error:" in line)
    assert "9" in error
    assert "10" in error
    assert set(scores(lab)) == {"child"}


def test_outputs_stay_in_line_when_the_test_set_loses_a_row(empty):
    references = lines(empty.folder / "test.en")
    (empty.folder / "theirs").write_bytes(("\ufeff" + "\r\n".join(references)).encode())
    references[2] = ""
    (empty.folder / "test.en").write_text("\n".join(references) + "\n")
    empty.run("--set", "models.theirs={outputs: {test: {de-en: theirs}}}", "--only", "theirs")
    assert scores(empty)["theirs"]["bleu"] == pytest.approx(100)
    assert empty.started() == []


def test_a_command_back_translates_a_sample_and_another_rewrites_that(lab):
    settings = [
        "models.shout={command: tr a-z A-Z}",
        "corpora.some={sample: mono, lines: 20}",
        "corpora.back={translate: some, model: shout}",
        "corpora.noisy={on: back, sides: [x], run: sed 's/$/ x/'}",
        "models.child.train={back: null, noisy: [x -> y]}",
    ]
    lab.run(*(word for setting in settings for word in ("--set", setting)))
    german, english = (lines(lab.step("clean.noisy") / f"{language}.txt") for language in ("de", "en"))
    assert len(english) == 20
    assert german == [f"{line.upper()} x" for line in english]
    assert lab.started() == ["child", "translate.child.direct"]


def test_a_command_cannot_bring_test_lines_into_training(lab):
    corpus = "corpora.more={on: pairs, run: cat; paste test.de test.en}"
    lab.run("--set", corpus, "--set", "models.child.train={more: [x -> y]}", "--stage", "prepare")
    assert lines(lab.step("clean.more") / "en.txt") == lines(lab.root / "corpora" / "pairs" / "en.txt")
