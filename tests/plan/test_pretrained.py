"""Plans with pretrained models. None needs a network."""

import json

import pytest
from planning import flag, needed, orch, parts, plan_of, trainings

from orchestrator.messages import UserError
from orchestrator.recipe.flat import as_yaml
from orchestrator.recipe.load import load

T5 = "pretrained=google-t5/t5-small"


def fetches(plan):
    return [step for step in plan.steps.values() if "fetch.py" in step.body]


def hashes(plan):
    return {name: step.hash for name, step in trainings(plan).items()}


@pytest.mark.parametrize("recipe", ["currey2019", "currey2019-plus", "dabre2019"])
@pytest.mark.parametrize("profile", ["demo", "small"])
def test_a_whole_paper_starts_from_one_download_and_reads_raw_text(recipe, profile):
    plan = plan_of(recipe, profile, T5)
    (fetch,) = fetches(plan)
    assert fetch.traits.online and flag(fetch, "--name") == "google-t5/t5-small"
    assert [m.name for m in plan.models] == [m.name for m in plan_of(recipe, profile).models]
    for step in trainings(plan).values():
        assert fetch.dir in step.needs or needed(plan, step, "train")
        assert flag(step, "--learning-rate") is None and flag(step, "--max-length") == "256"
    assert not {"tokenize", "truecase", "detokenize"} & {step.kind for step in plan.steps.values()}
    assert all(rows[0] == "untouched" for rows in plan.tables.values())
    assert {s.column for s in plan.scores if s.system == "untouched"} == {s.column for s in plan.scores}
    assert plan.notes == []


def test_no_check_waits_for_a_training_since_every_training_waits_for_the_checks():
    plan = plan_of("currey2019", "demo", T5)
    checks = [step.dir for step in plan.steps.values() if step.traits.checks]
    assert plan.round_trips and not any(plan.steps[step].traits.trains for step in plan.with_needs(checks))


def test_the_users_settings_win_over_those_for_pretrained_models():
    own = [
        "training.learning_rate=3e-5",
        "network.max_length=50",
        "training.max_updates=1500",
        "network.size=8",
    ]
    plan = plan_of("currey2019", "small", T5, *own)
    step = trainings(plan)["multilingual"]
    assert [flag(step, name) for name in ("--learning-rate", "--max-length", "--max-updates")] == [
        "3e-05",
        "50",
        "1500",
    ]
    assert plan.notes == ["a pretrained model brings its own, and does not use network.size."]


@pytest.mark.parametrize("own", ["training.max_updates=1500", "training.learning_rate=3e-5"])
def test_a_recorded_variant_has_the_same_trainings(tmp_path, own):
    (tmp_path / "again.yaml").write_text(as_yaml(load("currey2019", "small", [T5, own]), "id", [], {}))
    assert hashes(plan_of(tmp_path / "again.yaml")) == hashes(plan_of("currey2019", "small", T5, own))


def test_a_model_may_have_its_own_start_or_none():
    own = ["models.copied.pretrained=null", "models.pivot-scratch.pretrained=a/b@v2"]
    with pytest.raises(UserError, match="would get the batch_words, checkpoint_every, max_updates, schedule"):
        plan_of("currey2019", "demo", T5, *own)
    usual = (
        "{batch_words: 512, checkpoint_every: 250, max_updates: 1000, schedule: inverse-sqrt, warmup: 100}"
    )
    plan = plan_of("currey2019", "demo", T5, *own, f"models.copied.training={usual}", "models.untouched=null")
    assert "sockeye-train" in trainings(plan)["copied"].body
    assert [flag(s, "--name") for s in needed(plan, trainings(plan)["pivot-scratch"], "download")] == [
        "a/b@v2"
    ]
    assert "untouched" not in {score.system for score in plan.scores}


def test_a_model_as_it_is_back_translates_for_one_from_scratch_and_is_exported():
    plan = plan_of(
        "currey2019", "demo", f"models.t5={{{T5.replace('=', ': ')}}}", "corpora.bt_pivot.model=t5"
    )
    assert "t5" not in trainings(plan) and "as it is" in plan.others["t5"]
    assert "<from:en> <2de>" in plan.step("feed.bt_pivot").body and "tokenize.bt_pivot.de" in str(
        plan.steps.keys()
    )
    assert not any("--insist" in step.body for step in plan.steps.values())
    assert plan.exports["t5"].sources == plan.exports["t5"].targets == ["de", "en", "ru"]
    assert hashes(plan)["multilingual"] == hashes(plan_of("currey2019", "demo"))["multilingual"]


def test_the_untouched_model_tries_unknown_languages_only_for_the_table():
    plan = plan_of("currey2019", "demo", T5)
    alone = plan.select(only=["untouched"])
    assert [s for s in plan.steps.values() if "--insist" in s.body] == [
        s for s in alone if s.kind == "translate"
    ]
    assert "--insist" not in plan.exports["untouched"].scripts["translate.sh"]
    assert sum(step.kind == "coverage" for step in alone) == 2


def test_a_model_as_it_is_can_be_in_a_chain():
    chain = "models.cascade={chain: [multilingual, t5], through: pivot, evaluate: [x -> y]}"
    plan = plan_of("currey2019", "demo", "models.t5.pretrained=a/b", chain)
    assert '"<from:en> <2$1>"' in plan.exports["cascade"].scripts["translate.sh"]


def test_the_outline_shows_no_setting_that_is_not_used(tmp_path):
    options = ["--profile", "demo", "--set", T5, "--dry-run", "--format", "outline"]
    shown = orch("recipe", "dabre2019", *options, cwd=tmp_path).stdout
    assert "max_length=256" in shown and "pretrained models take" in shown
    assert not any(name in shown for name in ("learning_rate", "encoder_layers", "jieba"))


def test_both_languages_stand_before_a_source():
    plan = plan_of("dabre2019", "demo", T5, "text.tag_position=none")
    assert [tags for tags, *_ in parts(plan, trainings(plan)["config1.bn"])] == ["<from:en> <2bn>"]


def test_a_folder_counts_by_its_contents_and_a_name_by_its_revision(tmp_path):
    for name, weights in {"a b": "1", "moved": "1", "other": "2"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.safetensors").write_text(weights)
        (tmp_path / f"{name}.yaml").write_text(f"extends: currey2019\npretrained: {name}")
    first, moved, other = (hashes(plan_of(tmp_path / f"{n}.yaml", "demo")) for n in ("a b", "moved", "other"))
    assert first == moved != other
    assert hashes(plan_of("currey2019", "demo", T5)) != hashes(plan_of("currey2019", "demo", f"{T5}@abc"))


def test_the_toolkit_is_told_all_that_a_family_spells_a_language_with():
    setting = "pretrained={name: a/b, languages: {en: Anglais}, prompt: '-{target}; $x'}"
    step = plan_of("currey2019", "demo", setting, "languages={x: zh-TW, y: tl}").step("vocabulary.b")
    told = json.loads(flag(step, "--languages"))
    assert [told["zh-TW"][key] for key in ("three", "script", "region")] == ["zho", "Hant", "TW"]
    assert (told["tl"]["name"], told["en"]["own"]) == ("Filipino", "Anglais")
    assert "--prompt='-{target}; $x'" in step.body


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["toolkit=transformers"], "Name the model to start from"),
        (["training.lora=8"], "LoRA is for pretrained models"),
        ([T5, "with_pretrained.training.warmup=7"], "leave out 'with_pretrained.'"),
        (["pretrained=./absent"], "there is no folder"),
        (["pretrained={name: a/b, languages: {fr: x}}"], "'fr' is not a language here"),
        (["pretrained={name: a/b, prompt: '{{ target }}'}"], "single braces"),
        ([T5, "models.combined.network.size=64"], "Only max_length can be set"),
        ([T5, "models.combined.pretrained=a/b"], "give either `pretrained` or a parent"),
        ([T5, "models.combined.toolkit=sockeye"], "has the toolkit transformers"),
        ([T5, "models.both={ensemble: [firat, combined], evaluate: [x -> y]}"], "cannot decode with several"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        plan_of("currey2019", "demo", *settings)
