"""Real corpora read with their known sizes, and raise no false alarm about their languages."""

import json

import pytest

from orchestrator.corpus import lines
from orchestrator.corpus.read.reader import read
from orchestrator.corpus.read.spec import Part
from orchestrator.corpus.text import identify

LOCALES = "en-US de-DE ru-RU bn-BD tl-PH id-ID ja-JP km-KH ms-MY vi-VN zh-CN"
ALT = {code: code for code in ("en", "fil", "hi", "id", "ja", "lo", "ms", "my", "th", "vi", "zh")}


def files(pattern, names, **options):
    """The same kind of file for each language. `names` maps to what a file's name calls it."""
    names = names if isinstance(names, dict) else {code: code for code in names.split()}
    return list(names), {"files": {k: {"path": pattern.format(v), **options} for k, v in names.items()}}


def massive(partition):
    options = {"field": "utt", "key": "id", "where": {"partition": partition}}
    sides, part = files("massive/massive-1.0-extract.tar.gz", {n[:2]: n for n in LOCALES.split()}, **options)
    for locale in LOCALES.split():
        part["files"][locale[:2]]["member"] = [f"1.0/data/{locale}.jsonl"]
    return sides, part


def newstest(year, code):
    return files(f"newstest/newstest{year}-{code}en-{{}}.sgm", {code: f"src.{code}", "en": "ref.en"})


def joined(year):
    return ["de", "ru", "en"], {"join": [newstest(year, "de")[1], newstest(year, "ru")[1]], "on": "en"}


CORPORA = [
    (files("multi30k/task1/raw/train.{}.gz", "en de fr"), 29_000),
    (files("multi30k/task1/raw/val.{}.gz", "en de fr"), 1014),
    (files("multi30k/task1/raw/test_2016_flickr.{}.gz", "en de fr"), 1000),
    *((files(f"multi30k/task2/raw/train.{n}.{{}}.gz", "en"), 29_000) for n in range(1, 6)),
    (massive("train"), 11_514),
    (massive("dev"), 2033),
    (massive("test"), 2974),
    (newstest(2014, "de"), 3003),
    (joined(2014), 1505),
    (joined(2015), 1433),
    (joined(2016), 1500),
    (files("alt/data_{}.txt", "fil"), 20_106),
    (files("alt/sample5/data_{}.txt", ALT | {"bn": "bg", "km": "khm"}), 5),
    (files("alt/sample5/data_{}_tok.txt", "en"), 5),
    (files("formats/kyoto-dev.{}", "en ja"), 1166),
    (files("formats/IWSLT15.TED.dev2010.zh-en.{}.xml", "en zh"), 887),
    (files("formats/train.tags.en-zh.{}", "en zh"), 9),
    (files("formats/sample-src-ref.xml", "en ha"), 1000),
    ((["en", "ha"], {"file": {"path": "formats/sample-src-ref.xml"}}), 1000),
    ((["en"], {"file": {"path": "formats/sample-src-ref.xml"}}), 1000),
    ((["en", "ru"], {"file": {"path": "formats/tico19.en-ru.tmx"}}), 3071),
    ((["gu", "en"], {"file": {"path": "formats/wikititles-v1.gu-en.tsv", "columns": ["gu", "en"]}}), 11_671),
]


@pytest.mark.parametrize("corpus, size", CORPORA)
def test_size_and_languages(corpus, size, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(shared_data)
    sides, part = corpus
    read([Part(**part)], tmp_path, sides)
    paths = {side: tmp_path / f"{side}.txt" for side in sides}
    assert {lines.count(path) for path in paths.values()} == {size}
    identify.check_language("real", paths, sides)


def test_odd_ids_misalign_nothing(shared_data, tmp_path):
    """Against a reversed copy of itself, every sentence must meet itself."""
    original = shared_data / "alt/data_fil.txt"
    records = [line.partition("\t") for line in lines.read(original)][::-1]
    mended = "".join(f"{key.strip().replace(chr(0x2212), '-')}\t{text}\n" for key, _, text in records)
    (tmp_path / "copy").write_text(mended)
    part = Part(files={"fil": {"path": str(original)}, "en": {"path": str(tmp_path / "copy")}})
    read([part], tmp_path, ["fil", "en"])
    assert (tmp_path / "fil.txt").read_bytes() == (tmp_path / "en.txt").read_bytes()
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["lines"], report["dropped"]) == (20_098, {"with an id used twice": 8})
