import pytest
from text_tools import corpus, refusal, write

NEWS = [
    "The man saw the new house in New York .",
    "New cars are new : the old ones are not . The end",
    "&quot; The man likes Paris , &quot; said the man .",
]
PHRASES = ["in May in Paris", "Monday in May", "may it be Monday", "in May", "it may be"]


def learn(folder, lines):
    corpus("learn-truecaser", "--output", folder / "model", write(folder / "train", lines))
    return folder / "model"


def detruecase(model, lines):
    return corpus("detokenize", "--lang", "en", "--tokenizer", "none", "--truecaser", model, lines=lines)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The man", "the man"),
        ("New cars in New York", "new cars in New York"),  # a known form stays in mid-sentence
        ("in PARIS THE man", "in Paris the man"),  # an unknown one does not
        ("Zebras ! ( New : &quot; New", "Zebras ! ( new : &quot; new"),
        ("", ""),
    ],
)
def test_truecasing_follows_moses(tmp_path, line, expected):
    assert corpus("truecase", "--model", learn(tmp_path, NEWS), lines=[line]) == [expected]


@pytest.mark.parametrize("lines", [["A Bill", "A bill", "Bill a"], ["Bill a", "A bill", "A Bill"]])
def test_lower_case_wins_a_tie(tmp_path, lines):
    assert corpus("truecase", "--model", learn(tmp_path, lines), lines=["Bill"]) == ["bill"]


def test_capitals_return_where_the_corpus_has_them(tmp_path):
    lines = ["&quot; the man : the end . the end", "«ǆem»"]
    assert detruecase(learn(tmp_path, NEWS), lines) == ['" The man : the end . The end', "«ǅem»"]


@pytest.mark.parametrize("lines", [PHRASES, [line.lower().replace("&quot;", "(") for line in NEWS]])
def test_a_corpus_without_sentence_case_is_left_alone(tmp_path, lines):
    model = learn(tmp_path, lines)
    assert corpus("truecase", "--model", model, lines=lines) == lines
    assert detruecase(model, lines) == lines


def test_another_tools_model_is_refused(tmp_path):
    assert "learn-truecaser" in refusal("truecase", "--model", write(tmp_path / "model", ["the (2/2)"]))


def test_a_quotation_gets_its_capital_and_a_case_ending_does_not(tmp_path):
    lines = ["« the man » . » the end", "„ the man : „ the end", "EU : n man : the end"]
    expected = ["« The man » . » the end", "„ The man : „ The end", "EU : n man : The end"]
    assert detruecase(learn(tmp_path, [NEWS[0], "The end : The man"]), lines) == expected
