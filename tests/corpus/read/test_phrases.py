import pytest

from orchestrator.corpus.read.phrases import generate
from orchestrator.messages import UserError

LANGUAGES = ["en", "de", "ru", "fr", "bn", "tl", "id", "ja", "km", "ms", "vi", "zh"]


def test_lines_are_short_and_distinct_from_a_small_vocabulary():
    sides = list(zip(*generate(4000, 1, LANGUAGES), strict=True))
    assert len(set(sides)) == len(LANGUAGES)
    assert all(len(set(side)) > 3900 for side in sides)
    assert max(len(line.split()) for line in sides[0]) <= 12
    assert len({word.strip(",.") for line in sides[0] for word in line.split()}) < 100


def test_meaning_depends_on_seed_and_row_alone():
    german = [de for (de,) in generate(50, 3, ["de"])]
    assert [de for _, de in generate(80, 3, ["ja", "de"])][:50] == german
    assert [de for (de,) in generate(50, 4, ["de"])] != german


@pytest.mark.parametrize("code", ["no", "pt-BR", "zh_Hant", "deu", "fil", "sw", "ha", "sr-Latn", "de-JP"])
def test_other_locales(code):
    assert len(set(generate(100, 1, [code]))) > 95


def test_unknown_language():
    with pytest.raises(UserError, match=r"'qqq'.*CLDR"):
        list(generate(1, 1, ["en", "qqq"]))
