import pytest
from sacrebleu.metrics.bleu import BLEU

from orchestrator.languages import Language, same_language
from orchestrator.messages import UserError


@pytest.mark.parametrize(
    "row",
    [
        ("no", "no", "Latn", "Norwegian", True, "none", "13a"),
        ("pt-BR", "pt", "Latn", "Portuguese", True, "moses", "13a"),
        ("ger", "de", "Latn", "German", True, "moses", "13a"),
        ("ru-Latn", "ru", "Latn", "Russian", True, "none", "13a"),
        ("tl", "fil", "Latn", "Filipino", True, "none", "13a"),
        ("zh_Hant", "zh", "Hant", "Chinese", False, "jieba", "zh"),
        ("zh-TW", "zh", "Hant", "Chinese", False, "jieba", "zh"),
        ("ja", "ja", "Jpan", "Japanese", False, "mecab", "ja-mecab"),
        ("khm", "km", "Khmr", "Khmer", False, "icu", "char"),
        ("ka", "ka", "Geor", "Georgian", False, "none", "intl"),
        ("qqq", "qqq", "Zzzz", "qqq", False, "none", "intl"),
    ],
)
def test_defaults(row):
    it = Language.parse(row[0])
    assert (it.code, it.base, it.script, it.name, it.cased, it.tokenizer, it.metric) == row


@pytest.mark.parametrize("code", ["uk", "sw", "yo", "ha", "am", "km", "bn", "ca"])
def test_moses_is_kept_from_languages_that_it_damages(code):
    assert Language.parse(code).tokenizer != "moses"


@pytest.mark.parametrize(("code", "word"), [("bn", "বাংলা"), ("hi", "हिन्दी"), ("yo", "ọ̀rọ̀")])
def test_word_metrics_keep_combining_marks(code, word):
    assert BLEU(tokenize=Language.parse(code).metric).tokenizer(word) == word


@pytest.mark.parametrize("code", ["", "d", "german", "de/../x", "de\n", "de-", "12"])
def test_what_is_no_code(code):
    with pytest.raises(UserError, match="not a language code"):
        Language.parse(code)


def test_same_language():
    assert all(same_language(a, b) for a, b in [("deu", "DE-at"), ("tl", "fil"), ("no", "nb")])
    assert not any(same_language(a, b) for a, b in [("id", "ms"), ("de", "a sentence")])
