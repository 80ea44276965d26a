"""Files and recipes that could be taken for something else are read rightly, or refused."""

import csv
import gzip
import io
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import orch, plan_of
from running import Lab
from sacrebleu.dataset.wmt_xml import WMTXMLDataset
from test_read import PAIRS, TSV, file, in_scratch, pair, report, rows, stops, tmx  # noqa: F401

from orchestrator.corpus.lines import tidy
from orchestrator.languages import Language
from orchestrator.messages import UserError

EN_DE = ("en", "de")
UNQUOTED = [
    ('"Stop," she said.', "„Halt“, sagte sie."),
    ('"Nothing but a quotation."', "„Nichts als ein Zitat.“"),
    ('The pipe is 3" wide.', "Das Rohr ist 3 Zoll breit."),
    ('"It began here', "Es begann hier"),
    ('and ended there."', "und endete dort."),
]


def table(content, **options):
    return {"file": file("a.tsv", content, **options)}


def joined(pairs):
    return "".join("\t".join(row) + "\n" for row in pairs)


def by_csv(pairs, **options):
    csv.writer(buffer := io.StringIO(), "excel-tab", **options).writerows(pairs)
    return buffer.getvalue()


# Quoting


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("header", [[], [EN_DE]])
def test_quoting_is_not_text(quoting, header):
    assert rows(table(by_csv(header + UNQUOTED, quoting=quoting), columns=EN_DE), sides=EN_DE) == UNQUOTED


def test_a_quoted_header_tells():
    assert rows(table('"de"\t"en"\n"a"\t"b"\n')) == [("a", "b")]


@pytest.mark.parametrize("undecodable", ["stop", "drop"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_cell_with_a_line_break(undecodable, end):
    content = 'de\ten\n"Eins.\nZwei."\t"One.\nTwo."\nDrei.\tThree.\n'.replace("\n", end)
    assert rows(table(content) | {"undecodable": undecodable}) == [
        ("Eins. Zwei.", "One. Two."),
        ("Drei.", "Three."),
    ]


@pytest.mark.parametrize(
    "pairs", [UNQUOTED, UNQUOTED[:1], UNQUOTED[3:4], [*UNQUOTED * 9, ('"a ""b"""', "c")]]
)
def test_an_unquoted_file_keeps_its_quotation_marks(pairs):
    assert rows(table(joined([EN_DE, *pairs])), sides=EN_DE) == pairs


@pytest.mark.parametrize("pairs", [UNQUOTED[1:2], UNQUOTED[3:], [('"a ""b"""', "c"), UNQUOTED[2]]])
def test_a_file_that_could_be_either_needs_the_option(pairs):
    content = joined([EN_DE, *pairs])
    stops("line 2.*`quoted: true`.*`quoted: false`", table(content))
    assert rows(table(content, quoted=False), sides=EN_DE) == pairs
    assert not rows(table(content, quoted=True), sides=EN_DE)[0][0].startswith('"')


def test_a_quoted_column_is_not_read_as_lines():
    column = by_csv([de] for de, _ in PAIRS)
    stops("`columns:`", {"file": file("a.txt", column)}, sides=["de"])
    assert rows({"file": file("a.txt", column, columns=["de"])}, sides=["de"]) == [row[:1] for row in PAIRS]


def test_malformed_quoting_is_never_dropped():
    stops("line 4.*quoted cell", table('de\ten\n"a\nb"\tc\n"d\te\n', quoted=True) | {"undecodable": "drop"})


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text('a" \t\n,').map(lambda text: text + "a")] * 2), min_size=1, max_size=5))
def test_what_csv_writes_is_read_back(pairs):
    pairs = [*pairs, ('"Ja"', "Yes")]
    assert rows(table(by_csv([("de", "en"), *pairs]))) == [tuple(map(tidy, row)) for row in pairs]


def test_news_is_read_alike_with_and_without_quoting(shared_data):
    sides = [gzip.decompress((shared_data / f"ntrex/news.{code}.gz").read_bytes()) for code in EN_DE]
    pairs = list(zip(*([tidy(line.decode()) for line in side.splitlines()] for side in sides), strict=True))
    found = rows(table(joined(pairs), columns=EN_DE), sides=EN_DE)
    assert [en for en, _ in found] == [en for en, _ in pairs]
    assert rows(table(by_csv(pairs), columns=EN_DE), sides=EN_DE) == found


# Headers and other formats


@pytest.mark.parametrize("with_columns", [False, True])
@pytest.mark.parametrize(
    "code, header",
    [
        ("lg", "English\tLuganda"),
        ("ny", "english\tChichewa"),
        ("de", "Englisch\tDeutsch"),
        ("yo", "English sentence\tYorùbá sentence"),
        ("tl", "source_en\tTagalog"),
        ("pt-BR", "en_text\tPortuguese (Brazil)"),
        ("de", "My corpus\t\n\t\nen\tde"),
    ],
)
def test_a_header_is_no_pair(code, header, with_columns):
    part = table(f"{header}\nWater\tAmazzi\n", columns=["en", code] * with_columns)
    assert rows(part, sides=["en", code]) == [("Water", "Amazzi")]


def test_headers_that_are_half_known_or_repeated_are_counted():
    content = ("Hochdeutsch\tEnglish\n" + TSV) * 2
    stops("no text in 'de'.*`columns: .de, en.`", table(content))
    stops("disagrees", table(content, columns=["en", "de"]))
    assert rows(table(content, columns=["de", "en"])) == PAIRS * 2
    assert report()["dropped"] == {"repeating the header": 1, "taken for a header": 1}


@pytest.mark.parametrize("first", [("Deutsch", "German"), ("Englisch", "English"), ("en", "in"), ("1", "2")])
def test_a_pair_is_no_header(first):
    assert rows(table(joined([first, *PAIRS]), columns=["de", "en"])) == [first, *PAIRS]


@pytest.mark.parametrize(
    "name, content",
    [
        ("SRT", "1\n00:00:01,000 --> 00:00:02,000\nHallo\n"),
        ("web page", "<!DOCTYPE html>\n<title>Not found</title>\n"),
        ("SGML", '<refset setid="a">\n<seg id="1">Hallo</seg>\n'),
        ("JSON", '{"text": "Hallo"}\n'),
        ("CoNLL-U", "1\tJa\tja\tX\t_\t_\t0\troot\t_\t_\n2\t!\t!\tX\t_\t_\t1\tpunct\t_\t_\n"),
        ("LFS", "version https://git-lfs.github.com/spec/v1\nsize 5\n"),
    ],
)
def test_other_formats_are_not_read_as_lines(name, content):
    stops(name, pair(content, content))
    assert len(rows(pair(content, content, format="lines"))) == content.count("\n")


# Languages


def multilingual(suffix, texts):
    versions = "".join(f'<ref lang="{k}"><seg id="1">{v}</seg></ref>' for k, v in texts.items())
    contents = {
        "tmx": tmx(texts),
        "tsv": joined([texts, texts.values()]),
        "jsonl": json.dumps(texts),
        "xml": f'<dataset><doc id="d">{versions}</doc></dataset>',
    }
    return file(f"a.{suffix}", contents[suffix])


@pytest.mark.parametrize("suffix", ["tmx", "tsv", "jsonl", "xml"])
@pytest.mark.parametrize("each", [False, True])
def test_one_label_never_serves_two_languages(suffix, each):
    def part(texts):
        found = multilingual(suffix, texts)
        return {"files": {"pt-BR": found, "pt": found}} if each else {"file": found}

    stops("'pt'", part({"pt-BR": "trem", "en": "train"}), sides=["pt-BR", "pt"])
    assert rows(part({"pt-BR": "trem", "pt-PT": "comboio"}), sides=["pt-BR", "pt"]) == [("trem", "comboio")]


def test_nor_in_two_corpora(tmp_path):
    lab = Lab(tmp_path)
    text = (tmp_path / "tiny.yaml").read_text().replace("de:", "x:").replace("en:", "y:")
    Path("tiny.yaml").write_text(text.replace("text: {tokenizers: {x: none, y: none}}", ""))
    roles = "languages={x: pt-BR, y: pt}"
    with pytest.raises(UserError, match="lacks pt"):
        plan_of("tiny.yaml", None, roles, "data.mono={pt-BR: mono.en}")
    multilingual("tmx", {"pt-BR": "trem", "en": "train"})
    command = lab.command("--set", roles, "--set", "data.mono=a.tmx", "--stage", "data")
    assert "no text in 'pt'" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("guess", "jp:ja cn:zh cz:cs dk:da gr:el ua:uk vn:vi jap:ja esp:es JP-jp:ja".split())  # noqa: SIM905
def test_a_code_that_is_no_language_is_refused(guess):
    wrong, right = guess.split(":")
    with pytest.raises(UserError, match=f"'{wrong}' is not the code of a language. Did you mean {right} "):
        plan_of("currey2019", "demo", f"languages.x={wrong}")


def test_port_refuses_it_too():
    assert "ja (Japanese)" in orch("port", "currey2019", "x=jp", "-o", "a.yaml", status=2).stderr


@pytest.mark.parametrize(
    "code", ["lg", "hch", "aou", "ase", "cmn", "iw", "sh", "eml", "ajp", "ber", "qaa", "zh_Hant"]
)
def test_rare_codes_are_languages(code):
    assert Language.checked(code).code == code


@pytest.mark.parametrize("directions", ["[x <-> y, x -> y]", "[x -> y, y <-> x]", "[x -> y, de -> en]"])
@pytest.mark.parametrize("setting", ["train.pairs", "evaluate"])
def test_a_direction_listed_twice_is_refused(tmp_path, setting, directions):
    Lab(tmp_path)
    with pytest.raises(UserError, match="de -> en is listed twice"):
        plan_of("tiny.yaml", None, f"models.base.{setting}={directions}")


# WMT's XML


def wmt():
    def document(name, translators, more=""):
        def segments(who):
            second = "" if name == "b" and who != "de" else who
            return f'<p><seg id="1">{name} {who}</seg><seg id="2">{second}</seg></p>'

        references = "".join(
            f'<ref lang="en" translator="{who}">{segments(who)}</ref>' for who in translators
        )
        return (
            f'<doc id="{name}" origlang="de" {more}><src lang="de">{segments("de")}</src>{references}</doc>'
        )

    documents = [("a", "BAC"), ("b", "AB"), ("c", "AB", 'testsuite="x"'), ("d", ""), ("e", "CBA")]
    return f"<dataset>{''.join(document(*each) for each in documents)}</dataset>"


@pytest.mark.parametrize("translator", [None, "B", "C"])
@pytest.mark.parametrize("each", [False, True])
def test_wmt_xml_is_read_as_by_sacrebleu(translator, each):
    found = file("a.xml", wmt(), **({"translator": translator} if translator else {}))
    fields = WMTXMLDataset._unwrap_wmt21_or_later("a.xml")
    expected = list(zip(fields["src"], fields[f"ref:{translator or 'A'}"], strict=True))
    assert rows({"files": {"de": found, "en": found}} if each else {"file": found}) == expected
    assert report()["dropped"] == {"in a test suite": 2, "not in every language": 3}


def test_an_unknown_translator_is_refused():
    stops("no `translator: D`", {"file": file("a.xml", wmt(), translator="D")})


def test_the_wmt_sample_is_read_as_by_sacrebleu(shared_data):
    path = str(shared_data / "formats/sample-src-ref.xml")
    fields = WMTXMLDataset._unwrap_wmt21_or_later(path)
    expected = [(a.strip(), b.strip()) for a, b in zip(fields["src"], fields["ref:A"], strict=True)]
    assert rows({"file": {"path": path}}, sides=["en", "ha"]) == expected


# Data directories


def test_each_data_directory_gives_its_own_files(tmp_path):
    lab = Lab(tmp_path)
    source = "data.mono={en: {url: 'http://127.0.0.1/never-fetched', path: m.en}, check_language: false}"
    for name in ("first", "second", "first"):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "m.en").write_text(f"the {name} text\n")
        lab.run("--set", source, "--data-dir", name, "--stage", "data")
        assert (lab.root / "corpora/mono/en.txt").read_text() == f"the {name} text\n"
    (tmp_path / "link").symlink_to("first")
    assert "Nothing to run" in lab.run("--set", source, "--data-dir", "link", "--stage", "data").stderr
