"""Whole recipes on the real Sockeye."""

import json
import subprocess
from collections import Counter

import pytest
from planning import orch, origin, parts, trainings

from orchestrator.run.store.workdir import Workdir

pytestmark = pytest.mark.slow
DEMO = ["recipe", "currey2019", "--profile", "demo", "--gpus", "none"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo")
    return root, orch(*DEMO, "--stage", "all", "--workdir", root)


def scores(root):
    results = json.loads((root / "results.json").read_text())["scores"]
    return {(s["system"], s["route"], s["source"], s["target"]): s for s in results}


def test_the_proposed_models_beat_zero_shot(demo):
    root, run = demo
    found = scores(root)
    assert len(found) == 28
    assert "Table 3" in run.stdout
    assert "Table 4" in run.stdout
    assert "no benchmark" in run.stdout
    for direction in (("de", "ru"), ("ru", "de")):
        zero_shot = found["multilingual", "direct", *direction]
        assert zero_shot["off_target"] > 0.2
        for system in ("pivot-scratch", "pivot-finetune", "combined"):
            assert found[system, "direct", *direction]["bleu"] >= zero_shot["bleu"] + 30


def test_each_model_trains_on_exactly_the_planned_sentences(demo):
    """The other tests show that the planned files are the paper's. This follows them into the mixture."""
    root, _ = demo
    plan = Workdir(root).plan()

    def lines(path):
        return (root / path).read_text().splitlines()

    for step in trainings(plan).values():
        (mix,) = [need for need in step.needs if plan.steps[need].kind == "mix"]
        expected = Counter()
        for tag, sources, targets in parts(plan, step):
            for source, target in zip(lines(sources), lines(targets), strict=True):
                if source and target and max(len(source.split()) + 2, len(target.split())) <= 48:
                    expected[f"{tag} {source} {tag}", target] += 1
            if ":" not in origin(plan, targets):
                cyrillic = sum(any("а" <= c <= "я" for c in line) for line in lines(targets))
                assert (cyrillic > len(lines(targets)) / 2) == (tag == "<2ru>")
        mixed = zip(lines(f"{mix}/train/source.txt"), lines(f"{mix}/train/target.txt"), strict=True)
        assert Counter(mixed) == expected


def test_every_model_has_one_vocabulary_and_two_checkpoints(demo):
    models = list((demo[0] / "models").iterdir())
    assert len(models) == 11
    assert len({(model / "vocab.src.0.json").read_bytes() for model in models}) == 1
    for model in models:
        assert sorted(path.name for path in model.resolve().parent.rglob("params*")) == [
            "params.best",
            "params.last",
        ]


def test_the_same_command_again_runs_nothing(demo):
    root, first = demo
    before = {path: path.stat().st_mtime_ns for path in root.glob("steps/*/*")}
    assert orch(*DEMO, "--workdir", root).stdout == first.stdout
    assert {path: path.stat().st_mtime_ns for path in root.glob("steps/*/*")} == before
    assert {step["state"] for step in json.loads(orch("status", root, "--json").stdout)} == {"done"}


def test_a_changed_setting_is_announced_and_reruns_only_its_dependants(demo):
    run = orch(*DEMO, "--workdir", demo[0], "--set", "models.combined.training.dropout=0.2", "--dry-run")
    assert "of which 2 are trainings" in run.stdout
    assert "supersedes the finished combined, combined-iter2" in run.stderr
    assert "0.2" in run.stderr


def test_the_dry_run_piped_to_bash_gives_the_same_scores(demo, tmp_path):
    script = orch(*DEMO, "--only", "combined", "--workdir", tmp_path, "--dry-run").stdout
    subprocess.run(["bash"], input=script, text=True, check=True, capture_output=True)
    piped, executed = scores(tmp_path), scores(demo[0])
    assert len(piped) == 2
    for key, score in piped.items():
        assert (score["bleu"], score["chrf"]) == (executed[key]["bleu"], executed[key]["chrf"])
