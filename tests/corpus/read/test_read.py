import bz2
import gzip
import io
import json
import lzma
import shutil
import tarfile
import tracemalloc
import unicodedata
import zipfile
from compression import zstd
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st

from orchestrator.cli import main
from orchestrator.corpus import lines
from orchestrator.corpus.read.input_file import MAX_LINE
from orchestrator.corpus.read.reader import read
from orchestrator.corpus.read.spec import Part
from orchestrator.messages import UserError

PAIRS = [("Grüße", "Greetings"), ('"Ja", sagte er.', '"Yes," he said.')]
DE, EN = ("".join(line + "\n" for line in side) for side in zip(*PAIRS, strict=True))
TSV = "".join(f"{de}\t{en}\n" for de, en in PAIRS)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def file(name, content, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"path": name, **options}


def pair(de, en, suffix="", **options):
    return {"files": {"de": file("a.de" + suffix, de, **options), "en": file("a.en" + suffix, en, **options)}}


def report():
    return json.loads(Path("out/report.json").read_text())


def rows(*parts, sides=("de", "en"), **options):
    read([Part(**part) for part in parts], Path("out"), sides, **options)
    return list(lines.aligned([Path(f"out/{side}.txt") for side in report()["sides"]]))


def stops(pattern, *parts, **options):
    shutil.rmtree("out", ignore_errors=True)
    with pytest.raises(UserError, match=pattern):
        rows(*parts, **options)
    assert not list(Path("out").iterdir())


def tar(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, Path):
                info.type, info.linkname, content = tarfile.SYMTYPE, str(content), b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def members(path, de, en):
    return {"files": {"de": {"path": path, "member": de}, "en": {"path": path, "member": en}}}


# Lines


@pytest.mark.parametrize(
    "saved",
    [
        DE,
        "\ufeff" + DE,
        DE.replace("\n", "\r\n"),
        DE.replace("\n", "\r"),
        DE[:-1],
        DE + "\n \n\r\n",
        DE + "\x1a",
    ],
)
def test_how_a_file_was_saved_changes_nothing(saved):
    assert rows(pair(saved, EN)) == PAIRS


@pytest.mark.parametrize("inner", "\r\x85\u2028\u2029\f\v\t\0\x1c")
def test_only_lf_ends_a_line(inner):
    assert rows(pair(f"a{inner}b\nc\n", "x\ny\n")) == [("a b", "x"), ("c", "y")]


def test_empty_sides_are_kept():
    assert rows(pair("\na\n\nb\n\n", "w\n\n\nz\n")) == [("", "w"), ("a", ""), ("", ""), ("b", "z")]


@pytest.mark.parametrize("de, en", [("a\n", "x\ny\n"), ("a\n\n", "x\ny\n"), ("a\n\n\n\n", "x\ny\n")])
def test_blank_lines_hide_no_inequality(de, en):
    stops("a.de has 1, a.en has 2", pair(de, en))


def test_parts_cannot_make_up_for_each_other():
    stops("same number", pair("a\n", "x\ny\n"), pair("a\nb\n", "x\n", ".2"))


@given(st.lists(st.tuples(*[st.text(st.characters(codec="utf-8", exclude_characters="\n"))] * 2), min_size=1))
def test_any_text_keeps_its_alignment(pairs):
    def visible(text):
        text = "".join(c for c in text if unicodedata.category(c) != "Cc" and c != "\ufeff")
        return sorted("".join(unicodedata.normalize("NFD", text).split()))

    pairs = [*pairs, ("Ende", "end")]
    de, en = ("".join(line + "\n" for line in side) for side in zip(*pairs, strict=True))
    assume((de + en).count("\0") < 20)
    records = "".join(json.dumps({"de": a, "en": b}) + "\n" for a, b in pairs)
    found = rows(pair(de, en, format="lines"))
    assert [tuple(map(visible, row)) for row in found] == [tuple(map(visible, row)) for row in pairs]
    for text in (Path(f"out/{side}.txt").read_bytes().decode() for side in ("de", "en")):
        assert len(text.splitlines()) == len(pairs)
        assert unicodedata.is_normalized("NFC", text) and "\t" not in text
    assert rows({"file": file("a.jsonl", records)}) == found


def test_nfc_changes_are_told_for_held_out_sets_only(capsys):
    part = pair(unicodedata.normalize("NFD", DE), EN)
    assert rows(part) == PAIRS
    assert capsys.readouterr().err == ""
    rows(part, held_out=True)
    assert "1 in de" in capsys.readouterr().err


def test_undecodable_bytes_stop_or_drop_the_pair():
    part = pair(b"ok\n" * 50_000 + DE.encode("latin-1"), "ok\n" * 50_000 + EN)
    stops(r"a\.de, line 50001, is not utf-8.*`encoding:`.*`undecodable: drop`", part)
    assert rows(part | {"undecodable": "drop"})[50_000:] == PAIRS[1:]
    assert report()["dropped"] == {"unreadable": 1}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_encoding(encoding):
    assert rows(pair(DE.encode(encoding), EN.encode(encoding), encoding=encoding)) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_never_taken_for_utf8(encoding):
    stops("encoding:", pair(EN.encode(encoding), EN.encode(encoding)) | {"undecodable": "drop"})


@pytest.mark.parametrize(
    "part, message",
    [
        (lambda: pair(DE, EN, encoding="klingon"), "encoding: klingon"),
        (lambda: pair("", ""), "No sentences"),
        (lambda: pair(gzip.compress(DE.encode())[:-9], EN, ".gz"), "damaged"),
        (lambda: pair(gzip.compress(b"")[:10] + b"\xff" * 40, EN, ".gz"), "damaged"),
        (lambda: pair("SNT.1.1;eins\n", "SNT.1.1;one\n"), "no tab after its id"),
        (lambda: pair(TSV * 3, EN * 3), "seems to have columns"),
        (lambda: {"file": file("a.txt", DE)}, "holds one language"),
        (lambda: {"file": file("a.xls", "de,en\n")}, "Save it as .xlsx"),
        (lambda: {"file": {"path": "missing"}}, "does not exist"),
    ],
)
def test_bad_input_is_named(part, message):
    stops(message, part())


def test_an_endless_line_is_refused_unread():
    part = pair(gzip.compress(b"ok\n" + b"x" * 60 * MAX_LINE, 1), EN, ".gz")
    tracemalloc.start()
    stops("line 2, is over the limit", part)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * MAX_LINE


def test_parts_every_offset_and_also():
    three = {"files": {code: file(code, "".join(f"{code}{i}\n" for i in range(5))) for code in ("de", "en")}}
    french = {"files": three["files"] | {"fr": file("fr", "a\nb\nc\nd\ne\n")}, "every": 2, "offset": 1}
    assert rows(french, also=["fr"]) == [("de1", "en1", "b"), ("de3", "en3", "d")]
    assert rows(french, pair(DE, EN), also=["fr"]) == [("de1", "en1"), ("de3", "en3"), *PAIRS]
    assert sorted(path.name for path in Path("out").iterdir()) == ["de.txt", "en.txt", "report.json"]


def test_join_keeps_the_rows_of_the_first():
    russian = {"file": file("b.tsv", "en\tru\ny\tигрек\ny\tдругой\n\tпусто\nx\tикс\n")}
    part = {"join": [pair("1\n2\n3\n4\n5\n", "x\nq\ny\n\nx\n"), russian], "on": "en"}
    assert rows(part, sides=["de", "ru"], also=["fr"]) == [("1", "икс"), ("3", "игрек"), ("5", "икс")]


def test_command_line():
    def run(part):
        return CliRunner().invoke(main, ["corpus", "read", "--output", "out", "--side", "de", "--part", part])

    assert run(json.dumps({"file": file("$(a b).txt", DE)})).exit_code == 0
    assert Path("out/de.txt").read_text() == DE
    assert [run(part).exit_code for part in ("{", "{}", '{"phrases": 3, "every": 0}')] == [2, 2, 2]


# Archives


@pytest.mark.parametrize("suffix, pack", [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".zst", zstd)])
def test_compressed(suffix, pack):
    assert rows({"file": file("a.tsv" + suffix, pack.compress(TSV.encode()), columns=["de", "en"])}) == PAIRS


@pytest.mark.parametrize("pack", [tar, zipped])
def test_members_are_paired_by_name_order(pack):
    content = {"d/1.de": b"a\n", "d/2.de": b"b", "d/2.en": b"y\n", "d/1.en": b"x\n", "d/._1.de": b"\xff"}
    file("download", pack(content))
    assert rows(members("download", ["d/*.de"], ["d/*.en"])) == [("a", "x"), ("b", "y")]


def test_nested_archive():
    file("a.zip", zipped({"in.tgz": tar({"./a.de.gz": gzip.compress(DE.encode()), "a.en": EN.encode()})}))
    assert rows(members("a.zip", ["in.tgz", "a.de.gz"], ["*.tgz", "a.en"])) == PAIRS


def test_archives_reach_nothing_outside(tmp_path):
    file("outside", DE)
    file("a.tgz", tar({"link": tmp_path / "outside", "../escaped": DE.encode(), "a.en": EN.encode()}))
    stops("no file that matches", members("a.tgz", ["link"], ["a.en"]))
    stops("`member:`", {"file": {"path": "a.tgz"}})
    assert rows(members("a.tgz", ["../escaped"], ["a.en"])) == PAIRS
    assert not list(tmp_path.parent.rglob("escaped"))


# Columns


@pytest.mark.parametrize(
    "name, content, columns",
    [
        ("a.tsv", TSV, ["de", "en"]),
        ("a.tsv", "de\ten\n" + TSV, ["de", "en"]),
        ("a.tsv", "source\ttarget\n" + TSV, ["de", "en"]),
        ("a.tsv", "\ufeffGerman\tEN-us\t\r\n" + TSV + "\t\n\n", []),
        ("a.txt", "deu\teng\n" + TSV, []),
        ("a.tsv", "".join(f"7\t{en}\t{de}\n" for de, en in PAIRS), [None, "en", "de"]),
        ("wiki.de-en", TSV.replace("\t", " ||| "), ["de", "en"]),
    ],
)
def test_columns(name, content, columns):
    assert rows({"file": file(name, content, columns=columns)}) == PAIRS


def test_doubtful_columns_stop():
    stops(r"columns: \[de, en\]", {"file": file("a.tsv", TSV)})
    stops("disagrees", {"file": file("a.tsv", "en\tde\n" + TSV, columns=["de", "en"])})
    stops("two columns", {"file": file("a.tsv", "id\ten\tid\nc\ta\tb\n")}, sides=["en", "id"])
    ragged = {"file": file("a.tsv", TSV + "a\tb\tc\nd\n", columns=["de", "en"])}
    stops("line 3, has 3 of 2 columns", ragged)
    assert rows(ragged | {"undecodable": "drop"}) == PAIRS


# Ids


def test_keyed_files_align_by_id_without_being_named():
    de = "SNT.1.1\teins\n SNT.1.2 \tzwei\nSNT.1.2\u22121\tmehr\nSNT.1.3\tA\nSNT.1.3\tB\nSNT.1.5\n"
    en = "SNT.1.2\ttwo\nSNT.1.1\tone\nSNT.1.2-1\tmore\nSNT.1.3\tthree\nSNT.1.4\tfour\nSNT.1.5\tfive\n"
    assert rows(pair(de, en)) == [("eins", "one"), ("zwei", "two"), ("mehr", "more"), ("", "five")]
    assert report()["dropped"] == {"not in every language": 1, "with an id used twice": 2}


def test_ids_do_not_align_with_positions():
    stops("has ids", pair("SNT.1.1\teins\n", "one\n"))


def test_jsonl_for_each_language():
    def records(*items):
        return "".join(json.dumps({"id": i, "set": s, "a": {"text": text}}) + "\n" for i, s, text in items)

    de, en = records((1, "x", "a\nb"), (2, "y", "c"), (3, "x", "d")), records(("3", "x", "D"), (1, "x", "A"))
    options = {"key": "id", "where": {"set": "x"}}
    stops("no field 'a.txt'. Did you mean 'text'", pair(de, en, ".jsonl", field="a.txt", **options))
    stops("`field:`", pair(de, en, ".jsonl"), sides=["de"])
    assert rows(pair(de, en, ".jsonl", field="a.text", **options)) == [("a b", "A"), ("d", "D")]


def test_jsonl_with_a_field_for_each_language():
    content = '{"id": "7", "translation": {"en": "one", "id": "satu"}}\n\n{"en": null, "id": "dua"}\n'
    part = {"file": file("a.jsonl", content)}
    assert rows(part, sides=["en", "id"], also=["fr"]) == [("one", "satu"), ("", "dua")]


# Markup


def tmx(*units, doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'):
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{k}"><seg>{v}</seg></tuv>' for k, v in unit.items()) + "</tu>"
        for unit in units
    )
    return f"{doctype}<tmx><body>{body}</body></tmx>"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx(encoding):
    marked = "<bpt>&lt;b&gt;</bpt>A<ept>&lt;/b&gt;</ept> &amp;\n<hi>B</hi><!-- no -->!"
    part = {"file": file("a.tmx", tmx({"de": "nur"}, {"EN-US": marked, "de_DE": "ü"}).encode(encoding))}
    stops("no text in 'fr'.*EN-US", part, sides=["de", "fr"])
    assert rows(part, also=["fr"]) == [("nur", ""), ("ü", "A & B!")]


def test_variants_are_not_confused():
    part = {
        "file": file("a.tmx", tmx({"zh-TW": "體", "pt-PT": "a"}, {"zh-CN": "体", "pt-BR": "b", "pt": "c"}))
    }
    assert rows(part, sides=["zh", "zh_Hant", "pt-BR"]) == [("", "體", ""), ("体", "", "b")]


@pytest.mark.parametrize("entity", ['SYSTEM "outside"', '"text"'])
def test_xml_entities_are_refused(entity):
    file("outside", "text")
    content = tmx({"de": "&e;", "en": "x"}, doctype=f"<!DOCTYPE tmx [<!ENTITY e {entity}>]>")
    stops("entity", {"file": file("a.tmx", content)})


def test_sgml_aligns_by_document_and_segment():
    one = '<doc sysid="r" docid="1">\n<seg id="1">a & <b c> &amp;\n&copy</seg><seg id="2"/></doc>'
    two = "<DOC docid=2><seg id=1>z</seg></DOC>"
    stops("'1 1' is not once in each: a.de.sgm has 3, a.en.sgm has 1", pair(one + two, two, ".sgm"))
    stops("do not pair up", pair("<seg id=1>a\n<seg id=2>b</seg>", two, ".sgm"))
    assert rows(pair(one + two, two + one, ".sgm")) == [("a & <b c> & &copy",) * 2, ("", ""), ("z", "z")]


def test_tags():
    de, en = " <url>u</url>\n <b> ist Text\n</doc>\n", "<b> is text\n"
    part = {"files": {"de": file("train.tags.de-en.de", de), "en": file("train.tags.de-en.en", en)}}
    assert rows(part) == [("<b> ist Text", "<b> is text")]
