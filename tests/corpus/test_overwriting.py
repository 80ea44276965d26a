"""No `orch corpus` command writes over a file that it was given to read."""

from pathlib import Path

import pytest
from text_tools import refusal, write

FILES = ["de.txt", "rest/de.txt", "dev/de.txt", "source.txt", "source.2.txt"]
TAGS = "--max-length 9 --tag-position start"


@pytest.mark.parametrize(
    "command",
    [
        'read --output . --side de --part {"files":{"de":{"path":"de.txt"}},"every":2}',
        'read --output . --side en --also de --part {"join":[{"file":{"path":"de.txt"}}],"on":"en"}',
        "split --input rest --output . --side de --take dev=2",
        "clean --output . --side de de.txt",
        "clean --output dev --side de de.txt --held-out dev",
        "clean --output dev --side de de.txt --exclude dev/de.txt",
        "count-words --output de.txt source.txt de.txt",
        "learn-truecaser --output de.txt de.txt",
        "vocabulary --output de.txt --counts de.txt",
        "segment --vocabulary de.txt --report de.txt cat",
        f"mix --output . --seed 1 {TAGS} --part all <2de> de.txt source.txt",
        f"feed --output . {TAGS} --shards 2 --job <2de> source.2.txt",
        "score --test de 13a source.txt de.txt de.txt",
        "measure --metric ter --test de 13a source.txt de.txt source.txt",
        "download URL --to de.txt --link de.txt",
        "download URL --to de.txt --link source.txt",
    ],
)
def test_an_input_is_refused_as_output_before_anything_is_written(command, tmp_path, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    for name in map(Path, FILES):
        name.parent.mkdir(exist_ok=True)
        write(name, [f"{name} {number}" for number in range(40)])
    before = contents()
    assert "would be overwritten" in refusal(*command.split())
    assert contents() == before
