"""mtdata's real index, with files in the layouts that it names, served from loopback."""

import gzip
import json
from collections import Counter

import pytest
from planning import orch
from public import archive, index_fixture, mirrors, serve  # noqa: F401
from serving import server_fixture  # noqa: F401

from orchestrator.catalog.entry import Entry, labels_in
from orchestrator.catalog.suggestions import suggestion

pytestmark = pytest.mark.slow
DE, EN = ['"Ja", sagte er.', "Guten Morgen."], ['"Yes," he said.', "Good morning."]
PAIRS = list(zip(DE, EN, strict=True))


def test_find_lists_the_newest_and_sets_test_sets_apart(index):
    train, dev, test = (
        part.split()[2:] for part in orch("corpus", "find", "en", "yo").stdout.split("\n\n")[:3]
    )
    assert [each for each in train if "tatoeba" in each] == ["OPUS-tatoeba-v20230412-eng-yor"]
    assert dev == ["Flores-flores200_dev-1-eng-yor_Latn"]
    assert {"Flores-flores200_devtest-1-eng-yor_Latn", "Microsoft-ntrex-128-eng-yor"} <= set(test)
    assert not [each for each in train + test if "flores101" in each]
    everything = orch("corpus", "find", "yor", "eng", "--all").stdout
    assert "OPUS-tatoeba-v20190709-eng-yor\n" in everything
    assert "flores101_dev-1-eng-yor   (not read: the index names the same file" in everything


def test_find_says_when_there_is_nothing(index):
    assert "no corpus" in orch("corpus", "find", "en", "qaa").stderr
    assert "ja (Japanese)" in orch("corpus", "find", "en", "jp", status=2).stderr


def test_every_entry_is_readable_or_says_why_not(index):
    obstacles = Counter()
    for corpus_id, fields in index.database.execute("select id, entry from entries"):
        entry = Entry(corpus_id, **json.loads(fields))
        assert labels_in(corpus_id) == entry.labels
        obstacles[entry.obstacle] += 1
        if not entry.obstacle and entry.format == "tsv":
            assert all(label in side["columns"] for label, side in entry.sides(entry.urls).items())
    assert obstacles[None] > 0.94 * obstacles.total()


@pytest.mark.parametrize(
    ("use", "languages", "ids"),
    [
        ("test", ["tw", "en"], {"Flores-flores200_devtest-1-eng-twi_Latn"}),
        ("dev", ["zh_Hant", "en"], {"Flores-flores200_dev-1-eng-zho_Hant"}),
        ("test", ["dv", "de", "en"], {"Microsoft-ntrex-128-eng-div", "Microsoft-ntrex-128-eng-deu"}),
        ("dev", ["dv", "de", "en"], set()),
        ("test", ["qaa", "de", "en"], set()),
    ],
)
def test_a_suggested_set_has_all_the_languages(index, use, languages, ids):
    assert {each for part in suggestion(index, use, languages) for each in part.values()} == ids


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def sgml(texts):
    return '<doc docid="a">\n' + lines(f'<seg id="{n}">{t}</seg>' for n, t in enumerate(texts)) + "</doc>\n"


def xml():
    src, ref = ("".join(f'<seg id="{n}">{t}</seg>' for n, t in enumerate(side)) for side in (DE, EN))
    return f'<dataset><doc id="a"><src lang="de">{src}</src><ref lang="en">{ref}</ref></doc></dataset>'


def tmx():
    unit = '<tu><tuv xml:lang="en"><seg>{1}</seg></tuv><tuv xml:lang="de"><seg>{0}</seg></tuv></tu>'
    return f"<tmx><body>{''.join(unit.format(*pair) for pair in PAIRS)}</body></tmx>"


def table(row):
    return gzip.compress(lines(row.format(*pair) for pair in PAIRS).encode())


LAYOUTS = {
    "Facebook-wikimatrix-1-deu-eng": lambda: [table("1.06\t{}\t{}")],
    "Statmt-europarl-10-deu-eng": lambda: [table("{}\t{}\tep-00-01-17.txt\t1\t\tPresident\t")],
    "StanfordNLP-newstest2013-1-eng-deu": lambda: [lines(EN).encode(), lines(DE).encode()],
    "Tilde-rapid-2016-deu-eng": lambda: [archive("zip", {"rapid2016.de-en.tmx": tmx()})],
    "Statmt-newstest_deen-2021-deu-eng": lambda: [archive("tgz", {"test/newstest2021.de-en.xml": xml()})],
    "Statmt-newstest_deen-2016-deu-eng": lambda: [
        archive(
            "tgz",
            {"dev/newstest2016-deen-src.de.sgm": sgml(DE), "dev/newstest2016-deen-ref.en.sgm": sgml(EN)},
        )
    ],
}


def run(tmp_path, server, source, status=0):
    (tmp_path / "mine.yaml").write_text(
        "title: Reading\nlanguages: {x: de, y: en}\ninputs: {test: {use: test, sides: [x, y]}}\n"
        f"models: {{copy: {{command: cat, evaluate: [x -> y]}}}}\nmirrors: {json.dumps(mirrors(server))}\n"
        f"data: {{test: {source}}}\n"
    )
    options = ["--workdir", "w", "--data-dir", "data", "--stage", "data"]
    return orch("recipe", "mine.yaml", *options, cwd=tmp_path, status=status)


def read(tmp_path):
    return [(tmp_path / f"w/corpora/test/{code}.txt").read_text().splitlines() for code in ("de", "en")]


def test_each_layout_gives_the_same_text(index, server, tmp_path):
    for corpus_id, files in LAYOUTS.items():
        serve(server, index[corpus_id], *files())
    run(tmp_path, server, json.dumps([{"mtdata": corpus_id} for corpus_id in LAYOUTS]))
    assert read(tmp_path) == [DE * len(LAYOUTS), EN * len(LAYOUTS)]


def test_an_id_takes_the_options_of_any_source(index, server, tmp_path):
    corpus_id = "Facebook-wikimatrix-1-deu-eng"
    rows = "1\tEins\tOne\n1\tGrüße\tGreetings\nbroken\n1\tDrei\tThree\n"
    serve(server, index[corpus_id], gzip.compress(rows.encode("cp1252")))
    assert "not md5:00" in run(tmp_path, server, f"{{mtdata: {corpus_id}, checksum: 'md5:00'}}", 1).stderr
    run(tmp_path, server, f"{{mtdata: {corpus_id}, encoding: cp1252, undecodable: drop, offset: 1}}")
    assert read(tmp_path) == [["Grüße", "Drei"], ["Greetings", "Three"]]


def test_an_id_serves_in_a_join_and_as_a_further_reference(index, server, tmp_path):
    pairs, other = "Facebook-wikimatrix-1-deu-eng", "Statmt-europarl-10-deu-eng"
    serve(server, index[pairs], *LAYOUTS[pairs]())
    serve(server, index[other], table("{}\tOr: {}"))
    (tmp_path / "own.de").write_text(lines(DE[::-1]))
    run(tmp_path, server, f"{{join: [{{de: own.de}}, {{mtdata: {pairs}}}], on: de}}")
    assert read(tmp_path) == [DE[::-1], EN[::-1]]
    run(tmp_path, server, f"{{mtdata: {pairs}, references: {{en: [{{mtdata: {other}}}]}}}}")
    (reference,) = tmp_path.glob("w/steps/read.test.en.reference2.*/en.txt")
    assert reference.read_text() == lines(f"Or: {text}" for text in EN)


@pytest.mark.parametrize(
    ("corpus_id", "said"),
    [
        ("OPUS-europarl-v88-deu-eng", "Did you mean 'OPUS-europarl-v8-deu-eng'"),
        ("OPUS-europarl-v8-de-en", "Did you mean 'OPUS-europarl-v8-deu-eng'"),
        ("Flores-flores101_dev-1-deu-eng", "the same file for both languages"),
        ("Neulab-tedtalks_test-1-eng-deu", "placeholders"),
    ],
)
def test_an_id_that_cannot_be_had_fetches_nothing(index, server, tmp_path, corpus_id, said):
    options = ["--data-dir", tmp_path / "data", "--output", tmp_path / "out"]
    assert said in orch("corpus", "fetch", corpus_id, *options, status=2).stderr
    assert not server.requests
