"""The commands of dabre2019 against Table 1 and section 4.2 of the paper."""

import pytest
from planning import built_in_plan, data_of, flag, maker, needed, origin, parent_of, plan_of, trainings, words

TARGETS = ["bn", "tl", "id", "ja", "km", "ms", "vi"]
# Whether a configuration is pre-trained, whether it is mixed, and whether it sees all the targets.
CONFIGURATIONS = {2: (1, 0, 0), 3: (0, 1, 0), 4: (1, 1, 0), 5: (1, 0, 1), 6: (0, 1, 1), 7: (1, 1, 1)}


@pytest.fixture(scope="module")
def plan():
    return built_in_plan("dabre2019", "paper")


def chain(plan, name):
    step = trainings(plan)[name]
    parent = parent_of(plan, step)
    return [*(chain(plan, parent) if parent else []), step]


def vocabularies(plan, step):
    (binarize,) = needed(plan, step, "binarize")
    source, target = (maker(plan, word) for word in words(binarize) if word.endswith("vocabulary.txt"))
    return source, target


def learned_from(plan, vocabulary):
    return sorted(origin(plan, word) for word in words(vocabulary) if word.endswith("text.txt"))


def stage(helpers, targets):
    """The training and dev data of a stage."""
    train = [(f"<2{x}>", f"helper.{x}.en", f"helper.{x}.{x}") for x in helpers]
    train += [(f"<2{y}>", f"parallel.{y}.en", f"parallel.{y}.{y}") for y in targets]
    dev = [(f"<2{x}>", f"helper_dev.{x}.en", f"helper_dev.{x}.{x}") for x in helpers]
    return sorted(train), sorted(dev + [(f"<2{y}>", "dev.en", f"dev.{y}") for y in targets])


def test_139_trainings_for_91_scores(plan):
    assert len(trainings(plan)) == 139
    assert len(plan.scores) == 91
    assert plan.tables == {
        "Table 1": ["config1", *(f"config{n}.{x}" for x in ("zh", "ja") for n in range(2, 8))]
    }


@pytest.mark.parametrize("target", TARGETS)
def test_configuration_1(plan, target):
    (step,) = chain(plan, f"config1.{target}")
    assert (data_of(plan, step), data_of(plan, step, "dev")) == stage([], [target])
    for vocabulary, side in zip(vocabularies(plan, step), ("en", target), strict=True):
        assert learned_from(plan, vocabulary) == [f"parallel.{target}.{side}"]
        assert flag(vocabulary, "--symbols") == "8192"


@pytest.mark.parametrize("helper", ["zh", "ja"])
@pytest.mark.parametrize("target", ["bn", "ja", "km"])
@pytest.mark.parametrize("number", CONFIGURATIONS)
def test_parents_data_and_vocabularies(plan, number, helper, target):
    pre, mix, multi = CONFIGURATIONS[number]
    seen = TARGETS if multi else [target]
    steps = chain(plan, f"config{number}.{helper}.{target}")
    expected = [stage([helper], [])] * pre + [stage([helper], seen)] * mix + [stage([], [target])]
    assert [(data_of(plan, step), data_of(plan, step, "dev")) for step in steps] == expected
    assert [step.stage for step in steps] == ["pre"] * pre + ["mix"] * mix + ["pure"]

    source, target_side = vocabularies(plan, steps[0])
    assert all(vocabularies(plan, step) == (source, target_side) for step in steps)
    assert source.name == f"vocabulary.source_all.{helper}"
    assert learned_from(plan, source) == sorted(
        [f"helper.{helper}.en", *(f"parallel.{y}.en" for y in TARGETS)]
    )
    assert learned_from(plan, target_side) == sorted(
        [f"helper.{helper}.{helper}", *(f"parallel.{y}.{y}" for y in seen)]
    )
    for vocabulary in (source, target_side):
        assert (flag(vocabulary, "--symbols"), flag(vocabulary, "--temperature")) == ("32768", "inf")


def test_training_data_is_oversampled_and_dev_data_is_not(plan):
    train, dev = plan.step("mix.helper-parallel.target_all.zh").body.replace("\\\n", "").splitlines()
    assert "--temperature inf" in train
    assert "--temperature" not in dev
    assert "--tag-position start" in train


def test_stopping_averaging_and_decoding(plan):
    step = trainings(plan)["config7.zh.bn"]
    expected = {
        "--optimized-metric": "bleu",
        "--decode-and-evaluate": "-1",
        "--checkpoint-improvement-threshold": "0.001",
        "--max-num-checkpoint-not-improved": "10",
        "--checkpoint-interval": "1000",
        "--keep-last-params": "10",
        "sockeye-average": "${checkpoints[@]: -10}",
    }
    assert {name: flag(step, name) for name in expected} == expected
    assert float(flag(step, "--initial-learning-rate")) == pytest.approx(2 / 512**0.5, rel=1e-5)
    assert flag(step, "--params").endswith("params.last")
    translate = plan.step("translate.config7.zh.bn.direct")
    decoding = [
        flag(translate, f) for f in ("--beam-size", "--length-penalty-alpha", "--length-penalty-beta")
    ]
    assert list(map(float, decoding)) == [4, 0.6, 5]


def test_one_split_for_all_languages_and_no_test_sentence_in_any_corpus(plan):
    (split,) = [step for step in plan.steps.values() if step.kind == "split"]
    assert (flag(split, "--take"), flag(split, "--leave")) == ("dev=1000", "test=18000")
    for step in plan.steps.values():
        if step.name.startswith(("clean.parallel.", "clean.helper.")):
            assert f"--held-out {split.dir}/test" in step.body


def test_marks(plan):
    marks = {score.system: score.marks for score in plan.scores if score.target == "km"}
    assert marks["config1"] == {}
    assert marks["config3.ja"] == {"*": ["config1"]}
    assert marks["config7.ja"] == {
        "*": ["config1"],
        "+": ["config2.ja", "config3.ja", "config4.ja"],
        "†": ["config5.ja", "config6.ja"],
    }


def test_tokenizers_and_metrics_suit_the_scripts(plan):
    tokenizers = {y: flag(plan.step(f"tokenize.parallel.{y}.{y}"), "--tokenizer") for y in ("ja", "km", "bn")}
    assert tokenizers == {"ja": "mecab", "km": "icu", "bn": "none"}
    assert "--test km char " in plan.step("score.config1.km.direct").body
    custom = plan_of("dabre2019", "demo", "text.tokenizers.id={command: 'my-tokenizer --fast'}")
    assert flag(custom.step("tokenize.parallel.id.id"), "--command") == "my-tokenizer --fast"
