import pytest

from orchestrator.corpus.identify import check, off_target
from orchestrator.corpus.phrases import generate
from orchestrator.messages import UserError

TEXT = {
    "de": "Gestern sind {} Kinder mit dem Zug in die Stadt gefahren.",
    "en": "Yesterday {} children went to the city by train.",
    "fr": "Hier, {} enfants sont allés en ville par le train.",
    "id": "Kemarin {} anak pergi ke kota dengan kereta api.",
    "da": "I går tog {} børn med toget ind til byen.",
    "hr": "Jučer je {} djece otišlo vlakom u grad.",
}


@pytest.fixture
def run(tmp_path):
    def run(sides):
        for code, text in sides.items():
            text = [TEXT[text].format(n) for n in range(20)] if isinstance(text, str) else text
            (tmp_path / code).write_text("".join(line + "\n" for line in text))
        try:
            check("news", {code: tmp_path / code for code in sides}, ["de", "en"])
        except UserError as error:
            return str(error)
        return None

    return run


def test_swapped_sides(run):
    message = run({"de": "en", "en": "de"})
    assert "swapped" in message and "data.news.check_language: false" in message


def test_wrong_language(run):
    assert "'de' side is in French" in run({"de": "fr", "en": "en"})


@pytest.mark.parametrize(
    "sides",
    [
        {"deu": "de", "en-GB": "en"},
        {"ms": "id", "nb": "da", "sr": "hr"},
        {"qqq": "en", "hi-Latn": "id"},
        {"de": ["Main Page", "New York", "The Beatles", "Star Wars", "Pink Floyd", "12", ""]},
    ],
)
def test_no_alarm_where_the_identifier_cannot_be_sure(run, sides):
    assert run(sides) is None


def test_generated_phrases_raise_no_alarm(run):
    languages = ["en", "de", "ru", "fr", "bn", "tl", "id", "ja", "km", "ms", "vi", "zh", "sw", "ha", "no"]
    assert run(dict(zip(languages, zip(*generate(300, 1, languages), strict=True), strict=True))) is None


def test_off_target():
    lines = [TEXT["de"]] * 3 + [TEXT["en"], "", "12 %"]
    assert off_target(lines, "de", ["en", "qqq"]) == 0.25
    assert off_target([TEXT["id"]], "ms", ["en", "ms"]) == 0
    assert off_target([TEXT["en"]], "fil", ["en"]) == 1
    assert off_target(lines, "qqq", ["en", "de"]) is None
