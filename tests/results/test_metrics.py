import json
import random
import subprocess
import unicodedata
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from orchestrator.files import write_json
from orchestrator.languages import Language
from orchestrator.messages import UserError
from orchestrator.plan.plan import Metric
from orchestrator.results import metrics
from orchestrator.results.ngrams import QuickCHRF
from orchestrator.results.rows import beats, trusted_off_target
from orchestrator.results.statistics import FORMULAS, Measurement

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


def score(hypothesis, reference, *arguments):
    return metrics.score(metrics.read_aligned(hypothesis, reference), *arguments)[0]


def measure(name, *files):
    return metrics.measure(metrics.sacrebleu_metric(name, "13a"), metrics.nfc(metrics.read_aligned(*files)))


def sacrebleu(*arguments):
    command = ["sacrebleu", *map(str, arguments), "--width", "6", "--format", "json", "--force", "--quiet"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("tokenizer", ["13a", "intl", "char"])
def test_scores_are_those_of_the_sacrebleu_command(texts, tokenizer):
    ours = score(texts["good"], texts["reference"], "en", tokenizer, ["en", "de"])
    options = ["-m", "bleu", "chrf", "--tokenize", tokenizer, "--confidence"]
    bleu, chrf = sacrebleu(texts["reference"], "-i", texts["good"], *options)
    assert ours["bleu"] == pytest.approx(bleu["score"], abs=1e-5)
    assert ours["chrf"] == pytest.approx(chrf["score"], abs=1e-5)
    assert ours["signature"] == bleu["signature"]
    margin = bleu["confidence_var"]
    assert ours["interval"] == pytest.approx([bleu["score"] - margin, bleu["score"] + margin], abs=1e-4)


OPTIONS = {
    "bleu": ["-m", "bleu"],
    "chrf": ["-m", "chrf"],
    "chrf++": ["-m", "chrf", "--chrf-word-order", "2"],
    "ter": ["-m", "ter"],
}


@pytest.mark.parametrize("name", OPTIONS)
def test_intervals_and_p_values_are_those_of_sacrebleu(texts, name):
    names = ["good", "alike", "poor"]
    good, alike, poor = (measure(name, texts[n], texts["reference"]) for n in names)
    theirs = sacrebleu(texts["reference"], "-i", texts["good"], *OPTIONS[name], "--confidence")
    assert (good.score, good.signature) == (pytest.approx(theirs["score"], abs=1e-5), theirs["signature"])
    assert good.interval[1] - good.score == pytest.approx(theirs["confidence_var"], abs=1e-4)
    # The command cannot print the p-values of chrF as JSON.
    reference, *systems = metrics.read_aligned(*(texts[n] for n in ["reference", *names]))
    metric = {"bleu": BLEU(), "chrf": CHRF(), "chrf++": CHRF(word_order=2), "ter": TER()}[name]
    _, table = PairedTest(list(zip(names, systems, strict=True)), {name: metric}, [reference], "bs")()
    assert [good.p_value(alike), good.p_value(poor)] == [r.p_value for r in list(table.values())[1][1:]]
    assert good.p_value(poor) < 0.05 < good.p_value(alike)


SENTENCE = st.lists(st.sampled_from(["a", "b", "cat", "猫", ",", "😀."]), max_size=7).map(" ".join)


@given(
    st.sampled_from(list(OPTIONS)), st.lists(st.tuples(SENTENCE, SENTENCE.filter(bool), SENTENCE), min_size=1)
)
def test_the_formula_of_the_resamples_is_that_of_sacrebleu(name, rows):
    found = metrics.measure(metrics.sacrebleu_metric(name, "13a"), list(map(list, zip(*rows, strict=True))))
    sums = np.array(found.statistics, float).sum(axis=0)[:, None]
    assert FORMULAS[found.formula][0](sums) == pytest.approx([found.score])


@given(st.lists(st.tuples(*[st.text("ab 猫😀\t\u2028\0", max_size=12)] * 2), min_size=1))
def test_the_quick_count_of_chrf_is_that_of_sacrebleu(rows):
    hypotheses, references = zip(*rows, strict=True)
    ours, theirs = (kind()._extract_corpus_statistics(hypotheses, [references]) for kind in (QuickCHRF, CHRF))
    assert ours == theirs


def test_identical_outputs_are_never_significant(texts):
    one, other = (measure("bleu", texts["good"], texts["reference"]) for _ in range(2))
    assert one.p_value(other) == 1


def test_only_one_metric_on_one_reference_is_compared(texts):
    own = measure("chrf", texts["good"], texts["reference"])
    with pytest.raises(UserError, match="different references"):
        own.p_value(measure("chrf", texts["poor"], texts["alike"]))
    with pytest.raises(UserError, match="nw:2"):
        own.p_value(measure("chrf++", texts["poor"], texts["reference"]))


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_a_score_without_statistics_is_measured_again(texts, tmp_path, name):
    figures, kept = metrics.score(metrics.read_aligned(texts["good"], texts["reference"]), "en", "char", [])
    write_json(tmp_path / "0.json", figures)
    old = SimpleNamespace(statistics={}, hypothesis="good", reference="reference", scores="0.json")
    assert Measurement.of(tmp_path, old, name) == kept[name]


def test_a_system_that_says_nothing_scores_zero(texts, tmp_path):
    scores = score(write(tmp_path / "mute", [""] * 120), texts["reference"], "en", "13a", ["en"])
    assert (scores["bleu"], scores["interval"], scores["chrf"]) == (0, [0, 0], 0)


VIETNAMESE = [f"Hôm qua {n} đứa trẻ đã đi tàu đến thành phố." for n in range(20)]


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD"), ("NFC", "NFC")])
def test_both_sides_are_normalised_and_the_signature_says_so(tmp_path, forms):
    hypothesis, reference = (
        write(tmp_path / str(n), [unicodedata.normalize(form, line) for line in VIETNAMESE])
        for n, form in enumerate(forms)
    )
    ours = score(hypothesis, reference, "vi", "13a", ["en"])
    bleu, chrf = sacrebleu(reference, "-i", hypothesis, "-m", "bleu", "chrf")
    assert [ours["bleu"], ours["chrf"]] == pytest.approx([100, 100])
    assert [ours["plain_bleu"], ours["plain_chrf"]] == pytest.approx([bleu["score"], chrf["score"]], abs=1e-5)
    assert {ours[name].endswith("|norm:nfc") for name in ("signature", "chrf_signature")} == {"NFD" in forms}
    assert "bs:1000" in ours["signature"]


def test_blank_output_is_off_target(tmp_path):
    blank, reference = write(tmp_path / "blank", [""] * 20), write(tmp_path / "vi", VIETNAMESE)
    assert score(blank, reference, "vi", "13a", ["en", "vi"])["off_target"] == 1


def test_no_rate_is_given_if_the_reference_itself_seems_off_target(tmp_path):
    text = write(tmp_path / "ms", ["Kemarin lima anak pergi ke kota dengan kereta api."] * 5)
    scores = score(text, text, "ms", "13a", ["id", "ms"])
    assert trusted_off_target(scores["off_target"], scores["reference_off_target"]) is None


def test_unequal_files_are_refused(texts, tmp_path):
    with pytest.raises(UserError, match="120"):
        score(write(tmp_path / "short", ["a"]), texts["reference"], "en", "13a", [])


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
    assert beats(Metric("bleu", "BLEU"), 30, scores, p_values) == earned
    errors = {name: 100 - value for name, value in scores.items()}
    assert beats(Metric("ter", "TER", higher_is_better=False), 70, errors, p_values) == earned


def test_korean_is_scored_as_sacrebleu_scores_it(tmp_path):
    reference = write(tmp_path / "ko", ["어제 다섯 명의 아이들이 기차를 타고 도시에 갔습니다."] * 3)
    hypothesis = write(tmp_path / "own", ["어제 다섯 아이들은 기차를 타고 도시로 갔습니다."] * 3)
    ours = score(hypothesis, reference, "ko", Language.parse("kor_Hang").metric, [])
    theirs = sacrebleu(reference, "-i", hypothesis, "-l", "en-ko", "--confidence")
    assert (ours["bleu"], ours["signature"]) == (
        pytest.approx(theirs["score"], abs=1e-5),
        theirs["signature"],
    )
    assert Language.parse("ko").metric == "ko-mecab"
