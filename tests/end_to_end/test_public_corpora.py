"""From three language codes to a table, on the corpora that `orch port` suggests."""

import json
import re
import shutil
from itertools import count, islice
from pathlib import Path

import pytest
from planning import orch
from public import archive, index_fixture, mirrors, serve  # noqa: F401
from serving import server_fixture  # noqa: F401

SENTENCES = {
    "de": "Am Morgen ging der Mann mit {} Hunden durch die Stadt spazieren.\n",
    "fr": "Le matin, la femme a acheté {} pommes au marché du village.\n",
    "en": "In the morning the neighbours talked about {} things in the garden.\n",
}
FLORES = {"de": "deu_Latn", "fr": "fra_Latn", "en": "eng_Latn"}


def text(language, numbers):
    return "".join(map(SENTENCES[language].format, numbers))


def published(entry, numbers):
    """An archive as its publisher lays it out."""
    if entry.id.startswith("OPUS"):
        pair = re.search(r"(\w+)-(\w+)\.txt\.zip", entry.urls[0])
        sides = {f"Corpus.{pair[1]}-{pair[2]}.{code}": text(code, numbers) for code in pair.groups()}
        return archive("zip", {"README": "About", f"Corpus.{pair[1]}-{pair[2]}.xml": "<cesAlign/>"} | sides)
    if entry.id.startswith("Leipzig"):
        rows = "".join(f"{n}\t{text('en', [n])}" for n in numbers)
        return archive(
            "tgz", {"eng_news/eng_news-sentences.txt": rows, "eng_news/eng_news-words.txt": "1\ta"}
        )
    sets = {
        f"./flores200_dataset/{part}/{label}.{part}": text(code, rows)
        for part, rows in {"dev": range(10), "devtest": range(10, 20)}.items()
        for code, label in FLORES.items()
    }
    return archive("tgz", sets)


@pytest.mark.slow
def test_port_and_recipe_reach_a_table(index, server, tmp_path, monkeypatch):
    said = orch("port", "currey2019", "x=de", "y=fr", "pivot=en", "-o", "mine.yaml", cwd=tmp_path).stdout
    assert "suggested for x_pivot, y_pivot, mono, dev, test" in said
    own, _, suggested = (tmp_path / "mine.yaml").read_text().partition("# Public corpora")
    ids, numbers = list(dict.fromkeys(re.findall(r"mtdata: ([^}]+)", suggested))), count(15)
    for corpus_id in ids:
        serve(server, index[corpus_id], published(index[corpus_id], list(islice(numbers, 20))))
    (tmp_path / "mine.yaml").write_text(
        re.sub(r"(?m)^  \w.*\n", "", own)
        + suggested.partition("\n")[2].replace("  # ", "  ")
        + f"mirrors: {json.dumps(mirrors(server))}\n"
        + "toolkit: standin\nbulk_decoder: toolkit\n"
        + "text: {tokenizers: {de: none, fr: none, en: none}, truecase: []}\n"
    )
    shutil.copytree(Path(__file__).parents[1] / "support/standin/templates", tmp_path / "templates")
    (tmp_path / "templates/standin/toolkit.yaml").write_text(
        "about: A stand-in.\nhonours: {network: any, training: any, decoding: any}\n"
    )
    monkeypatch.setenv("STANDIN_FAULTS", str(tmp_path))
    server.faults += [{"status": 503}, {"cut": 100}]

    options = ["--workdir", "w", "--data-dir", "data"]
    table = orch("recipe", "mine.yaml", *options, "--only", "multilingual", cwd=tmp_path).stdout

    assert re.search(r"multilingual.*\d+\.\d", table)
    assert (tmp_path / "w/corpora/test/fr.txt").read_text() == text("fr", range(10, 20))
    assert (tmp_path / "w/corpora/x_pivot/de.txt").read_text() == text("de", range(20, 75))
    assert len(server.requests) == len(set(server.requests)) + 2  # FLORES came once for its four ids
    report = (tmp_path / "w/report.html").read_text()
    assert all(corpus_id in report for corpus_id in ids if not corpus_id.startswith("Leipzig"))
    assert report.count("{tiedemann2012parallel,") == report.count("{nllb-2022,") == 1

    (recorded,) = tmp_path.glob("w/variants/*.yaml")
    orch("recipe", recorded, *options, "--stage", "data", cwd=tmp_path)
    assert (tmp_path / "w/corpora/mono/en.txt").read_text() == text("en", range(135, 155))
