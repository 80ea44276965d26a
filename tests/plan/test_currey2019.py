"""The commands of currey2019 against the paper: sections 3 and 4.3 for the data, and 6 for the iteration."""

import pytest
from planning import built_in_plan, data_of, flag, needed, origin, parent_of, plan_of, trainings


def both(a, b):
    return [(a, b), (b, a)]


def language(side):
    return side.partition(":")[2][:2] or side.rstrip(")")[-2:]


def tagged(pairs):
    return sorted((f"<2{language(target)}>", source, target) for source, target in pairs)


DE, DE_EN, RU, RU_EN = (f"sample({s})" for s in ("x_pivot.de", "x_pivot.en", "y_pivot.ru", "y_pivot.en"))
PARALLEL = both("x_pivot.de", "x_pivot.en") + both("y_pivot.ru", "y_pivot.en")
SUBSETS = both(DE, DE_EN) + both(RU, RU_EN)
PIVOT_DEV = both("dev.de", "dev.en") + both("dev.ru", "dev.en")
DIRECT_DEV = both("dev.de", "dev.ru")


def bt_pivot(model):
    return both(f"{model}:de(mono.en)", f"{model}:ru(mono.en)")


def bt_parallel(model):
    return [(f"{model}:ru({DE_EN})", DE), (f"{model}:de({RU_EN})", RU)]


M = "multilingual"
MODELS = {
    M: (None, PARALLEL, PIVOT_DEV),
    "copied": (None, [*PARALLEL, ("mono.en", "mono.en")], PIVOT_DEV),
    "lakew": (M, [*SUBSETS, (f"{M}:ru({DE})", DE), (f"{M}:de({RU})", RU)], DIRECT_DEV),
    "firat": (M, SUBSETS + bt_parallel(M), DIRECT_DEV),
    "back-translation": (M, SUBSETS + [(f"{M}:{x}(mono.en)", "mono.en") for x in ("de", "ru")], PIVOT_DEV),
    "pivot-scratch": (None, SUBSETS + bt_pivot(M), DIRECT_DEV),
    "pivot-finetune": (M, SUBSETS + bt_pivot(M), DIRECT_DEV),
    "combined": (M, SUBSETS + bt_pivot(M) + bt_parallel(M), DIRECT_DEV),
    "pivot-scratch-iter2": (None, SUBSETS + bt_pivot("pivot-scratch"), DIRECT_DEV),
    "pivot-finetune-iter2": ("pivot-finetune", SUBSETS + bt_pivot("pivot-finetune"), DIRECT_DEV),
    "combined-iter2": ("combined", SUBSETS + bt_pivot("combined") + bt_parallel("combined"), DIRECT_DEV),
}


@pytest.mark.parametrize("profile", ["paper", "demo"])
@pytest.mark.parametrize("name", MODELS)
def test_parent_sources_and_targets(name, profile):
    plan = built_in_plan("currey2019", profile)
    parent, train, dev = MODELS[name]
    step = trainings(plan)[name]
    assert parent_of(plan, step) == parent
    assert data_of(plan, step) == tagged(train)
    assert data_of(plan, step, "dev") == tagged(dev)


def test_one_joint_vocabulary_from_the_parallel_data():
    plan = built_in_plan("currey2019", "paper")
    assert set(trainings(plan)) == set(MODELS)
    (step,) = [step for step in plan.steps.values() if step.kind == "vocabulary"]
    assert flag(step, "--symbols") == "50000"
    learned = {origin(plan, f"{need}/text.txt") for need in step.needs}
    assert learned == {side for pair in PARALLEL for side in pair}


def test_sizes_and_the_defaults_of_sockeye_1_18():
    plan = built_in_plan("currey2019", "paper")
    for name in ("sample.x_subset", "sample.y_subset", "clean.mono"):
        assert flag(plan.step(name), "--lines") == "1000000"
    step = trainings(plan)["combined"]
    expected = {
        "--weight-tying-type": "none",
        "--max-seq-len": "99",
        "--learning-rate-reduce-factor": "0.7",
        "--max-num-checkpoint-not-improved": "32",
        "--initial-learning-rate": "0.0002",
        "--batch-size": "4096",
    }
    assert {name: flag(step, name) for name in expected} == expected
    assert flag(needed(plan, step, "mix")[0], "--tag-position") == "both"
    assert {flag(s, "--beam-size") for s in plan.steps.values() if s.kind == "translate"} == {"5"}


def test_every_row_in_both_directions_on_both_test_sets():
    plan = built_in_plan("currey2019", "paper")
    assert [len(rows) for rows in plan.tables.values()] == [11, 6]
    columns = {f"{test} {way}" for test in ("test", "test_heldout") for way in ("de-ru", "ru-de")}
    rows = {row for rows in plan.tables.values() for row in rows}
    assert {(s.row, s.column) for s in plan.scores} == {(row, column) for row in rows for column in columns}
    for score in plan.scores:
        source = f"{score.testset}.{score.source}"
        if score.route == "pivot":
            source = f"{score.system}:en({source})"
        command = next(c for c in plan.steps[score.step].body.splitlines() if c.endswith(score.hypothesis))
        assert origin(plan, command.split()[1]) == f"{score.system}:{score.target}({source})"
        assert origin(plan, score.reference) == f"{score.testset}.{score.target}"


def test_published_figures_go_with_the_papers_data_only():
    assert built_in_plan("currey2019", "paper").published["bleu"]["combined"] == [22.5, 21.6, 23.6, 21.1]
    assert plan_of("currey2019", "paper", "training.dropout=0.2").published
    assert built_in_plan("currey2019", "demo").published is None
    assert plan_of("currey2019", "paper", "data.mono=other.en").published is None
    assert plan_of("currey2019", "paper", "languages.x=deu").published is None


def test_without_a_dev_set_sources_are_synthetic_and_targets_real():
    plan = plan_of("currey2019", "demo", "data.dev=null", "data.test=null")
    assert data_of(plan, trainings(plan)[M], "dev") == tagged(
        both("x_dev.de", "x_dev.en") + both("y_dev.ru", "y_dev.en")
    )
    synthetic = [(f"{M}:ru(x_dev.en)", "x_dev.de"), (f"{M}:de(y_dev.en)", "y_dev.ru")]
    assert data_of(plan, trainings(plan)["combined"], "dev") == tagged(synthetic)
    assert plan.scores == []
