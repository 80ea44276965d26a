"""Every experiment of docs/cookbook.md runs, with the real toolkits, and its method does what it should."""

import json
import re
from pathlib import Path

import pytest
from planning import orch

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_shows_each_file_as_it_is():
    shown = dict(
        re.findall(r"\(cookbook/(\S+)\)\n\n```yaml\n(.*?)```", (DOCS / "cookbook.md").read_text(), re.S)
    )
    assert shown == {path.name: path.read_text() for path in DOCS.glob("cookbook/*.yaml")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("cookbook") / "run"


def run(root, name):
    """The results by system, route, source language and seed."""
    orch("recipe", DOCS / "cookbook" / f"{name}.yaml", "--workdir", root)
    rows = json.loads((root / "results.json").read_text())["scores"]
    return {(row["system"], row["route"], row["source"], row["seed"]): row for row in rows}


def bleu(results, system):
    (row,) = (row for key, row in results.items() if key[0] == system and key[3] == 1)
    return row["bleu"]


def mixture(root, model):
    (folder,) = root.glob(f"steps/mix.{model}.{'?' * 12}/train")
    return (folder / "source.txt").read_text().splitlines(), json.loads((folder / "report.json").read_text())


def assert_export_translates_as_evaluated(root, row):
    folder, source = root.with_name(row["system"]), root / "corpora" / "test" / f"{row['source']}.txt"
    orch("export", root, row["system"], "-o", folder)
    options = "--from", row["source"], "--to", row["target"], "--whole-lines"
    assert (
        orch("translate", folder, *options, input=source.read_text()).stdout
        == (root / row["hypothesis"]).read_text()
    )


@pytest.mark.slow
class TestMethods:
    def test_sampled_back_translation_helps_at_the_ratio_asked_for(self, root):
        results = run(root, "sampling")
        assert results["sampling", "direct", "en", 1]["marks"] == ["*"]
        sources, report = mixture(root, "sampling")
        real, synthetic = report["parts"]
        assert (real["written"], synthetic["written"]) == (20 * real["kept"], synthetic["kept"])
        assert not any(line.startswith("<") for line in sources)

    def test_only_synthetic_sources_are_tagged(self, root):
        results = run(root, "tagged")
        assert bleu(results, "tagged") > bleu(results, "baseline")
        sources, report = mixture(root, "tagged")
        assert sum(line.startswith("<bt> ") for line in sources) == report["parts"][1]["written"]

    def test_a_child_beats_the_same_data_from_scratch(self, root):
        assert bleu(run(root, "transfer"), "child") > bleu(run(root, "baseline"), "baseline")

    def test_a_student_is_smaller_than_its_teacher(self, root):
        assert bleu(run(root, "distillation"), "student") > 5
        student, teacher = (
            (root / "models" / m / "params.best").stat().st_size for m in ("student", "baseline")
        )
        assert student < 0.7 * teacher

    def test_one_model_learns_twenty_directions(self, root):
        results = run(root, "many-to-many")
        assert len(mixture(root, "universal")[1]["parts"]) == 20
        routes = {(route, source) for _, route, source, _ in results}
        assert routes == {
            ("direct", "en"),
            *((r, s) for r in ("direct", "pivot") for s in ("fr", "es", "ru")),
        }
        assert min(row["bleu"] for row in results.values()) > 50

    def test_two_models_translate_through_a_pivot(self, root):
        (row,) = run(root, "pivot").values()
        assert row["bleu"] > 70
        assert_export_translates_as_evaluated(root, row)

    def test_an_ensemble_beats_its_seeds(self, root):
        results = run(root, "ensemble")
        both = results["both", "direct", "en", 1]
        assert both["bleu"] > min(results["baseline", "direct", "en", seed]["bleu"] for seed in (1, 2))
        assert_export_translates_as_evaluated(root, both)

    def test_a_filter_decides_what_is_trained_on(self, root):
        assert bleu(run(root, "filter"), "filtered") > 5
        sources, _ = mixture(root, "filtered")
        pairs = (root / "corpora" / "pairs" / "en.txt").read_text().splitlines()
        assert 0 < len(sources) == sum(bool(re.search("[0-9]", line)) for line in pairs) < len(pairs)

    def test_outside_systems_are_scored(self, root):
        results = run(root, "outside")
        assert bleu(results, "theirs") > bleu(results, "glossary") > 0
