import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tools import attempt, corpus, read, refusal, write

from orchestrator.corpus.text.splitting import split

SENTENCES = st.lists(st.sampled_from(["a", "b@@ c", "é", "."]), max_size=12).map(" ".join)


def feed(folder, jobs, length=6, shards=1):
    options = ["--max-length", length, "--tag-position", "both"]
    for n, (tag, lines) in enumerate(jobs):
        options += ["--job", tag, write(folder / f"job{n}", lines)]
    corpus("feed", "--output", folder, "--shards", shards, *options)
    return [folder / f"source.{k + 1}.txt" for k in range(shards)]


def collect(job, *targets):
    return "collect", "--feed", targets[0].parent, "--job", job, *targets


@given(
    jobs=st.lists(
        st.tuples(st.sampled_from(["<up>", "<same>"]), st.lists(SENTENCES)), min_size=1, max_size=3
    ),
    shards=st.integers(1, 3),
)
def test_every_line_comes_back_in_its_place(tmp_path_factory, jobs, shards):
    sources = feed(tmp_path_factory.mktemp("feed"), jobs, shards=shards)
    sent = list(map(read, sources))
    targets = [source.with_suffix(".out") for source in sources]
    assert max(map(len, sent)) - min(map(len, sent)) <= 1
    assert len(set().union(*sent)) == sum(map(len, sent))
    for target, lines in zip(targets, sent, strict=True):
        lengths = [len(line.split()) for line in lines]
        assert lengths == sorted(lengths, reverse=True)
        assert all(3 <= length <= 6 for length in lengths)
        write(target, [line.upper() if line.endswith("<up>") else line for line in lines])
    for n, (tag, lines) in enumerate(jobs):
        assert corpus(*collect(n, *targets)) == [line.upper() if tag == "<up>" else line for line in lines]


@pytest.mark.parametrize(
    "parts",
    [
        ["a b c d"],
        ["a .", "b c d e"],
        ["Mr. a .", "b c"],
        ["a b c", "d e"],
        ["a b", "c@@ d@@ e@@ f"],
        ["▁a b", "▁c d e f"],
        ["▁学校 。", "他们 明天 来 这里"],
        ["▁学 校", "<0xE9> <0xAC> <0xB1> 来"],
        ["a@@ b@@ c@@", "d@@ e@@ f"],
    ],
)
def test_where_a_line_is_cut(parts):
    assert [" ".join(part) for part in split(" ".join(parts).split(), 4)] == parts


def test_control_tokens_go_without_gluing_words(tmp_path):
    feed(tmp_path, [("<2de>", ["a b c . d e"])])
    target = write(tmp_path / "target", ["<2de> x@@ <unk> y@@", "z </s> <pad>"])
    result = attempt(*collect(0, target))
    assert result.stdout == "x y z\n"
    assert "1 had unknown tokens" in result.stderr
    assert "1 were too long" in result.stderr


def test_unfinished_lines_are_left_empty(tmp_path):
    feed(tmp_path, [("<2de>", ["a b c . d e f", "g h", "", "i"])])
    target = write(tmp_path / "target", ["x", "", "1 2 3 4 5 6", "1 2 3 4 5"])
    assert corpus(*collect(0, target)) == ["x", "1 2 3 4 5 6", "", "1 2 3 4 5"]
    result = attempt(*collect(0, target), "--drop-unfinished")
    assert result.stdout == "\n\n\n1 2 3 4 5\n"
    assert "2 came back empty or unfinished" in result.stderr


def test_collect_refuses_what_would_misalign(tmp_path):
    feed(tmp_path, [("<2de>", ["a", "b"])], shards=2)
    first, second = write(tmp_path / "first", ["x"]), write(tmp_path / "second", ["y", "z"])
    assert "second has 2" in refusal(*collect(0, first, second))
    assert "has 2 shards" in refusal(*collect(0, first))
    assert "no job 1" in refusal(*collect(1, first, first))


def test_collect_refuses_shards_in_the_order_of_a_glob(tmp_path):
    feed(tmp_path, [("<2de>", list("abcdefghijk"))], shards=11)
    targets = [write(tmp_path / f"target.{n}.txt", [str(n)]) for n in range(1, 12)]
    assert corpus(*collect(0, *targets)) == [str(n) for n in range(1, 12)]
    assert "target.2.txt is out of order" in refusal(*collect(0, *sorted(targets)))
    assert "named twice" in refusal(*collect(0, targets[0], *targets[:-1]))


def test_translations_that_are_cut_off_or_empty_are_counted_and_kept(tmp_path):
    source = write(tmp_path / "text", ["a b c", "d e", "f", ""])
    corpus(
        "feed",
        "--max-length",
        6,
        "--tag-position",
        "start",
        "--job",
        "<2de>",
        source,
        "--output",
        tmp_path / "feed",
    )
    target = write(tmp_path / "target", ["x x x x x x", "", "y"])
    result = attempt("collect", "--feed", tmp_path / "feed", "--job", 0, target)
    assert result.stdout == "x x x x x x\n\ny\n\n"
    assert "1 came back empty" in result.stderr and "1 were cut off at the limit of 6" in result.stderr
