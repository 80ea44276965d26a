import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_tools import LINES, attempt, corpus, read, refusal, shell, write

from orchestrator.corpus.text.escaping import unescape

PIECES = "sed '1d; s/ //; s/$/@@/; s,</w>@@,,' codes"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["a 18", "b 8", "c 2"]),
        (["--temperature", "inf"], ["a 24", "b 8", "c 8"]),
        (["--temperature", "2"], ["a 20", "b 8", "c 4"]),
        (["--cap", "4"], ["a 10", "b 4", "c 2"]),
    ],
)
def test_words_are_counted_over_the_mixture(tmp_path, options, expected):
    paths = [
        write(tmp_path / name, lines)
        for name, lines in [("1", ["b a a"] * 8), ("2", ["c a", ""] * 2), ("3", [])]
    ]
    corpus("count-words", "--output", tmp_path / "counts", *options, *paths)
    assert read(tmp_path / "counts") == expected


def test_vocabulary(tmp_path):
    options = ["--counts", write(tmp_path / "counts", ["ba 17"]), "--tag", "<2de>", "--continued", "{}@@"]
    corpus("vocabulary", "--output", tmp_path / "v", *options, lines=["<unk>", "ba", "b@@", "ba"])
    assert read(tmp_path / "v") == ["<2de>", "ba", "b@@", "a", "a@@", "b"]


@pytest.mark.parametrize("mode", [[], ["--by-word"]])
def test_segment_counts_what_a_model_cannot_take(tmp_path, mode):
    options = [
        "--vocabulary",
        write(tmp_path / "v", ["a@@", "b"]),
        "--report",
        tmp_path / "r",
        "--max-length",
        3,
    ]
    result = attempt("segment", *options, *mode, "--", "sed", "s/a/a@@ /g", lines=["ab ac", "", "ab b"])
    assert result.stdout == "a@@ b a@@ c\n\na@@ b b\n"
    assert json.loads((tmp_path / "r").read_text()) == {"lines": 3, "pieces": 7, "unknown": 1, "too_long": 1}
    assert "1 of 7 pieces" in result.stderr
    assert "printed 1" in refusal("segment", *options, *mode, "--", "sed", "1d", lines=["a", "b"])


@settings(max_examples=5)
@given(lines=st.lists(LINES, min_size=40, max_size=60), name=st.sampled_from(["moses", "icu", "none"]))
def test_any_text_keeps_its_alignment_to_the_model_and_back(tmp_path_factory, lines, name):
    folder = tmp_path_factory.mktemp("text")
    lines = ["The the house house", *lines]
    tokens = write(folder / "tokens", corpus("tokenize", "--lang", "en", "--tokenizer", name, lines=lines))
    corpus("learn-truecaser", "--output", folder / "case", tokens)
    cased = corpus("truecase", "--model", folder / "case", lines=read(tokens))
    corpus("count-words", "--output", folder / "counts", write(folder / "cased", cased))
    shell(
        f"""subword-nmt learn-bpe --dict-input -s 30 < counts > codes
        subword-nmt apply-bpe -c codes < cased > stock
        {PIECES} | orch corpus vocabulary --output vocabulary --counts counts --continued '{{}}@@'""",
        folder,
    )
    tool = ["subword-nmt", "apply-bpe", "-c", folder / "codes"]
    segmented = corpus(
        "segment", "--vocabulary", folder / "vocabulary", "--by-word", "--", *tool, lines=cased
    )
    assert segmented == read(folder / "stock")
    assert set(" ".join(segmented).split()) <= set(read(folder / "vocabulary"))

    model = ["--output", folder, "--tag-position", "both", "--max-length", 1000]
    numbers = write(folder / "numbers", range(len(lines)))
    corpus("mix", *model, "--seed", 1, "--part", "all", "<2de>", folder / "stock", numbers)
    mixed = dict(zip(map(int, read(folder / "target.txt")), read(folder / "source.txt"), strict=True))
    assert mixed == {number: f"<2de> {line} <2de>" for number, line in enumerate(segmented) if line}

    corpus("feed", *model, "--job", "<2de>", folder / "stock")
    collected = corpus("collect", "--feed", folder, "--job", 0, folder / "source.1.txt")
    words = [line.replace("@@ ", "") for line in collected]
    assert words == cased
    assert [unescape(line).lower().split() for line in words] == [
        unescape(t).lower().split() for t in read(tokens)
    ]


def test_the_same_bytes_for_any_cores_locale_and_hash_seed(tmp_path):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdeÄö", k=chance.randint(1, 9))) for _ in range(60_000)]
    write(tmp_path / "raw", (" ".join(chance.choices(words, k=12)).capitalize() for _ in range(15_000)))
    script = """mkdir $ORCH_THREADS; cd $ORCH_THREADS
        orch corpus tokenize --lang de --tokenizer moses < ../raw > tokens
        orch corpus learn-truecaser --output case tokens tokens
        orch corpus count-words --output counts tokens
        orch corpus truecase --model case < tokens |
            orch corpus segment --vocabulary counts --by-word --report report -- sed 's/b/@@ b/' > pieces
        orch corpus feed --output fed --max-length 25 --tag-position start --job '<2de>' pieces
        orch corpus mix --output mixed --seed 1 --max-length 25 --tag-position start \
            --part a '<2de>' pieces tokens"""
    shell(script, tmp_path, ORCH_THREADS="1", PYTHONHASHSEED="1", LC_ALL="C.UTF-8")
    shell(script, tmp_path, ORCH_THREADS="3", PYTHONHASHSEED="2", LC_ALL="C", PYTHONIOENCODING="ascii")
    shell("diff -rq 1 3", tmp_path)
    assert len(read(tmp_path / "3" / "pieces")) == 15_000
