"""Dev and test sets: what is read of them, and what is kept out of training."""

import json
import unicodedata

from orchestrator.corpus.read import read
from orchestrator.corpus.spec import parse_part


def write(folder, **sides):
    folder.mkdir(parents=True, exist_ok=True)
    for language, lines in sides.items():
        (folder / f"{language}.txt").write_text("".join(f"{line}\n" for line in lines))
    return folder


def lines(path):
    return path.read_text().split("\n")[:-1]


def part(folder):
    return parse_part(json.dumps({"files": {p.stem: {"path": str(p)} for p in folder.glob("*.txt")}}))


def test_a_held_out_set_is_also_kept_as_given(tmp_path):
    given = [unicodedata.normalize("NFD", "Tiếng Việt"), "Xin"]
    raw = write(tmp_path / "raw", vi=given, en=["Vietnamese", "Please"])
    read([part(raw)], tmp_path / "out", ["vi"], ["en", "fr"], held_out=True)
    assert lines(tmp_path / "out/vi.txt") == ["Tiếng Việt", "Xin"]
    assert lines(tmp_path / "out/given/vi.txt") == given
    assert lines(tmp_path / "out/given/en.txt") == ["Vietnamese", "Please"]
