import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tools import attempt, corpus, read, refusal, write

from orchestrator.corpus.ops import mapped
from orchestrator.plan.toolkits import Toolkits


def options(folder, *parts, length=10, position="start", seed=1):
    found = [
        "mix",
        "--output",
        folder / "out",
        "--seed",
        seed,
        "--max-length",
        length,
        "--tag-position",
        position,
    ]
    for n, (tags, source, target) in enumerate(parts):
        found += [
            "--part",
            f"part{n}",
            tags,
            write(folder / f"s{n}", source),
            write(folder / f"t{n}", target),
        ]
    return found


def numbered(name, size):
    return f"<{name}>", [f"{name} {n}" for n in range(size)], [f"{name} {n} !" for n in range(size)]


def pairs(folder):
    return list(zip(read(folder / "out/source.txt"), read(folder / "out/target.txt"), strict=True))


@given(
    sizes=st.lists(st.integers(1, 40), min_size=1, max_size=4),
    temperature=st.sampled_from([1, 1.5, 5, float("inf")]),
    cap=st.integers(1, 60),
)
def test_oversampling_is_exact(tmp_path_factory, sizes, temperature, cap):
    folder = tmp_path_factory.mktemp("mix")
    corpus(
        *options(folder, *map(numbered, "abcd", sizes, strict=False)),
        "--temperature",
        temperature,
        "--cap",
        cap,
    )
    uses = Counter(pairs(folder))
    cap = cap if len(sizes) > 1 else sizes[0]  # a corpus on its own is never cut
    largest = min(max(sizes), cap)
    for name, size in zip("abcd", sizes, strict=False):
        counts = [uses.pop((f"<{name}> {name} {n}", f"{name} {n} !"), 0) for n in range(size)]
        assert sum(counts) == round(largest * (min(size, cap) / largest) ** (1 / temperature))
        assert max(counts) - min(counts) <= 1
    assert not uses


def test_drops_are_counted_with_the_tags(tmp_path):
    part = (
        "<2de> <bt>",
        ["a b", "a b c", "", "d", "e", "f"],
        ["A", "B", "C", " ", "1 2 3 4 5 6 7", "1 2 3 4 5 6"],
    )
    result = attempt(*options(tmp_path, part, length=6, position="both"), "--no-shuffle")
    assert pairs(tmp_path) == [("<2de> <bt> a b <2de> <bt>", "A"), ("<2de> <bt> f <2de> <bt>", "1 2 3 4 5 6")]
    assert json.loads((tmp_path / "out/report.json").read_text()) == {
        "parts": [{"label": "part0", "read": 6, "empty": 2, "too_long": 2, "kept": 2, "written": 2}]
    }
    assert result.stderr == "note: of 6 pairs, dropped 2 with an empty side and 2 over 6 pieces\n"


def test_one_seeded_shuffle_over_all_parts(tmp_path):
    orders = []
    for seed in (1, 1, 2):
        result = attempt(
            *options(tmp_path, numbered("a", 50), numbered("b", 20), seed=seed), "--temperature", "inf"
        )
        orders.append(pairs(tmp_path))
    assert orders[0] == orders[1] != orders[2]
    assert {source[1] for source, _ in orders[0][:20]} == {"a", "b"}
    assert "part0 1.00, part1 2.50" in result.stderr


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (("<a>", ["a", "b"], ["a"]), "s0 has 2"),
        (("<a>", [], []), "Nothing is left of part0"),
        (("<a>", ["a"], [""]), "1 have an empty side"),
        (("<a> " * 10, ["a"], ["a"]), "no room"),
    ],
)
def test_refusals(tmp_path, part, message):
    assert message in refusal(*options(tmp_path, part))


@given(st.lists(st.text("ab é\n", max_size=300), min_size=1, max_size=3), st.randoms())
def test_mapped_lines_are_copied_exactly(tmp_path_factory, texts, chance):
    folder = tmp_path_factory.mktemp("mapped")
    sources, expected = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mapped, "BLOCK", 40)
        patch.setattr(mapped, "BATCH", 3)
        for n, text in enumerate(texts):
            (folder / str(n)).write_bytes(text.encode())
            file, lines = mapped.MappedFile.open(folder / str(n)), text.splitlines()
            assert file.pieces.tolist() == [len(line.split()) for line in lines]
            sources.append(mapped.Framed(file, b">" * n))
            expected += [">" * n + line for line in lines]
        order = chance.sample(range(len(expected)), len(expected))
        mapped.write(folder / "out", sources, np.array(order, np.uint32))
    assert read(folder / "out") == [expected[number] for number in order]


def test_weights_multiply_the_sizes_that_temperature_gives(tmp_path):
    parts = numbered("a", 10), numbered("b", 4), numbered("c", 10)
    corpus(*options(tmp_path, *parts), "--temperature", "inf", "--weights", "1,2.5,0.3")
    sources = read(tmp_path / "out/source.txt")
    assert Counter(line.split()[0] for line in sources) == {"<a>": 10, "<b>": 25, "<c>": 3}
    assert len(set(sources)) == 10 + 4 + 3


@pytest.mark.parametrize("weights", ["1", "1,1,1", "1,0", "1,-2", "1,x", "1,inf", "1,nan"])
def test_each_part_needs_a_positive_weight(tmp_path, weights):
    assert "Error" in refusal(*options(tmp_path, numbered("a", 2), numbered("b", 2)), "--weights", weights)


@pytest.mark.parametrize("position", ["start", "both"])
def test_a_bilingual_model_has_no_tags(tmp_path, position):
    corpus(*options(tmp_path, ("", ["a b"], ["c"]), length=2, position=position))
    assert read(tmp_path / "out/source.txt") == ["a b"]
    feed = ["feed", "--max-length", 2, "--tag-position", position, "--output", tmp_path]
    corpus(*feed, "--job", "", tmp_path / "s0")
    assert read(tmp_path / "source.1.txt") == ["a b"]


@pytest.mark.parametrize(
    ("values", "shown"), [({}, False), ({"weights": [1, 1.0]}, False), ({"weights": [1, 2.5]}, True)]
)
def test_the_template_prints_only_weights_that_matter(values, shown):
    values = values | {"max_length": 9, "tag_position": "start", "seed": 1, "mixing": None, "folder": "f"}
    values["parts"] = [("a", "", "s", "t")]
    toolkits = Toolkits([])
    script = toolkits.jinja.get_template("orch/mix.sh.j2").render(values)
    assert "--part a '' s t \\\n" + "  --weights 1,2.5 \\\n" * shown + "  --output f" in script
