"""CSV, workbooks, Parquet and JSON arrays give the corpus that a clean file gives, or say what to write."""

import csv
import datetime
import gzip
import io
import json
import tracemalloc
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pytest
from arro3.core import Array, DataType, Field, Table, struct_array
from arro3.io import write_parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from running import Lab
from test_read import PAIRS, file, in_scratch, pair, report, rows, stops, zipped  # noqa: F401

from orchestrator.corpus.lines import tidy
from orchestrator.corpus.read import input_file, workbooks
from orchestrator.corpus.read.spec import Part
from orchestrator.plan.data import written

HEADER = ("de", "en")
NUMBERED = [(n, *row) for n, row in enumerate(PAIRS, 1)]


def as_csv(table, **options):
    csv.writer(buffer := io.StringIO(), **options).writerows(table)
    return buffer.getvalue()


def as_xlsx(table, hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, content in {"Sheet": table, **sheets}.items():
        sheet = book[name] if name in book else book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in content:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_ods(table):
    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.split("\n"))
        return f'<table:table-cell office:value-type="string">{paragraphs}</table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in table)
    spaces = (
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def as_parquet(table, nested=False):
    columns = {
        name: Array(values, DataType.int64() if isinstance(values[0], int) else DataType.string())
        for name, *values in zip(*table, strict=True)
    }
    if nested:
        fields = [Field(name, column.type) for name, column in columns.items()]
        columns = {"translation": struct_array(list(columns.values()), fields=fields)}
    write_parquet(Table.from_pydict(columns), "written")
    return Path("written").read_bytes()


def as_json(table, **options):
    return json.dumps([dict(zip(table[0], row, strict=True)) for row in table[1:]], **options)


GRIDS = {
    "a.csv": as_csv,
    "semicolons.CSV": lambda table: as_csv(table, delimiter=";", quoting=csv.QUOTE_ALL),
    "tabs.csv": lambda table: as_csv(table, delimiter="\t").replace("\r\n", "\r"),
    "a.tsv": lambda table: as_csv(table, delimiter="\t"),
    "a.xlsx": as_xlsx,
    "a.xlsx.gz": lambda table: gzip.compress(as_xlsx(table)),
    "a.ods": as_ods,
    "lists.json": json.dumps,
}
WRITERS = GRIDS | {
    "a.parquet": as_parquet,
    "download": lambda table: gzip.compress(as_parquet(table)),
    "a.json": as_json,
    "indented.json": lambda table: as_json(table, indent=2, ensure_ascii=False),
}


def saved(name, table, **options):
    return {"file": file(name, WRITERS[name](table), **options)}


def text(content, **options):
    return {"file": file("a.csv", content, **options)}


# Every format


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "table, sides",
    [
        ([HEADER, *PAIRS], HEADER),
        ([("ID", "GERMAN", "english"), *NUMBERED], HEADER),
        ([("id", "Luganda", "English"), *NUMBERED], ["lg", "en"]),
        ([("id", "Indonesian", "en"), *NUMBERED], ["id", "en"]),
        ([("quy", "es"), *PAIRS], ["qu", "es"]),
        ([("Quechua", "Spanish"), *PAIRS], ["quy", "es"]),
    ],
)
def test_headers(name, table, sides):
    assert rows(saved(name, table), sides=sides, also=["fr"]) == PAIRS


@pytest.mark.parametrize("name", WRITERS)
def test_source_and_target_get_the_columns_to_write(name):
    table = [("id", "source", "target"), *NUMBERED]
    stops(r"`columns: \[null, de, en\]` if 'source' is de and 'target' is en", saved(name, table))
    assert rows(saved(name, table, columns=[None, "de", "en"])) == PAIRS


@pytest.mark.parametrize("name", WRITERS)
def test_line_breaks_and_numbers_in_cells(name):
    table = [HEADER, ("Eins.\nZwei.", "One.\nTwo."), ("007", "1.50")]
    assert rows(saved(name, table)) == [("Eins. Zwei.", "One. Two."), ("007", "1.50")]


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("columns", [[], [None, "de", "en"]])
@pytest.mark.parametrize(
    "notes",
    [
        [("My corpus; final, v2",), ()],
        [("Source language", "German"), ("Target language", "English"), ("By", "us", "today")],
        [("", "Source", "Target")],
    ],
)
def test_notes_above_the_header(name, notes, columns):
    assert rows(saved(name, [*notes, ("No.", *HEADER), *NUMBERED], columns=columns)) == PAIRS


@pytest.mark.parametrize("name", GRIDS)
def test_notes_above_one_language(name):
    table = [("Language", "German"), (), ("id", *HEADER), *NUMBERED]
    assert rows(saved(name, table), sides=["de"]) == [row[:1] for row in PAIRS]
    assert report()["dropped"] == {"above the header": 1}


@pytest.mark.parametrize("name", GRIDS)
def test_an_empty_row_is_an_empty_pair(name):
    """The filters drop it. Until then it keeps the table aligned with other files."""
    table = [HEADER, PAIRS[0], ("", ""), PAIRS[1], ("", "")]
    assert rows(saved(name, table)) == [PAIRS[0], ("", ""), PAIRS[1]]


def test_codes_down_a_column_are_no_header():
    table = [("source_lang", "target_lang", "source", "target"), *((*HEADER, *row) for row in PAIRS)]
    stops(r"columns: \[null, null, de, en\]", saved("a.csv", table))
    assert rows(saved("a.csv", table, columns=[None, None, *HEADER])) == PAIRS


def test_ids_are_not_indonesian():
    assert rows(saved("a.csv", [("id", "id", "en"), *NUMBERED]), sides=["id", "en"]) == PAIRS
    stops("no text in 'id'", saved("a.csv", [("id", *HEADER), *NUMBERED]), sides=["id", "en"])


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_a_narrower_language_serves_only_where_it_is_plainly_meant(name):
    assert rows(saved(name, [("arz", "ar", "en"), ("a", "b", "c")]), sides=["ar", "en"]) == [("b", "c")]
    stops("'qu'", saved(name, [("quy", "quh", "en"), ("a", "b", "c")]), sides=["qu", "en"])
    stops("'ms'", saved(name, [("Indonesian", "en"), *PAIRS]), sides=["ms", "en"])
    stops("'zh'", saved(name, [("yue", "en"), *PAIRS]), sides=["zh", "en"])


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.parquet", "a.json"])
def test_a_file_that_is_cut_off_is_refused(name):
    stops(name, {"file": file(name, WRITERS[name]([HEADER, *PAIRS])[:-30])})


def test_a_name_counts_for_identity_only_where_it_decides_the_format():
    def identity(path, **options):
        return written(Part(file={"path": path, **options}), {path: ""})

    assert identity("a.csv") != identity("a.txt")
    assert identity("a.csv", format="tsv") == identity("a.txt", format="tsv")


def test_a_recipe_reads_a_sheet(tmp_path):
    lab = Lab(tmp_path)
    file("a.xlsx", as_xlsx([("Read me",)], **{"2024": [("English",), ("One.",), (), ("Two.",)]}))
    source = "data.mono={path: a.xlsx, sheet: '2024', check_language: false}"
    lab.run("--set", source, "--stage", "data")
    assert (lab.root / "corpora/mono/en.txt").read_text() == "One.\nTwo.\n"


# CSV


CELLS = st.text('a" \t\n\r,;|').map(lambda cell: cell + "a")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(pairs, separator):
    found = rows(text(as_csv([HEADER, *pairs], delimiter=separator)))
    assert [[cell.split() for cell in row] for row in found] == [[c.split() for c in row] for row in pairs]


@pytest.mark.parametrize(
    "content",
    [
        'sep=;\nde;en\nJa, gut;"Yes, good"\n',
        'de, en\n"Ja, gut", "Yes, good"\n',
        'de,en\r\r\n"Ja, gut","Yes, good"\r\r\n',
        "\ufeffde;en;\nJa, gut;Yes, good;\n;;\n",
        "Ja, gut;Yes, good\n",
    ],
)
def test_ways_to_save_csv(content):
    assert rows(text(content, columns=HEADER)) == [("Ja, gut", "Yes, good")]


def test_csv_under_the_name_of_tsv():
    assert rows({"file": file("a.tsv", as_csv([HEADER, *PAIRS], delimiter=";"))}) == PAIRS
    column = {"file": file("a.tsv", 'de\nde, en\n"Ja", sagte er.\n')}
    assert rows(column, sides=["de"], also=["en"]) == [("de, en",), ('"Ja", sagte er.',)]


def test_a_doubtful_separator_needs_the_option():
    stops('`separator: ";"`', text("Ja, gut;Good\n", columns=HEADER))
    assert rows(text("Ja, gut;Good\n", columns=HEADER, separator=";")) == [("Ja, gut", "Good")]


def test_one_column():
    assert rows(text("de\nJa, gut\nNein\n"), sides=["de"]) == [("Ja, gut",), ("Nein",)]
    assert rows(text('de\n"Ja, gut"\nNein\n'), sides=["de"]) == [("Ja, gut",), ("Nein",)]
    stops("2 of 1 columns", text("Ja,Yes\nNein,No\n", columns=["de"]), sides=["de"])


def test_an_unquoted_comma_moves_no_cell():
    stops("line 4, has 4 of 3", text("de,en,note\na,b,\nc,d,\nJa, gut,Good,\n"))
    stops("line 2, has a quoted cell", text('de,en\n"a,b\nc,d\n'))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab ", max_size=4), min_size=1), st.integers(1, 5), st.sampled_from(["\r", "\r\n"]))
def test_line_ends_at_any_place_in_a_block(lines, size, end):
    content = end.join(["x", *lines, "y"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_file, "BLOCK", size)
        expected = [(tidy(line),) * 2 for line in content.split(end)]
        assert rows(pair(content, content, format="lines")) == expected
        assert rows(text(content, columns=["de"]), sides=["de"]) == [row[:1] for row in expected]


# Workbooks


def test_several_sheets_need_a_choice():
    book = as_xlsx([HEADER, PAIRS[0]], More=[HEADER, PAIRS[1]], Empty=[], Old=[HEADER], hidden=["Old"])
    stops("sheets: 'Sheet', 'More'. Name one, as in `sheet: 'Sheet'`", {"file": file("a.xlsx", book)})
    stops("Did you mean 'More'", {"file": file("a.xlsx", book, sheet="more")})
    assert rows(*({"file": file("a.xlsx", book, sheet=name)} for name in ("Sheet", "More"))) == PAIRS
    assert rows({"file": file("a.xlsx", as_xlsx([], Data=[HEADER, *PAIRS]))}) == PAIRS
    stops("No sentences", {"file": file("a.xlsx", as_xlsx([]))})


@pytest.mark.parametrize("value", [0.5, True, datetime.date(2020, 3, 1), "#NAME?"])
def test_a_cell_whose_text_is_lost_is_not_guessed(value):
    part = saved(
        "a.xlsx", [(), (None, *HEADER, "note"), (None, 2020, 2020, value, "remark"), (None, "a", value)]
    )
    stops("sheet 'Sheet', row 4, has .* not stored as text", part)
    assert rows(part | {"undecodable": "drop"}) == [("2020", "2020")]


def test_comments_and_styles_in_ods_are_no_text():
    with zipfile.ZipFile(io.BytesIO(as_ods([HEADER, ("Ja", "Yes")]))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    comment = "<office:annotation><text:p>Check this</text:p></office:annotation>"
    cell = comment + "<text:p>Ja,<text:s/><text:span>gut</text:span><text:line-break/>so"
    parts["content.xml"] = parts["content.xml"].replace("<text:p>Ja", cell)
    assert rows({"file": file("a.ods", zipped(parts))}) == [("Ja, gut so", "Yes")]


def test_a_formula_is_never_text():
    assert rows(saved("a.xlsx", [HEADER, ("a", '=UPPER("a")')])) == [("a", "")]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsx.gz", "a.ods"])
def test_a_large_workbook_is_refused(name, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_BYTES", 50_000)
    stops("over the limit.*CSV", saved(name, [HEADER, *PAIRS * 1000]))


# Parquet and JSON


def test_hugging_faces_translation_column():
    assert rows({"file": file("a.parquet", as_parquet([HEADER, *PAIRS, ("a", None)], nested=True))}) == [
        *PAIRS,
        ("a", ""),
    ]


@pytest.mark.parametrize("name", ["a.parquet", "a.json"])
def test_fields_are_chosen_as_in_json_lines(name):
    found = saved(name, [("n", "a", "b"), *NUMBERED], where={"n": "2"}, key="n")["file"]
    assert rows({"files": {"de": found | {"field": "a"}, "en": found | {"field": "b"}}}) == PAIRS[1:]


@pytest.mark.parametrize("name", ["a.parquet", "a.json"])
def test_records_are_streamed(name):
    part = saved(name, [HEADER, *((f"{n:500}.", f"{n:500}!") for n in range(20_000))]) | {"every": 5000}
    tracemalloc.start()
    assert len(rows(part)) == 4
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text('a"\\]}, é')] * 2)), st.integers(20, 50), st.sampled_from([None, 1]))
def test_an_array_is_read_as_its_lines_would_be(pairs, size, indent):
    table = [HEADER, *pairs, *PAIRS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_file, "BLOCK", size)
        found = rows({"file": file("a.json", as_json(table, indent=indent))})
    assert found == rows({"file": file("a.jsonl", "\n".join(map(json.dumps, json.loads(as_json(table)))))})


@pytest.mark.parametrize(
    "content, message",
    [
        ('[{"de": "a", "en": "b"} {"de": "c"}]', "item 1, is not JSON"),
        ('[{"de": "a", "en": "b"}, 3]', "item 2, is not a JSON object"),
        ('[{"de": "a", "en": "b"}]\n[{"de": "c"}]', "goes on after"),
        ('[{"de": "ü", "en": "b"}]'.encode("cp1252"), "`encoding:`"),
        ("[]", "No sentences"),
    ],
)
def test_a_bad_array_is_named(content, message):
    stops(message, {"file": file("a.json", content)})
