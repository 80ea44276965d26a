"""Looking up corpora in a copy of mtdata's index, which is made once and kept in the cache."""

import json
import re
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from itertools import permutations, product
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator import machine
from orchestrator.catalog.entry import Entry, labels_in
from orchestrator.files import digest, short_hash
from orchestrator.languages import canonical, is_variant
from orchestrator.locks import locked
from orchestrator.messages import UserError, suggest
from orchestrator.run.environments.environment import Environment

TOOLKIT = "mtdata"
HELPER = "mtdata_export.py"


class Index:
    def __init__(self, copy: Path | None = None) -> None:
        """Open the index of the toolkit, or of its `copy` in a work directory. The first use installs it."""
        if copy:
            environment, helper = Environment.copied_to(copy), copy / HELPER
        else:
            from orchestrator.plan.toolkits import Toolkits

            toolkit = Toolkits([Path()])[TOOLKIT]
            environment, helper = Environment.of(toolkit), toolkit.helpers[HELPER]
        path = machine.cache() / "catalog" / f"{short_hash(environment.pins, digest(helper))}.sqlite"
        if not path.exists():
            environment.install()
            build([*environment.command("python"), str(helper.absolute())], path)
        self.database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)

    def with_labels(self, labels: Sequence[str]) -> list[Entry]:
        rows = self.database.execute("select id, entry from entries where languages = ?", ["-".join(labels)])
        return [Entry(corpus_id, **json.loads(fields)) for corpus_id, fields in rows]

    def __getitem__(self, corpus_id: str) -> Entry:
        labels = labels_in(corpus_id)
        entries = {entry.id: entry for order in permutations(labels) for entry in self.with_labels(order)}
        if corpus_id not in entries:
            near = suggest(corpus_id, [entry.id for entry in self.find(labels)])
            raise UserError(
                f"mtdata has no corpus {corpus_id}. {near} See `orch corpus find {' '.join(labels)}`."
            )
        return entries[corpus_id]

    def find(self, languages: Sequence[str]) -> list[Entry]:
        """The corpora in just these languages. Those with the very codes come before regional variants."""
        known = [label for (label,) in self.database.execute("select label from labels order by label")]
        choices = [variants(code, known) for code in languages]
        orders = dict.fromkeys(order for labels in product(*choices) for order in permutations(labels))
        return [entry for order in orders for entry in self.with_labels(order)]

    def citations(self, entry: Entry) -> list[str]:
        """The BibTeX of what the index says to cite."""
        query = "select bibtex from citations where key = ?"
        return [self.database.execute(query, [key]).fetchone()[0].strip() for key in entry.cite]


def variants(code: str, labels: list[str]) -> list[str]:
    """The labels that stand for a language, the closest first: for tw, twi comes before aka."""
    from iso639 import Lang, is_language

    typed = re.split("[-_]", code.lower())[0]
    own = Lang(typed).pt3 if is_language(typed) else typed
    found = [label for label in labels if is_variant(label, code)]
    return sorted(found, key=lambda label: (not label.startswith(own), canonical(label) != canonical(code)))


def build(command: list[str], path: Path) -> None:
    with locked(path.with_suffix(".lock")), TemporaryDirectory(dir=path.parent) as folder:
        if not path.exists():  # another process may have built it meanwhile
            print("Building the index of public corpora. This happens once.", file=sys.stderr)
            draft = Path(folder, path.name)
            done = subprocess.run([*command, draft], stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if done.returncode:
                raise UserError(f"mtdata could not build its index:\n{done.stderr[-600:]}")
            draft.replace(path)
