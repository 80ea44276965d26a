import pytest

from orchestrator.corpus.read.phrases import generate
from orchestrator.corpus.text.identify import check_language, off_target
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
            check_language("news", {code: tmp_path / code for code in sides}, ["de", "en"])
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
    assert off_target(lines, "de", ["en", "de"]) == 0.4
    assert off_target([TEXT["id"]], "ms", ["en", "ms"]) == 0
    assert off_target([TEXT["en"]], "fil", ["en"]) == 1


def test_a_line_without_words_is_off_target_unless_its_reference_has_none():
    references = [TEXT["de"]] * 4 + ["12 %"]
    assert off_target(["", " ", ". . .", TEXT["de"], "12 %"], "de", ["en"], references) == 0.75


@pytest.mark.parametrize(
    ("language", "other"), [("qqq", "de"), ("de", "qqq"), ("zh-TW", "zh-CN"), ("pt", "pt-BR"), ("nb", "no")]
)
def test_no_rate_where_the_identifier_cannot_tell(language, other):
    assert off_target([TEXT["de"]], language, ["en", language, other]) is None


LINES = [f"Abaana {n} baagenda mu kibuga n'eggaali y'omukka." for n in range(100)]
NAMES = [f"Apollo {n}" for n in range(100)]


@pytest.mark.parametrize(
    "sides",
    [
        {"qqq": LINES, "qqr": LINES},
        {"qqq": NAMES, "qqr": NAMES},
        {
            "qqq": LINES,
            "qqr": [line.upper().replace(".", " .") for line in ["A header", *LINES[:-3], "a", "b"]],
        },
        {"ms": "id", "id": "id"},
        {"en-US": "en", "en-GB": "en"},
    ],
)
def test_one_text_on_both_sides(run, sides):
    assert "the same text" in run(sides)


def test_one_text_on_both_sides_of_one_part(tmp_path):
    paths = {code: tmp_path / code for code in ("qqq", "qqr")}
    for code, path in paths.items():
        path.write_text("".join(f"{line}\n" for line in [*(code + line for line in LINES), *LINES[:10]]))
    (tmp_path / "report.json").write_text('{"parts": [100, 10]}')
    with pytest.raises(UserError, match=r"Part 2 .* same text"):
        check_language("news", paths, [], tmp_path / "report.json")


def test_sides_may_share_much(run):
    assert run({"qqq": LINES, "qqq-BR": [*LINES[:95], *(f"{line} Nnyo." for line in LINES[95:])]}) is None
    assert run({"qqq": NAMES, "qqr": [*NAMES[:85], *(f"Apolo {n}" for n in range(15))]}) is None
