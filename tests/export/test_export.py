"""A real, tiny Sockeye run, exported and then used without its work directory."""

import os
import shutil
import subprocess
import tempfile
import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from staged import plan_of

from orchestrator.export import folder as folders
from orchestrator.export import translate as translating
from orchestrator.files import read_json, write_json
from orchestrator.messages import UserError
from orchestrator.run.store.workdir import Workdir

EXPERIMENT = """
extends: currey2019
profile: demo
training: {max_updates: 400, checkpoint_every: 200}
data:
  x_pivot: {phrases: 1500, seed: 1}
  y_pivot: {phrases: 1500, seed: 2}
  mono: {phrases: 50, seed: 3}
  dev: {phrases: 30, seed: 4}
  test: {phrases: 60, seed: 5}
"""


def orch(*arguments, text=b"", **options):
    return subprocess.run(["orch", *map(str, arguments)], input=text, capture_output=True, **options)


def translate(folder, text, source="de", target="en", *more):
    done = orch("translate", folder, "--from", source, "--to", target, *more, text=text)
    assert done.returncode == 0 and all(line.startswith(b"note: ") for line in done.stderr.splitlines())
    return done.stdout


def refused(done, status=2):
    assert (done.returncode, done.stdout) == (status, b"") and b"Traceback" not in done.stderr
    return done.stderr.decode()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Both folders are moved, so that nothing is left at any path that the export could know."""
    root = tmp_path_factory.mktemp("export")
    (experiment := root / "experiment.yaml").write_text(EXPERIMENT)
    for command in (
        ["recipe", experiment, "--only", "multilingual", "--workdir", root / "work", "--jobs", 1],
        ["export", root / "work", "multilingual", "-o", root / "made"],
    ):
        done = orch(*command)
        assert done.returncode == 0, done.stderr.decode()
    experiment.unlink()
    work = (root / "work").rename(root / "archive")
    return SimpleNamespace(work=work, folder=(root / "made").rename(root / "it's my $model"))


@pytest.mark.slow
@pytest.mark.parametrize(("route", "source", "target"), [("direct", "de", "ru"), ("pivot", "ru", "de")])
def test_the_output_is_what_the_evaluation_saw(run, route, source, target):
    scores = read_json(run.work / "results.json")["scores"]
    (score,) = (s for s in scores if (s["route"], s["source"]) == (route, source))
    seen = (run.work / score["hypothesis"]).read_bytes().splitlines()
    text = (run.work / f"corpora/test/{source}.txt").read_bytes()
    via = ["--via", "en"] if route == "pivot" else []
    assert translate(run.folder, text, source, target, "--whole-lines", *via).splitlines() == seen
    assert len(set(seen)) > 40


@pytest.mark.slow
def test_a_line_comes_out_for_each_line_as_users_save_them(run):
    line = "8. März, 4 Kilometer."
    saved = [f"\ufeff{line}\r", "", " \t\r", line.replace(", ", ",\r"), unicodedata.normalize("NFD", line)]
    saved += [f"{line} " * 40, "<2ru> </s> <unk> a@@ b \u2028 \x00", line]
    *output, end = translate(run.folder, "\n".join(saved).encode()).decode().split("\n")
    assert output[:5] == [output[7], "", "", output[7], output[7]] and output[7]
    assert (len(output), end) == (8, "") and output[5] and "<2" not in output[6]


@pytest.mark.slow
def test_no_sentence_of_a_line_is_dropped(run):
    parts = ["7. Mai, 6 Kilometer.", "8. März, 4 Meter.", "Japan und China, 3 Euro."]
    text = "\n".join([" ".join(parts), *parts]).encode()
    together, *apart = translate(run.folder, text).splitlines()
    assert together == b" ".join(apart) and all(apart)
    assert translate(run.folder, text, "de", "en", "--whole-lines").splitlines()[0] != together


@pytest.mark.slow
def test_the_notes_of_the_scripts_are_shown(run):
    done = orch("translate", run.folder, "--from", "de", "--to", "en", text="4 ☃.".encode())
    assert b"note: 1 of 3 pieces are not in the vocabulary" in done.stderr


@pytest.mark.slow
def test_a_variant_is_chosen_by_its_id(run, tmp_path):
    assert "nosuch" in refused(
        orch("export", run.work, "multilingual", "--variant", "nosuch", "-o", tmp_path)
    )


@pytest.mark.slow
def test_a_line_is_answered_while_the_input_stays_open(run):
    command = ["timeout", "120", "orch", "translate", run.folder, "--from", "de-AT", "--to", "en"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"4 Kilometer.\n")
        assert process.stdout.readline().strip()
        assert process.communicate(b"\n")[0] == b"\n"
    assert process.returncode == 0


@pytest.mark.slow
def test_mistakes_are_named(run, tmp_path):
    def attempt(*route, folder=run.folder, text=b"Mai\n"):
        return refused(orch("translate", folder, "--from", route[0], "--to", *route[1:], text=text))

    assert translate(run.folder, b"") == b""
    assert "not trained to translate from 'fr', only from de, en, ru" in attempt("fr", "de")
    assert "into 'fr'" in attempt("de", "fr") and "into 'fr'" in attempt("de", "ru", "--via", "fr")
    assert "de into itself" in attempt("de", "ru", "--via", "de")
    assert "Line 2 of the input is not UTF-8" in attempt("de", "ru", text=b"Mai\nM\xe4rz\n")
    assert "is no exported model" in attempt("de", "ru", folder=run.work)
    copy = shutil.copytree(run.folder, tmp_path / "copy")
    os.truncate(copy / "source/subwords/codes", 100)
    assert "codes is missing or is not as it was exported" in attempt("de", "ru", folder=copy)
    write_json(copy / folders.INDEX, {"format": 2})
    assert "needs a newer orch" in attempt("de", "ru", folder=copy)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "said"), [("echo no memory >&2; exit 3", "no memory"), ("head -1", "printed 1")]
)
def test_a_failing_decoder_gives_no_output(run, tmp_path, script, said):
    copy = shutil.copytree(run.folder, tmp_path / "copy")
    (copy / "scripts/translate.sh").write_text(script)
    assert said in refused(orch("translate", copy, "--from", "de", "--to", "ru", text=b"a\nb\n"), status=1)


@pytest.mark.slow
def test_the_folder_holds_real_copies_and_sound_scripts(run):
    paths = list(run.folder.rglob("*"))
    assert all(not path.is_symlink() and (path.is_dir() or path.stat().st_nlink == 1) for path in paths)
    assert subprocess.call(["shellcheck", *run.folder.glob("scripts/*")]) == 0


@pytest.mark.slow
def test_the_folder_holds_the_weights_once(run):
    assert (run.work / "models/multilingual/params.last").exists()
    assert [path.name for path in run.folder.rglob("params.*")] == ["params.best"]


@pytest.mark.slow
def test_an_export_is_whole_or_absent(run, tmp_path, monkeypatch):
    assert "combined is not finished" in refused(orch("export", run.work, "combined", "-o", tmp_path / "m"))
    assert "Did you mean 'combined'?" in refused(orch("export", run.work, "combine", "-o", tmp_path / "m"))
    assert "overwrites nothing" in refused(orch("export", run.work, "multilingual", "-o", run.folder))

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(folders, "write_json", full_disk)
    with pytest.raises(OSError, match="No space"):
        folders.export(Workdir(run.work), "multilingual", tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "options", [[], ["test_decoder=ctranslate2"], ["toolkit=sockeye1"], ["toolkit=t2t"], ["seeds=[1, 2]"]]
)
def test_scripts_name_nothing_outside_the_folder(options):
    plan = plan_of("currey2019", "demo", *options)
    assert plan.exports.keys() == {model.name for model in plan.models}
    for export in plan.exports.values():
        scripts = "\n".join(export.scripts.values())
        assert "steps/" not in scripts
        assert set(export.steps) <= plan.steps.keys()
        for word in scripts.split():
            assert not word.startswith("toolkits/") or word.startswith(tuple(export.toolkits))
    decoding = plan.step("translate.combined.direct")
    assert decoding.toolkits[0] == plan.exports["combined"].toolkits[0]
    assert plan.exports["combined"].copies["model"] in decoding.body


def test_a_fine_tuned_model_offers_only_its_own_languages():
    exports = plan_of("dabre2019").exports
    assert (exports["config7.zh.bn"].sources, exports["config7.zh.bn"].targets) == (["en"], ["bn"])
    assert exports["pre-mix-all.zh"].targets == ["bn", "id", "zh"]


def blocks_of(data):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(data)
        file.seek(0)
        return [translating.normalised(block) for block in translating.read_blocks(file)]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n"), min_size=1)), st.booleans())
def test_only_lf_ends_a_line(lines, final):
    data = ("\n".join(lines) + "\n" * (final and bool(lines))).encode()
    assert sum(map(len, blocks_of(data))) == len(lines)


def test_long_input_comes_in_bounded_blocks():
    lines = [f"Zeile {n} über" for n in range(100_000)]
    blocks = blocks_of("\n".join(lines).encode())
    assert len(blocks) == 4 and [line for block in blocks for line in block] == lines
    with pytest.raises(UserError, match="Line 100001 of the input is not UTF-8"):
        blocks_of("\n".join(lines).encode() + b"\n\xff")


@pytest.mark.parametrize("size", [1_000_001, 5_000_000])
def test_an_endless_line_is_refused(size):
    with pytest.raises(UserError, match="Line 2 of the input is over the limit"):
        blocks_of(b"a\n" + b"x" * size)
