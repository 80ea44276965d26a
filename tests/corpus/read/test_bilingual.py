"""XLIFF and PO give their finished translations, and nothing else."""

import pytest
from test_read import file, in_scratch, report, rows, stops  # noqa: F401

EN_DE = ("en", "de")
MESSAGES = r"""
#: menu.c:10
#, c-format
msgid "Save \"%s\""
msgstr ""
"„%s“\n"
"speichern"

#, fuzzy, c-format
#| msgid "Opened"
msgid "Open"
msgstr "Geöffnet"

msgid "Close"
msgstr ""

msgctxt "noun"
msgid "Print"
msgstr "Abzug"

#, fuzzy
#~| msgid "Older"
#~ msgid "Old"
#~ msgstr "Alt"

msgctxt "verb"
msgid "Print"
msgstr "Drucken"

msgid "One file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "%d Dateien"
"""
TRANSLATED = [
    ('Save "%s"', "„%s“ speichern"),
    ("Print", "Abzug"),
    ("Print", "Drucken"),
    ("One file", "Eine Datei"),
    ("%d files", "%d Dateien"),
]


def po(language, messages, *fields):
    header = "".join(
        f'"{field}\\n"\n' for field in (f"Language: {language}", "PO-Revision-Date: now", *fields)
    )
    return f'#, fuzzy\nmsgid ""\nmsgstr ""\n{header}{messages}'


def xliff(units, languages='source-language="en-US" target-language="de"'):
    space = "urn:oasis:names:tc:xliff:document:1.2"
    return f'<xliff version="1.2" xmlns="{space}"><file {languages}><body>{units}</body></file></xliff>'


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("charset", ["UTF-8", "CP1252"])
def test_po(end, charset):
    content = po("de_DE", MESSAGES, f"Content-Type: text/plain; charset={charset}").replace("\n", end)
    assert rows({"file": file("de.po", content.encode(charset))}, sides=EN_DE) == TRANSLATED
    assert report()["dropped"] == {"marked as fuzzy": 1, "untranslated": 1}


def test_po_without_a_language_needs_columns():
    stops(r"PO file.*`columns: \[en, de\]`", {"file": file("a.po", MESSAGES)})
    assert rows({"file": file("a.po", MESSAGES, columns=EN_DE)}, sides=EN_DE) == TRANSLATED
    stops("comes second", {"file": file("a.po", po("de", MESSAGES), columns=["de", "en"])})


def test_plural_forms_follow_the_files_rule():
    forms = '\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "zero"\nmsgstr[1] "one"\nmsgstr[2] "many"\n'
    content = po("de", forms, "Plural-Forms: nplurals=3; plural=(n==0 ? 0 : n==1 ? 1 : 2);")
    assert rows({"file": file("a.po", content)}) == [("one", "a"), ("many", "b")]


def test_two_po_files_align_by_message():
    french = po("fr", '\nmsgid "Close"\nmsgstr "Fermer"\nmsgctxt "verb"\nmsgid "Print"\nmsgstr "Imprimer"\n')
    part = {"files": {"de": file("de.po", po("de", MESSAGES)), "fr": file("fr.po", french)}}
    assert rows(part, sides=["de", "fr"]) == [("Drucken", "Imprimer")]


@pytest.mark.parametrize("end", ['msgid "a"\nmsgstr "cut o', 'msgid "a"\n', 'mgsid "a"\nmsgstr "b"\n'])
def test_a_broken_po_file_is_refused(end):
    stops("a.po", {"file": file("a.po", po("de", MESSAGES + end))})


def test_a_text_named_like_po_is_lines():
    assert rows({"file": file("train.po", "Olá\n")}, sides=["pt"]) == [("Olá",)]


@pytest.mark.parametrize("name", ["a.xlf", "a.xml", "a.sdlxliff"])
def test_xliff_1(name):
    units = """
    <group><trans-unit id="1">
      <source>A <g id="1">bold</g><x id="2" ctype="lb"/>word<ph id="3">&lt;img&gt;</ph></source>
      <target state="final">Ein <bpt id="1">[</bpt>fettes<ept id="1">]</ept> Wort<x id="3"/></target>
      <note>No text</note>
    </trans-unit></group>
    <trans-unit id="2"><source>Open</source><alt-trans><target>Offen</target></alt-trans></trans-unit>
    <trans-unit id="3"><source>Close</source><target state="needs-translation">Close</target></trans-unit>
    <group translate="no"><trans-unit id="4"><source>v2</source><target>v2</target></trans-unit></group>
    <trans-unit id="5">
      <source>One. Two.</source>
      <seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>
      <target><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2">Zwei.</mrk></target>
    </trans-unit>"""
    assert rows({"file": file(name, xliff(units))}) == [("Ein fettes Wort", "A bold word"), ("Zwei.", "Two.")]
    assert report()["dropped"] == {"marked as unfinished": 1, "not to be translated": 1, "untranslated": 2}


def test_xliff_2():
    content = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
    <file id="f"><unit id="1">
      <originalData><data id="d">&lt;b&gt;</data></originalData>
      <segment><source><pc id="1">One</pc>.<ph id="2"/></source>
        <target><pc id="1">Eins</pc>.</target></segment>
      <ignorable><source> </source></ignorable>
      <segment state="final"><source>Two.</source><target>Zwei.</target></segment>
      <segment state="initial"><source>Three.</source><target>Three.</target></segment>
      <segment><source>Four.</source></segment>
    </unit></file></xliff>"""
    assert rows({"file": file("a.xliff", content.encode("utf-16"))}) == [("Eins.", "One."), ("Zwei.", "Two.")]


def test_xliff_without_the_language_or_a_translation():
    unit = '<trans-unit id="1"><source>One</source><target>Eins</target></trans-unit>'
    stops("no text in 'fr'.*de, en-US", {"file": file("a.xlf", xliff(unit))}, sides=["en", "fr"])
    bare = xliff(unit, 'source-language="en"')
    stops(r"`columns: \[en, de\]`", {"file": file("a.xlf", bare)})
    assert rows({"file": file("a.xlf", bare, columns=EN_DE)}, also=["fr"]) == [("Eins", "One")]
    stops("Dropped: 1 untranslated", {"file": file("a.xlf", xliff(unit.replace("Eins", "")))})
