import gzip
import json

import pytest
from sacrebleu import corpus_bleu
from staged import plan_of
from text_tools import attempt, corpus, refusal, write

from orchestrator.corpus.read.phrases import generate
from orchestrator.corpus.text import spacing
from orchestrator.languages import MOSES

HARD = [
    ("de", "Um 10:30 Uhr geht’s los, bring Brot und/oder Käse."),
    ("en", "“Mind the step!” he said. “It is wet.”"),
    ("et", "Me sõitsime eile Bordeaux'sse rongiga."),
    ("et", "Ta luges Shakespeare'i näidendit terve õhtu."),
    ("et", "Mu õde elab Marseille’s väikeses korteris."),
    ("et", "Ilm oli Cambridge’is külm ja märg."),
    ("pl", "Kot o imieniu „Pirat” śpi, a pies „Burek” szczeka."),
    ("ru", "Бабушка сказала: «Чай уже остыл», и мы закрыли окно."),
    ("en", "Found %d files in %s."),
    ("en", "See https://example.com/a/b_c?x=1&y=2#top, or www.example.org/help."),
    ("en", "Write to jo_ann@example.com by 10:30: we won’t wait for the boys’ bus."),
    ("de", "Es wurden %d Dateien auf http://example.de:8080/x gefunden."),
    ("fi", "Hän on EU:n johtaja."),
    ("fr", "Il dit : « C’est l’heure », à 10:30 !"),
]


def learned(folder, code, lines):
    """The options with which `detokenize` follows these lines."""
    corpus("learn-spacing", "--lang", code, "--output", folder / "spacing", write(folder / "raw", lines))
    return ["--spacing", folder / "spacing"]


def tokenized(code, lines):
    return corpus("tokenize", "--lang", code, "--tokenizer", "moses", lines=lines)


def detokenized(code, tokens, *options):
    return corpus("detokenize", "--lang", code, "--tokenizer", "moses", *options, lines=tokens)


def unpacked(path):
    return [" ".join(line.split()) for line in gzip.decompress(path.read_bytes()).decode().splitlines()]


@pytest.mark.parametrize(("code", "line"), HARD)
def test_hard_lines_come_back_with_no_model_and_with_one_that_never_saw_their_like(tmp_path, code, line):
    model = learned(tmp_path, code, [row[0] for row in generate(100, 1, [code])])
    for options in ([], model):
        assert detokenized(code, tokenized(code, [line]), *options) == [line]


@pytest.mark.parametrize("code", sorted(set().union(*MOSES.values())))
def test_a_perfect_translation_of_unseen_news_scores_99(tmp_path, shared_data, code):
    news = unpacked(shared_data / f"ntrex/news.{code}.gz")
    model = learned(tmp_path, code, news[500:])
    assert corpus_bleu(detokenized(code, tokenized(code, news[:500]), *model), [news[:500]]).score >= 99
    hard = [line for language, line in HARD if language == code]
    assert detokenized(code, tokenized(code, hard), *model) == hard


@pytest.mark.parametrize("code", ["de", "en", "fr"])
def test_captions_do_not_spoil_the_rules(tmp_path, shared_data, code):
    model = learned(tmp_path, code, unpacked(shared_data / f"multi30k/task1/raw/train.{code}.gz"))
    hard = [line for language, line in HARD if language == code]
    assert detokenized(code, tokenized(code, hard), *model) == hard


def test_the_habits_of_a_corpus_overrule_the_rules(tmp_path):
    model = learned(tmp_path, "fr", ["Il dit «oui»!", "Elle dit «non»!"] * 2)
    assert detokenized("fr", ["un « mot » !"], *model) == ["un «mot»!"]


def test_tokenized_lines_teach_nothing(tmp_path):
    model = learned(tmp_path, "en", ["Yes , it is ( so ) ."] * 9)
    assert detokenized("en", ["No , it is ( not ) ."], *model) == ["No, it is (not)."]


def test_a_long_corpus_is_sampled_from_end_to_end(tmp_path):
    seen, lines = [], [str(n) for n in range(3 * spacing.SAMPLE)]
    spacing.learn([write(tmp_path / "raw", lines)], "en", lambda line: seen.append(line) or [line])
    assert len(seen) <= spacing.SAMPLE and int(seen[-1]) > len(lines) - 5


def test_a_wrong_model_or_tokenizer_is_refused(tmp_path):
    options = ["detokenize", "--lang", "en", "--spacing", write(tmp_path / "model", ["x"]), "--tokenizer"]
    assert "learn-spacing" in refusal(*options, "moses") and "needs" in refusal(*options, "none")


def test_spacing_is_learned_from_training_text_alone_and_used_everywhere():
    plan = plan_of("currey2019", "demo")
    step = plan.step("spacing.ru")
    assert step.needs and all(plan.steps[need].kind == "clean" for need in step.needs)
    checks = [s for s in plan.steps.values() if s.name.startswith("check-round-trip.") and ".ru." in s.name]
    assert checks and all(step.dir in check.needs and check.makes == ["report.json"] for check in checks)
    assert step.dir in plan.step("score.combined.direct").needs
    assert plan.exports["combined"].copies["spacing/ru.json"] == f"{step.dir}/spacing.json"


def judged(folder, code, reference, returned):
    options = ["--reference", write(folder / "dev", reference), "--report", folder / "report.json"]
    return attempt("round-trip", "--lang", code, "--metric", "13a", *options, lines=returned)


def test_the_round_trip_judges_spacing_and_reports_the_ceiling(tmp_path):
    good, bad = "Он сказал «да» и ушёл домой.", "Он сказал « да » и ушёл домой."
    assert "text.tokenizers.ru" in judged(tmp_path, "ru", [good] * 5, [bad] * 5).stderr
    assert judged(tmp_path, "ru", [good] * 5, [bad] * 5).exit_code == 2
    returned = [bad] * 3 + [good] * 47
    result = judged(tmp_path, "ru", [good] * 50, returned)
    assert result.exit_code == 0 and bad in result.stderr
    ceiling = round(corpus_bleu(returned, [[good] * 50]).score, 1)
    assert json.loads((tmp_path / "report.json").read_text()) == {"language": "ru", "bleu": ceiling}


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("et", [line for code, line in HARD if code == "et"]),
        ("de", ["So geht ' s , sagt er ."] * 9),
        ("de", ["Ja"]),
    ],
)
def test_ordinary_references_pass_the_round_trip(tmp_path, code, lines):
    assert judged(tmp_path, code, lines, detokenized(code, tokenized(code, lines))).exit_code == 0
