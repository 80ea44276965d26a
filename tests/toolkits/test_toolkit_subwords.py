"""The subword toolkits that need an environment, through their templates."""

import random
import subprocess
from collections import Counter

import pytest
from test_toolkit_contract import WORDS, Run, install, write_experiment

from orchestrator.corpus.text.tokenizers import Raw
from orchestrator.plan.toolkits import Toolkits
from orchestrator.run.environments.environment import Environment, copy_toolkit

pytestmark = pytest.mark.slow
TAGS = ["<2ja>", "<bt>"]
ODD = ["snake_case _ __ back\\slash \\u \\10; a@ @ &lt;b&gt; 'quoted' ｆｕｌｌ ﬁ", "", "বাংলা ভাষা 🙂 unseen"]


def sentences():
    """Text without spaces."""
    chance = random.Random(1)
    words = [
        "".join(chance.choices("あいうえおかきくけこ東京大学語", k=chance.randint(2, 4))) for _ in range(200)
    ]
    return ["".join(chance.choices(words, k=5)) for _ in range(500)]


class Subwords:
    def __init__(self, name, folder, lossless=False):
        install(name)
        self.toolkits, self.folder, self.lossless = Toolkits(), folder, lossless
        self.toolkit = self.toolkits[name]
        copy_toolkit(self.toolkit, folder)
        Environment.of(self.toolkit).link_commands(folder / "bin")

    def run(self, operation, lines=(), **values):
        if operation != "segment":
            values["lossless"] = self.lossless
        body = self.toolkits.render(self.toolkit, operation, out=".", work=".", subwords=".", **values)
        command = ["bash", "-euo", "pipefail", "-c", f"export PATH=bin:$PATH LC_ALL=C.UTF-8\n{body}"]
        text = "".join(f"{line}\n" for line in lines)
        return subprocess.check_output(command, input=text, cwd=self.folder, text=True).split("\n")[:-1]

    def learn(self, lines, merges=None, size=None, repeat=1):
        counts = Counter(" ".join(lines).split()).most_common()
        (self.folder / "counts").write_text("".join(f"{word} {count * repeat}\n" for word, count in counts))
        self.run("learn", counts="counts", merges=merges, size=size, tags=TAGS)
        return (self.folder / "vocabulary.txt").read_text().splitlines()


@pytest.fixture(params=["sentencepiece", "t2t"])
def subwords(request, tmp_path):
    return Subwords(request.param, tmp_path)


def test_text_is_split_into_known_pieces_and_comes_back(subwords):
    text = [*sentences(), *ODD]
    vocabulary = subwords.learn(text[:-1], merges=150)
    assert vocabulary[:2] == TAGS
    assert len(set(vocabulary)) == len(vocabulary) == len(" ".join(vocabulary).split())
    segmented = subwords.run("segment", text)
    pieces = " ".join(segmented[:-1]).split()
    assert set(pieces) <= set(vocabulary)
    assert 3 * len(text) < len(pieces) < 0.7 * len("".join(text))
    assert subwords.run("desegment", segmented) == text


@pytest.mark.parametrize("repeat", [1, 100_000])
def test_merges_come_on_top_of_the_alphabet_and_size_is_the_whole(subwords, repeat):
    alphabet = len(subwords.learn(sentences(), size=1, repeat=repeat))
    assert 85 <= len(subwords.learn(sentences(), merges=100, repeat=repeat)) - alphabet <= 100
    assert 100 <= len(subwords.learn(sentences(), size=120, repeat=repeat)) - len(TAGS) <= 120


def test_a_tiny_corpus_gives_what_it_has(subwords):
    subwords.learn(["ab ab abc"], size=8000)
    assert len(subwords.run("segment", ["ab"])[0].split()) == 1


def test_a_line_break_that_a_t2t_model_spells_makes_no_line(tmp_path):
    spelled = ["a@@ \\@@ 1@@ 0@@ ;@@ b \\55296;"]
    assert Subwords("t2t", tmp_path).run("desegment", spelled) == ["a b ?"]


def test_lossless_text_comes_back_in_known_pieces_whatever_was_learned(tmp_path):
    chance = random.Random(2)
    parts = [
        *" \xa0\u202f\u3000\u200b@▁▅⁇\ufffd&<>🙂ﬁ²",
        "  ",
        "@@",
        "<0x41>",
        "<unk>",
        "&#32;",
        "東京",
        "👩\u200d🔬",
    ]
    text = ["".join(chance.choices(parts, k=8)).strip() for _ in range(300)]
    text += [*ODD, "https://example.org/a?b=1&c=%20#d"]
    subwords = Subwords("sentencepiece", tmp_path, lossless=True)
    vocabulary = subwords.learn(sentences(), merges=150)
    segmented = subwords.run("segment", map(Raw().tokenize, text))
    assert set(" ".join(segmented).split()) <= set(vocabulary)
    assert [*map(Raw().detokenize, subwords.run("desegment", segmented))] == text
    assert subwords.run("desegment", ["▁ a <0x0A> b <0x0D> <0xE2> <0x80> <0xA8> c <0xFF>"]) == ["a b c\ufffd"]


def test_a_model_learns_on_the_pieces_of_sentencepiece(tmp_path):
    install("sentencepiece")
    write_experiment(tmp_path)
    run = Run("sockeye", tmp_path)
    run.orch("--only", "parent", "--set", "text.subwords=sentencepiece")
    pieces = (run.step("segment.test.en.*") / "text.txt").read_text().split()
    assert set(pieces) == {f"▁{word}" for word in WORDS}
    assert run.bleu("parent") > 80


def test_a_model_writes_lossless_text_under_the_settings_for_a_gpu(tmp_path):
    """One word has a no-break space, and one a character that the subwords were not learned on."""
    install("sentencepiece")
    install("ctranslate2")
    write_experiment(tmp_path)
    for file in tmp_path.glob("*.de"):
        file.write_text(file.read_text().replace("ku", "k\xa0u"))
    (tmp_path / "plain.de").write_text((tmp_path / "parallel.de").read_text())
    for name in ("parallel", "dev", "test"):
        (file := tmp_path / f"{name}.de").write_text(file.read_text().replace("lo", "é"))
    settings = [
        *("inputs.plain.sides=[target]", "data.plain.de=plain.de", "vocabularies.target.size=400"),
        *(
            "vocabularies.target.learn={parallel: [], plain: [target]}",
            "models.parent.training.max_updates=600",
        ),
        *(
            "text.lossless=true",
            "training.precision=mixed",
            "decoding.precision=half",
            "test_decoder=ctranslate2",
        ),
    ]
    run = Run("sockeye", tmp_path)
    run.orch("--only", "parent", *(word for setting in settings for word in ("--set", setting)))
    assert "<0xC3> <0xA9>" in (run.step("segment.dev.de.*") / "text.txt").read_text()
    written = (tmp_path / "run/translations/parent/test.en-de.txt").read_text().split("\n")
    right = set(written) & set((tmp_path / "test.de").read_text().split("\n"))
    assert any("k\xa0u" in line for line in right)
    assert any("é" in line for line in right)
    assert run.bleu("parent") > 50
