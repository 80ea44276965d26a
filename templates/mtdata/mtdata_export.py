"""Copies mtdata's index into the SQLite file that the argument names. It needs no network.

mtdata loads every mtdata*.py in the current folder as a last source of entries. This file is one, and ends
the process there, before mtdata spends most of its time on saving the index in two forms of its own.
"""

import gc
import json
import os
import sqlite3
import sys
from pathlib import Path

TABLES = """
create table entries (languages, id, entry, primary key (languages, id)) without rowid;
create table labels (label primary key);
create table citations (key primary key, bibtex);
"""


def row(entry):
    fields = {
        "urls": [entry.url] if isinstance(entry.url, str) else entry.url,
        "members": entry.in_paths,
        "kind": entry.in_ext or entry.ext,
        "places": entry.cols,
        "cite": entry.cite,
        "has_placeholders": type(entry).__name__ == "NoisyEntry",
    }
    return (
        entry.lang_str,
        str(entry.did),
        json.dumps({name: value for name, value in fields.items() if value}),
    )


def load_all(index):
    entries = index.get_entries()
    labels = {language.tag for entry in entries for language in entry.did.langs}
    keys = {key for entry in entries for key in entry.cite or ()}
    with sqlite3.connect(sys.argv[1]) as database:
        database.executescript(TABLES)
        database.executemany("insert into entries values (?, ?, ?)", sorted(map(row, entries)))
        database.executemany("insert into labels values (?)", zip(labels))
        database.executemany(
            "insert into citations values (?, ?)", ((k, index.ref_db.get_bibtex(k)) for k in keys)
        )
    os._exit(0)


if __name__ == "__main__":
    gc.disable()
    sys.dont_write_bytecode = True
    os.environ["MTDATA"] = str(Path(sys.argv[1]).parent)
    os.chdir(Path(__file__).parent)
    import mtdata.index  # noqa: F401
