"""Looking changes nothing, old numbers say that they are old, and no fault in the report stops a run."""

import pytest
from running import empty_fixture, lab_fixture, undisturbed_fixture, until  # noqa: F401

from orchestrator.export.folder import INDEX, Exported, export
from orchestrator.files import read_json, write_json, write_text
from orchestrator.messages import UserError
from orchestrator.plan.toolkits import PLUMBING, Toolkits
from orchestrator.results import publish
from orchestrator.results.report import page
from orchestrator.run.store.status import survey
from orchestrator.run.store.workdir import Workdir

pytestmark = pytest.mark.slow
SHORTER = "--set", "finetuning.max_updates=30"


def latest(lab):
    return read_json(lab.root / "orch.json")["variant"]


def published(lab):
    links = {path: path.readlink() for path in [*lab.root.glob("models/*"), *lab.root.glob("corpora/*/*")]}
    return links, [(lab.root / name).read_bytes() for name in ("orch.json", "results.json", "report.html")]


def test_a_report_on_an_older_variant_leaves_the_latest_alone(lab):
    old = latest(lab)
    lab.run(*SHORTER)
    before, own = published(lab), lab.root / "variants" / old
    shown = lab.orch("report", "--variant", old).stdout
    assert "Scores" in shown and f"The report is {own / 'report.html'}" in shown
    assert published(lab) == before
    for folder, variant in ((own, old), (lab.root, latest(lab))):
        results = read_json(folder / "results.json")
        assert results["variant"] == results["scores"][0]["variant"] == variant

    assert export(Workdir(lab.root), "child", lab.folder / "new").options == [SHORTER[1]]
    export(Workdir(lab.root), "child", lab.folder / "old", old)
    assert [Exported.read(lab.folder / name).variant for name in ("old", "new")] == [old, latest(lab)]
    lab.orch("gc", "--drop", old, "--yes")
    assert [path.stem for path in lab.root.glob("variants/*")] == [latest(lab)] * 2


def test_an_older_run_that_ends_later_leaves_the_latest_alone(lab):
    lab.hold("child")
    older = lab.start(*SHORTER)
    until(lambda: lab.trace("held"))
    old = latest(lab)
    lab.run()
    before = published(lab)
    lab.heal()
    assert older.wait() == 0
    assert published(lab) == before
    assert "Scores" in older.output.read_text()
    assert len(read_json(lab.root / "variants" / old / "results.json")["scores"]) == 1


def test_scores_and_exports_say_that_an_input_was_edited(lab):
    lab.run()
    assert read_json(lab.root / "results.json")["warnings"] == []
    (lab.folder / "mono.en").write_text("something else\n")
    said = f"{lab.folder / 'mono.en'} has changed"
    assert said in lab.orch("report").stdout
    results = read_json(lab.root / "results.json")
    assert said in results["warnings"][0] and len(results["scores"]) == 1
    table = lab.orch("report", "--format", "csv")
    assert said in table.stderr and said not in table.stdout
    assert said in lab.orch("export", "child", "-o", "child").stderr
    assert said not in lab.orch("export", "base", "-o", "base").stderr


def test_tables_to_paste_and_the_status_write_nothing(lab):
    def state():
        return {path: path.lstat().st_ctime_ns for path in [lab.root, *lab.root.rglob("*")]}

    before = state()
    for style in ("csv", "markdown", "latex"):
        assert "child" in lab.orch("report", "--format", style).stdout
    lab.orch("status")
    assert state() == before


def test_a_parent_without_its_metrics_stops_neither_report_nor_run(lab, undisturbed):
    (lab.step("base") / "metrics.jsonl").unlink()
    assert "The report is" in lab.orch("report").stdout
    lab.run()
    assert lab.outputs() == undisturbed.outputs()


@pytest.mark.parametrize(
    ("module", "name", "fault", "file"),
    [(page, "render", KeyError, "report.html"), (publish, "write_json", PermissionError, "results.json")],
)
def test_a_file_that_cannot_be_written_hides_no_table(lab, monkeypatch, capsys, module, name, fault, file):
    def fail(*_):
        raise fault("injected")

    monkeypatch.setattr(module, name, fail)
    workdir = Workdir(lab.root)
    assert "child" in publish.publish(workdir, workdir.plan(), survey(workdir, workdir.plan()))
    assert f"{file} could not be written" in capsys.readouterr().err
    assert not (lab.root / file).exists()


def test_scores_that_cannot_be_read_do_not_stop_a_run(lab):
    scores = lab.root / Workdir(lab.root).plan().scores[0].scores
    scores.write_bytes(b"x" * scores.stat().st_size)
    assert "cannot be read" in lab.orch("report", status=2).stderr
    lab.redo("child")
    assert "There are no tables" in lab.run().stdout
    assert lab.started() == ["child"]


def released_export(folder, **revisions):
    """A folder as the first release wrote it, with every operation that its scripts could call."""
    names = {"model": "m", "recipe": "r", "profile": "p", "sources": ["de"], "targets": ["en"]}
    rest = {"options": [], "toolkits": [], "threads": 1, "revisions": revisions, "sizes": {}}
    write_json(folder / INDEX, {"format": 1} | names | rest)
    for operation in ("tokenize", "truecase", "segment", "feed", "collect", "detokenize"):
        write_text(folder / "scripts" / f"{operation}.sh", f"cat | orch corpus {operation} --lang de\n")
    return folder


def test_exports_of_the_first_release_go_on_working(tmp_path):
    """If this fails, give the changed operation a new name or option instead of a new revision."""
    assert Exported.read(released_export(tmp_path)).variant is None


@pytest.mark.parametrize(("revision", "advice"), [(0, "export again"), (99, "needs a newer orch")])
def test_an_export_is_refused_if_an_operation_that_it_calls_has_changed(tmp_path, revision, advice):
    assert Exported.read(released_export(tmp_path, clean=revision)).model == "m"
    with pytest.raises(UserError, match=f"revision {revision} of `orch corpus feed`.*{advice}"):
        Exported.read(released_export(tmp_path, feed=revision))


def test_a_model_planned_with_other_operations_is_not_exported(lab):
    manifest = lab.root / "variants" / f"{latest(lab)}.json"
    revisions = Toolkits()[PLUMBING].description.revisions | {"feed": 0}
    write_json(manifest, read_json(manifest) | {"revisions": revisions})
    assert "run the recipe with this one" in lab.orch("export", "child", "-o", "out", status=2).stderr
    assert not (lab.folder / "out").exists()
