import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tools import LINES

from orchestrator.corpus.read.phrases import generate
from orchestrator.export.sentences import join, sentences
from orchestrator.languages import Language


@pytest.mark.parametrize(
    ("code", "marked"),
    [
        ("de", "7. Mai, 6 Kilometer. |8. März, 4 Meter."),
        ("de", "Dr. Meier kam z. B. am 3. Oktober. |„Wirklich?“ fragte sie. |Ja!"),
        ("en", 'Mr. J. K. Smith left the U.S. Army on May 7. |"Go!" she said. |😀 Fine.'),
        ("en", "1. Open the door."),
        ("en", "a dog is running. |a cat sits."),
        ("ru", "А. С. Пушкин жил на ул. Мойке. |Да."),
        ("el", "Τι κάνεις; |Καλά."),
        ("hi", "यह घर है। |वह राम है।"),
        ("km", "ខ្ញុំទៅផ្សារ។ |គាត់នៅផ្ទះ។"),
        ("ja", "今日は晴れ。|「行こう。」と言った。|明日は？"),
        ("zh-TW", "你好。|他說：“走吧。”|我們走了！"),
    ],
)
def test_a_line_is_cut_into_its_sentences_and_joined_again(code, marked):
    line, language = marked.replace("|", ""), Language.parse(code)
    assert sentences(line, language) == [part.strip() for part in marked.split("|")]
    assert join(sentences(line, language), language) == line


@given(st.lists(LINES | st.sampled_from([". ", "。", "!", " A", '"', "7. ", "— ", "longer. "])).map("".join))
def test_no_character_is_lost(line):
    parts = sentences(line, Language.parse("de"))
    assert all(parts) and "".join("".join(parts).split()) == "".join(line.split())


@pytest.mark.parametrize("code", ["de", "en", "ru", "cs", "lt", "lv", "hu", "fi", "ja"])
def test_the_phrases_of_the_demo_stay_whole(code):
    for (line,) in generate(200, 1, [code]):
        assert sentences(line, Language.parse(code)) == [line]


@pytest.mark.parametrize("code", ["de", "en", "fr"])
def test_joined_captions_come_apart(shared_data, code):
    text = gzip.decompress((shared_data / f"multi30k/task1/raw/val.{code}.gz").read_bytes()).decode()
    captions = [line.strip() for line in text.splitlines() if line.endswith(".")]
    found = sentences(" ".join(captions), Language.parse(code))
    assert len(set(found) & set(captions)) > 0.98 * len(captions)
