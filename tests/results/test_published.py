"""What the tables may show, and what they must say about it."""

import csv
import io
import subprocess
from dataclasses import replace

import pytest
from staged import plan_of, stage
from test_tables import report

from orchestrator.files import read_json, write_json, write_text
from orchestrator.plan.plan import Score
from orchestrator.results import formats
from orchestrator.results.report import page
from orchestrator.results.rows import collect
from orchestrator.run.store.marks import DONE
from orchestrator.run.store.migration import upgraded_score
from orchestrator.run.store.status import survey

NEWS = "inputs.news={sides: [x, y], also: [pivot], use: test}"


@pytest.fixture(scope="module")
def plan():
    return plan_of("currey2019", "demo", NEWS, "data.news={phrases: 20, seed: 8, evaluation_only: true}")


def everything(root):
    """Each format that has a legend."""
    printed = [report(root), *(report(root, "--format", style) for style in ("markdown", "latex"))]
    return [text.replace("\\", "") for text in [*printed, (root / "report.html").read_text()]]


def rows(root):
    return list(csv.DictReader(io.StringIO(report(root, "--format", "csv"))))


def results(root):
    report(root)
    return read_json(root / "results.json")["scores"]


def fail(root, step):
    (root / step.dir / DONE).unlink()
    write_json(root / step.dir / "failed.json", {"status": 2, "advice": ""})


@pytest.mark.parametrize("check", ["check-apart.news", "check-language.news", "overlap.news"])
def test_a_test_set_that_fails_a_check_loses_its_scores_and_others_keep_theirs(tmp_path, plan, check):
    stage(tmp_path, plan, lambda score: 77.7 if score.testset == "news" else 20)
    fail(tmp_path, plan.step(check))
    assert {score["testset"] for score in results(tmp_path) + rows(tmp_path)} == {"test"}
    for text in everything(tmp_path):
        assert "77.7 " not in text and ">77.7<" not in text
        assert f"28 of the scores on news de-ru and news ru-de, because the step {check} has not" in text


@pytest.mark.parametrize("check", ["check-language.x_pivot", "check-round-trip.dev.de.joint"])
def test_a_failed_check_of_what_models_learn_from_withholds_every_score(tmp_path, plan, check):
    stage(tmp_path, plan)
    fail(tmp_path, plan.step(check))
    assert results(tmp_path) == rows(tmp_path) == []
    assert all(check in text and "no scores yet" not in text for text in everything(tmp_path))


def test_a_selection_runs_the_checks_of_its_scores(plan):
    chosen = {step.dir for step in plan.select(only=["multilingual"])}
    scores = [score for score in plan.scores if score.step in chosen]
    assert plan.step("overlap.news").dir in chosen and all(chosen.issuperset(s.checks) for s in scores)


@pytest.mark.parametrize(("step", "text"), [("overlap.news", "training"), ("overlap-dev.news.ru", "dev")])
def test_a_set_that_models_have_seen_is_marked_everywhere(tmp_path, plan, step, text):
    stage(tmp_path, plan)
    assert not any("(seen)" in shown for shown in everything(tmp_path))
    write_json(tmp_path / plan.step(step).dir / "report.json", {"lines": 20, "overlap": 15})
    for shown in everything(tmp_path):
        assert "news de-ru (seen)" in shown and "test de-ru (seen)" not in shown
        assert f"15 of its 20 lines are {text} text" in shown
    seen = {score["testset"]: score["seen"] for score in results(tmp_path) if score["target"] == "ru"}
    assert seen == {"test": {}, "news": {text: [15, 20]}}
    shares = {row["testset"]: row[f"seen_in_{text}"] for row in rows(tmp_path) if row["target"] == "ru"}
    assert shares == {"test": "", "news": "0.75"}


def test_the_step_that_counts_references_in_dev_sets(tmp_path, plan):
    step = plan.step("overlap-dev.news.ru")
    write_text(tmp_path / plan.step("clean.news").dir / "ru.txt", "Идёт дождь.\nОна читает.\nОн спит.\n")
    write_text(tmp_path / plan.step("clean.dev").dir / "ru.txt", "Она читает.\n")
    subprocess.run(["bash", "-ec", step.body], cwd=tmp_path, check=True)
    assert read_json(tmp_path / step.dir / "report.json").items() >= {("lines", 3), ("overlap", 1)}


def test_an_older_manifest_still_knows_its_checks_and_overlaps(plan):
    for saved in plan.to_json()["scores"]:
        older = {key: saved[key] for key in saved if key not in ("given", "checks", "overlaps")}
        score = Score(**upgraded_score(older, plan.steps))
        assert plan.step(f"check-apart.{score.testset}").dir in score.checks
        assert score.overlaps == (
            {"training": plan.step("overlap.news").dir} if score.testset == "news" else {}
        )


def test_every_result_names_its_variant(tmp_path, plan):
    stage(tmp_path, plan)
    assert {score["variant"] for score in results(tmp_path) + rows(tmp_path)} == {plan.variant}
    assert all(plan.variant in text for text in everything(tmp_path))


def test_the_lowest_ceiling_of_each_language_is_shown(tmp_path, plan):
    names = {"dev.de": ("de", 99.7), "dev.en": ("de", 100), "dev.ru": ("ru", 91.25)}
    steps = {plan.step(f"check-round-trip.{name}.joint").dir: found for name, found in names.items()}
    made = {directory: replace(plan.steps[directory], makes=["report.json"]) for directory in steps}
    stage(tmp_path, replace(plan, steps=plan.steps | made))
    for directory, (language, bleu) in steps.items():
        write_json(tmp_path / directory / "report.json", {"language": language, "bleu": bleu})
    assert all("scores 99.7 in de and 91.2 in ru" in text for text in everything(tmp_path))
    assert {(s["target"], s["ceiling"]) for s in results(tmp_path)} == {("de", 99.7), ("ru", 91.25)}


def test_a_stored_rate_is_not_shown_if_the_reference_makes_it_meaningless(tmp_path, plan):
    stage(tmp_path, plan)
    for score in plan.scores:
        write_json(
            tmp_path / score.scores, read_json(tmp_path / score.scores) | {"reference_off_target": 0.4}
        )
    assert not any("12.5%" in text or "n/a means" not in text for text in everything(tmp_path))
    assert not any(score["off_target"] for score in results(tmp_path) + rows(tmp_path))


def test_a_mark_that_may_still_come_is_announced(tmp_path, plan):
    stage(tmp_path, plan, steps=[step for step in plan.steps.values() if step.name != "score.firat.direct"])
    assert "Marks may be missing for" in report(tmp_path)
    stage(tmp_path, plan)
    assert "Marks may be missing" not in report(tmp_path)


def test_scores_use_the_reference_as_given(plan):
    assert all("/given/" in s.given and s.given in plan.steps[s.step].body for s in plan.scores)


def test_warnings_come_first_and_stay_text(tmp_path, plan):
    workdir = stage(tmp_path, plan)
    found = collect(tmp_path, plan, plan.steps, ["<a_b> has changed."])
    assert formats.terminal(found).startswith("Warning: <a_b> has changed.")
    assert formats.markdown(found).startswith(r"> **Warning:** \<a\_b\> has changed.")
    assert formats.latex(found).startswith(r"\textbf{Warning:} \textless{}a\_b")
    assert "<b>Warning:</b> &lt;a_b&gt; has changed." in page.render(tmp_path, found, survey(workdir, plan))
