import re
from functools import cache

import pytest
import sacremoses
from hypothesis import example, given, settings
from hypothesis import strategies as st
from text_tools import LINES, corpus, refusal, write

from orchestrator.corpus.text.tokenizers import TOKENIZERS, load
from orchestrator.languages import Language

FRAGMENTS = [*" " * 6, *"..,,''`-\"(&<\xa0", "a", "B", "s", "5", "No", "Mr", "U.S", "é", "DOTMULTI", "日"]
FUZZ = st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join)


@cache
def tokenizer(name, code="en"):
    return load(name, Language.parse(code))


@cache
def stock(code):
    """sacremoses, but for the final full stop."""
    moses = sacremoses.MosesTokenizer(code)
    prefixes = moses.handles_nonbreaking_prefixes
    moses.handles_nonbreaking_prefixes = lambda text: re.sub(r"(?<=\S)\.$", " .", prefixes(text))
    return moses


@pytest.mark.parametrize("code", ["en", "de", "fr"])
@settings(max_examples=300)
@given(line=FUZZ | LINES)
@example(line="dogs' 'tis No. 5, Mr. B. said.'")
def test_moses_tokens_are_those_of_sacremoses(code, line):
    expected = " ".join(stock(code).tokenize(line)).replace("▁", "&#9601;")
    assert tokenizer("moses", code).tokenize(line) == expected


def test_moses_splits_the_final_stop_as_perl_does():
    assert tokenizer("moses").tokenize("The U.S. is the U.S.") == "The U.S. is the U.S ."


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("en", 'He said, "It\'s R & D [sic]."'),
        ("en", "I don’t know."),
        ("fr", "Qu’a vu l’homme aujourd’hui ?"),
    ],
)
def test_moses_round_trip(code, line):
    moses = tokenizer("moses", code)
    assert moses.detokenize(moses.tokenize(line)) == line


@pytest.mark.parametrize("name", TOKENIZERS)
@given(line=LINES)
def test_no_token_can_steer_a_model_and_no_character_is_lost(name, line):
    tokens = tokenizer(name).tokenize(line)
    assert tokens == " ".join(tokens.split())
    assert not re.search("[<>▁]|@@", tokens)
    assert "".join(tokenizer(name).detokenize(tokens).split()) == "".join(line.split())


@pytest.mark.parametrize("name", ["mecab", "jieba", "icu", "raw"])
@given(line=LINES)
def test_segmenters_and_raw_text_restore_the_spacing(name, line):
    assert tokenizer(name).detokenize(tokenizer(name).tokenize(line)) == line.strip()


@pytest.mark.parametrize(
    ("code", "line", "tokens"),
    [
        ("ja", "私は学生です", "私 は 学生 です"),
        ("zh", "我们喜欢 北京", "我们 喜欢 &#32; 北京"),
        ("km", "ខ្ញុំ\u200bទៅផ្សារ", "ខ្ញុំ\u200b ទៅ ផ្សារ"),
    ],
)
def test_segmenters_find_words(code, line, tokens):
    assert corpus(
        "tokenize", "--lang", code, "--tokenizer", Language.parse(code).tokenizer, lines=[line]
    ) == [tokens]


def test_a_command_sees_plain_text_both_ways():
    lines = ["<2de>,a@@", "", "ü"]
    tokens = corpus("tokenize", "--lang", "sw", "--command", "sed 's/,/  , /'", lines=lines)
    assert tokens == ["&lt;2de&gt; , a@&#64;", "", "ü"]
    assert corpus("detokenize", "--lang", "sw", "--command", "sed 's/> , />,/'", lines=tokens) == lines


@pytest.mark.parametrize(
    ("command", "message"), [("grep .", "given 2 lines and printed 1"), ("false | cat", "exit status 1")]
)
def test_a_faulty_command_is_caught(command, message):
    assert message in refusal("tokenize", "--lang", "en", "--command", command, lines=["a", ""])


def test_one_tokenizer_must_be_chosen():
    assert "either" in refusal("tokenize", "--lang", "en")


def round_trip(folder, code, name, lines):
    returned = [tokenizer(name, code).detokenize(tokenizer(name, code).tokenize(line)) for line in lines]
    options = ["--lang", code, "--metric", Language.parse(code).metric]
    return ["round-trip", *options, "--reference", write(folder / "dev", lines)], returned


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("uk", "Сім'я купила п'ять м'ячів."),
        ("sw", "Ng'ombe wako ng'ambo ya mto."),
        ("yo", "Ọ̀rọ̀ náà dára púpọ̀."),
        ("km", "ខ្ញុំចង់ទៅផ្សារ"),
    ],
)
def test_round_trip_stops_moses_where_it_does_damage(tmp_path, code, line):
    arguments, returned = round_trip(tmp_path, code, "moses", [line] * 3)
    message = refusal(*arguments, lines=returned)
    assert f"text.tokenizers.{code}" in message
    assert line in message
    arguments, returned = round_trip(tmp_path, code, Language.parse(code).tokenizer, [line] * 3)
    assert corpus(*arguments, lines=returned) == []


def test_round_trip_allows_tokenized_text_but_not_other_case_or_fewer_lines(tmp_path):
    arguments, returned = round_trip(tmp_path, "en", "moses", ["John 's dog does n't say \" hi \" ."] * 5)
    assert corpus(*arguments, lines=returned) == []
    assert "text.truecase" in refusal(*arguments, lines=[line.lower() for line in returned])
    assert "5 lines, but 4" in refusal(*arguments, lines=returned[1:])


@pytest.mark.parametrize("code", ["en", "de", "ru"])
def test_real_news(tmp_path, shared_data, code):
    path = min(shared_data.glob(f"newstest/*.{code}.sgm"))
    news = re.findall(r"<seg[^>]*>(.*)</seg>", path.read_text(encoding="utf-8"))[:1000]
    assert [tokenizer("moses", code).tokenize(line).split() for line in news] == list(
        map(stock(code).tokenize, news)
    )
    arguments, returned = round_trip(tmp_path, code, "moses", news)
    assert corpus(*arguments, lines=returned) == []
