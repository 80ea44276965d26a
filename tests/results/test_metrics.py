import json
import random
import subprocess
import unicodedata

import pytest

from orchestrator.messages import UserError
from orchestrator.results import metrics
from orchestrator.results.rows import beats

WORDS = "the a dog cat man woman runs sits reads in on near park house street red old , . it's 3,5".split()  # noqa: SIM905


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture
def texts(tmp_path):
    """A reference, and systems that each get some share of its words wrong."""
    chance = random.Random(1)
    reference = [chance.choices(WORDS, k=chance.randint(4, 15)) for _ in range(120)]
    reference[3].insert(1, "猫が\u2028座る")

    def system(name, errors):
        lines = [" ".join("x" if chance.random() < errors else w for w in words) for words in reference]
        return write(tmp_path / name, [*lines[:-1], "" if errors else lines[-1]])

    shares = {"reference": 0, "good": 0.1, "alike": 0.1, "poor": 0.4}
    return {name: system(name, errors) for name, errors in shares.items()}


def sacrebleu(*arguments):
    command = ["sacrebleu", *map(str, arguments), "--width", "6", "--format", "json", "--force", "--quiet"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("tokenizer", ["13a", "intl", "char"])
def test_scores_are_those_of_the_sacrebleu_command(texts, tokenizer):
    ours = metrics.score(texts["good"], texts["reference"], "en", tokenizer, ["en", "de"])
    options = ["-m", "bleu", "chrf", "--tokenize", tokenizer, "--confidence"]
    bleu, chrf = sacrebleu(texts["reference"], "-i", texts["good"], *options)
    assert ours["bleu"] == pytest.approx(bleu["score"], abs=1e-5)
    assert ours["chrf"] == pytest.approx(chrf["score"], abs=1e-5)
    assert ours["signature"] == bleu["signature"]
    margin = bleu["confidence_var"]
    assert ours["interval"] == pytest.approx([bleu["score"] - margin, bleu["score"] + margin], abs=1e-4)


def test_p_values_are_those_of_the_sacrebleu_command(texts):
    rivals = [texts["alike"], texts["poor"]]
    alike, poor = metrics.p_values(texts["good"], rivals, texts["reference"], "13a")
    _, *theirs = sacrebleu(texts["reference"], "-i", texts["good"], *rivals, "-m", "bleu", "--paired-bs")
    assert [alike, poor] == pytest.approx([system["BLEU"]["p_value"] for system in theirs])
    assert poor < 0.05 < alike


def test_identical_outputs_are_never_significant(texts, tmp_path):
    copy = tmp_path / "copy"
    copy.write_bytes(texts["good"].read_bytes())
    assert metrics.p_values(texts["good"], [copy, texts["good"]], texts["reference"], "13a") == [1, 1]


def test_a_system_that_says_nothing_scores_zero(texts, tmp_path):
    scores = metrics.score(write(tmp_path / "mute", [""] * 120), texts["reference"], "en", "13a", ["en"])
    assert (scores["bleu"], scores["interval"], scores["chrf"]) == (0, [0, 0], 0)


VIETNAMESE = [f"Hôm qua {n} đứa trẻ đã đi tàu đến thành phố." for n in range(20)]


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD"), ("NFC", "NFC")])
def test_both_sides_are_normalised_and_the_signature_says_so(tmp_path, forms):
    hypothesis, reference = (
        write(tmp_path / str(n), [unicodedata.normalize(form, line) for line in VIETNAMESE])
        for n, form in enumerate(forms)
    )
    ours = metrics.score(hypothesis, reference, "vi", "13a", ["en"])
    bleu, chrf = sacrebleu(reference, "-i", hypothesis, "-m", "bleu", "chrf")
    assert [ours["bleu"], ours["chrf"]] == pytest.approx([100, 100])
    assert [ours["plain_bleu"], ours["plain_chrf"]] == pytest.approx([bleu["score"], chrf["score"]], abs=1e-5)
    assert {ours[name].endswith("|norm:nfc") for name in ("signature", "chrf_signature")} == {"NFD" in forms}
    assert "bs:1000" in ours["signature"]
    assert metrics.p_values(hypothesis, [reference], reference, "13a") == [1]


def test_blank_output_is_off_target(tmp_path):
    blank, reference = write(tmp_path / "blank", [""] * 20), write(tmp_path / "vi", VIETNAMESE)
    assert metrics.score(blank, reference, "vi", "13a", ["en", "vi"])["off_target"] == 1


def test_no_rate_is_given_if_the_reference_itself_seems_off_target(tmp_path):
    text = write(tmp_path / "ms", ["Kemarin lima anak pergi ke kota dengan kereta api."] * 5)
    scores = metrics.score(text, text, "ms", "13a", ["id", "ms"])
    assert (scores["off_target"], scores["reference_off_target"]) == (None, 1)


def test_unequal_files_are_refused(texts, tmp_path):
    with pytest.raises(UserError, match="120"):
        metrics.score(write(tmp_path / "short", ["a"]), texts["reference"], "en", "13a", [])


@pytest.mark.parametrize(
    ("rivals", "earned"),
    [
        ([(20, 0.049)], True),
        ([(20, 0.05)], False),
        ([(40, 0.001)], False),  # significantly worse
        ([(30, 0.001)], False),
        ([(10, 0.001), (29, 0.3)], False),  # only the weaker is beaten
        ([(10, 0.3), (20, 0.01)], True),
        ([(20, 0.01), (20, 0.3)], False),
        ([(20, 0.3), (20, 0.01)], False),
    ],
)
def test_a_mark_is_for_beating_the_best_rival(rivals, earned):
    scores, p_values = (dict(zip("ab", column, strict=False)) for column in zip(*rivals, strict=True))
    assert beats(30, scores, p_values) == earned
