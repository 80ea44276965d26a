import re
from collections import Counter
from dataclasses import replace

import pytest
from staged import plan_of, stage

from orchestrator.results.publish import publish
from orchestrator.run.store.status import survey


@pytest.fixture(scope="module")
def plan():
    return plan_of("currey2019", "demo", "seeds=[1, 2]")


def tables(workdir):
    return publish(workdir, workdir.plan(), survey(workdir, workdir.plan()))


@pytest.mark.parametrize("recipe", ["currey2019", "dabre2019"])
def test_a_second_seed_adds_only_what_follows_from_a_training(recipe):
    one, two = (plan_of(recipe, "demo", f"seeds={seeds}") for seeds in ([1], [1, 2]))
    assert one.steps.keys() <= two.steps.keys()
    seeded = set()
    for step in two.steps.values():
        if step.kind == "train" or seeded.intersection(step.needs):
            seeded.add(step.dir)
    added = two.steps.keys() - one.steps.keys()
    assert added <= seeded
    assert Counter(two.steps[d].kind for d in added) == Counter(two.steps[d].kind for d in seeded - added)


def test_a_seed_learns_only_from_its_own_models(plan):
    seeds = {model.step: model.seed for model in plan.models}
    for step, seed in [*seeds.items(), *((score.step, score.seed) for score in plan.scores)]:
        assert {seeds[need] for need in plan.with_needs([step]) if need in seeds} == {seed}


def test_tables_give_mean_and_spread_and_the_marks_that_every_seed_earned(tmp_path, plan):
    def bleu(score):
        return {1: 30, 2: 34}[score.seed] if score.row == "combined" else 20

    text = tables(
        stage(tmp_path, plan, bleu, lambda s, rival: 0.5 if (s.seed, rival) == (2, "firat") else 0.01)
    )
    assert re.search(r"^combined +32.0 ±2.8 \* +52.0", text, re.M)
    assert "means over 2 seeds" in text and "for every seed" in text and "+ means" not in text


def test_a_score_says_when_some_of_its_seeds_are_missing(tmp_path, plan):
    first = plan_of("currey2019").steps.values()
    text = tables(stage(tmp_path, plan, lambda score: 30 if score.row == "combined" else 20, steps=first))
    assert re.search(r"^combined +30.0 \(1/2\) +50.0", text, re.M)
    assert "means better" not in text


def test_a_system_that_no_seed_affects_shows_no_deviation(tmp_path, plan):
    shared = {s.column: s.hypothesis for s in plan.scores if s.row == "firat"}
    scores = [replace(s, hypothesis=shared[s.column]) if s.row == "firat" else s for s in plan.scores]
    text = tables(stage(tmp_path, plan, lambda score: 20, scores=scores))
    assert re.search(r"^firat +20.0 +40.0", text, re.M)
    assert re.search(r"^lakew +20.0 ±0.0 +40.0", text, re.M)  # two trainings that happen to agree
    for shown in (text, (tmp_path / "report.html").read_text()):
        assert "There is no ± for firat, whose translations are the same for every seed." in shown
