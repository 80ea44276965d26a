"""What the recipe language plans for each kind of system, and what it refuses."""

from graphlib import TopologicalSorter

import pytest
from planning import data_of, flag, needed, plan_of, trainings

from orchestrator.messages import UserError
from orchestrator.plan.plan import waits
from orchestrator.recipe.load import load

START = "extends: currey2019\nprofile: demo\n"
NEW = "vocabulary: joint, train: {bt_pivot: [x <-> y]}, validate: {dev: [x <-> y]}, evaluate: [x <-> y]"


@pytest.fixture
def plan(tmp_path):
    def make(text, *settings):
        (tmp_path / "mine.yaml").write_text(START + text)
        return plan_of(tmp_path / "mine.yaml", None, *settings)

    return make


def test_a_model_s_own_settings_reach_it_and_its_children_alone(plan):
    text = f"""models:
      small: {{{NEW}, toolkit: sockeye1, network: {{size: 32}}, decoding: {{beam: 2}}}}
      child: {{parent: small, train: {{bt_x: [y -> x]}}, validate: {{dev: [y -> x]}}, evaluate: [y -> x]}}"""
    planned = plan(text)
    steps = trainings(planned)
    sizes = [flag(steps[name], "--transformer-model-size") for name in ("small", "child", "combined")]
    assert sizes == ["32", "32", "64"]
    assert "sockeye1" in steps["child"].toolkits[0]
    beams = [flag(planned.step(f"translate.{name}.direct"), "--beam-size") for name in ("small", "child")]
    assert beams == ["2", "5"]
    assert steps["combined"].dir == trainings(plan(""))["combined"].dir
    assert flag(trainings(plan(text, "network.size=16"))["child"], "--transformer-model-size") == "16"


def test_text_is_detokenized_only_between_different_pipelines(plan):
    def detokenized(text):
        steps = plan(f"models: {{own: {{{NEW}, text: {text}}}}}").steps.values()
        return {step.name for step in steps if step.kind == "detokenize"}

    assert detokenized("{subwords: sentencepiece, tag_position: start}") == set()
    assert detokenized("{tokenizers: {de: none}}") == {"detokenize.bt_pivot.de"}


def test_another_pipeline_gets_the_rows_of_a_sample_from_the_real_text(plan):
    model = "vocabulary: joint, train: {x_subset: [x -> pivot]}, validate: {dev: [x -> pivot]}"
    planned = plan(f"models: {{own: {{{model}, text: {{truecase: []}}}}}}")
    kinds = [step.kind for step in planned.steps.values()]
    assert (kinds.count("sample"), kinds.count("pick"), kinds.count("detokenize")) == (2, 2, 0)


def test_a_translation_takes_the_place_of_a_side(plan):
    planned = plan("""
corpora: {again: {translate: x_pivot, model: multilingual, from: pivot, into: [x]}}
models: {own: {vocabulary: joint, train: {again: [pivot -> x]}, validate: {dev: [pivot -> x]}}}""")
    assert data_of(planned, trainings(planned)["own"]) == [
        ("<2de>", "x_pivot.en", "multilingual:de(x_pivot.en)")
    ]
    assert planned.step("translate.again").stage == planned.step("own").stage == "train"


def test_each_seed_and_shard_samples_with_a_seed_of_its_own(plan):
    planned = plan("corpora: {bt_x: {decoding: {top_k: 10}}}\nseeds: [1, 2]\nshards: 2")
    seeds = [flag(step, "--seed") for step in planned.steps.values() if step.kind == "translate"]
    assert len(set(filter(None, seeds))) == len(list(filter(None, seeds))) == 4


def test_ensembles_of_models_and_of_seeds(plan):
    planned = plan("""
seeds: [1, 2]
models:
  two: {ensemble: [firat, combined], evaluate: [x -> y]}
  all: {ensemble: [combined], evaluate: [x -> y]}""")

    def members(name):
        return [step.name for step in needed(planned, planned.step(f"translate.{name}.direct"), "train")]

    assert members("two.seed2") == ["firat.seed2", "combined.seed2"]
    assert members("all") == ["combined", "combined.seed2"]
    assert len({score.hypothesis for score in planned.scores if score.system == "all"}) == 1


def test_a_chain_of_one_model_is_its_route_through_the_pivot(plan):
    planned = plan("""
corpora: {bt_x: {model: cascade, from: x}}
models: {cascade: {chain: [multilingual, multilingual], through: pivot, evaluate: [x -> y, x -> pivot]}}""")
    assert [(s.source, s.target, s.route) for s in planned.scores if s.system == "cascade"] == [
        ("de", "ru", "direct")
    ]
    origins = [source for _, source, _ in data_of(planned, trainings(planned)["firat"])]
    assert "multilingual:ru(multilingual:en(sample(x_pivot.de)))" in origins


def test_weights_follow_their_corpora():
    settings = ["mixing.weights={helper: 0.5, parallel: 2, parallel.bn: 3}"]
    model = load("dabre2019", "demo", settings).models["mix-all.zh"]
    assert {pair.corpus.name: w for pair, w in zip(model.train, model.weights, strict=True)} == {
        "helper.zh": 0.5,
        "parallel.id": 2,
        "parallel.bn": 3,
    }


def test_a_command_counts_by_its_text_and_the_files_that_it_reads(tmp_path):
    def identity(folder, script, log="", more=""):
        (folder := tmp_path / folder).mkdir(exist_ok=True)
        for name, text in {"de-ru.sh": script, "log": log, "weights": log}.items():
            (folder / name).write_text(text)
        command = "'bash {{ source }}-{{ target }}.sh 2>> log | tee -a log'"
        (folder / "mine.yaml").write_text(
            f"{START}models: {{m: {{command: {command}, evaluate: [x -> y]{more}}}}}"
        )
        return plan_of(folder / "mine.yaml").step("translate.m.test.de-ru").hash

    assert identity("here", "cat") == identity("moved", "cat", "written") != identity("here", "rev")
    listed = ", files: [weigh*]"
    assert identity("here", "cat", "a", listed) != identity("here", "cat", "b", listed)


@pytest.mark.parametrize(
    "command",
    ["cd sub && bash mt.py", "bash $PWD/sub/mt.py", "bash -c 'bash sub/mt.py a'", "python3 -m sub.mt"],
)
def test_a_command_s_script_is_found(plan, tmp_path, command):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "mt.py").touch()
    step = plan(f'models: {{m: {{command: "{command}", evaluate: [x -> y]}}}}').step("translate.m.test.de-ru")
    assert list(step.files) == [str(tmp_path / "sub" / "mt.py")]


def test_two_sets_of_one_family_never_share_a_column(plan):
    planned = plan("""
inputs: {extra: {each: {domain: [news, bio]}, sides: [x, y], use: test}}
data: {extra: {phrases: 9}}
models:
  a: {outputs: {extra.bio: {x-y: a}}}
  b: {outputs: {extra.news: {x-y: b}}}
comparisons: {mine: {mark: "!", systems: [a], against: [b]}}""")
    found = {score.system: (score.testset, score.marks) for score in planned.scores}
    assert (found["a"], found["b"]) == (("extra.bio", {}), ("extra.news", {}))


def test_subwords_can_be_learned_from_translations(plan):
    text = f"""
vocabularies: {{late: {{learn: {{bt_pivot: [x, y]}}, merges: 9}}}}
models: {{own: {{{NEW.replace("joint", "late")}}}}}"""
    planned = plan(text)
    TopologicalSorter(waits(planned.select())).prepare()
    assert not any(step.traits.trains for step in planned.select("prepare"))
    with pytest.raises(UserError, match="each seed learns its own subwords"):
        plan(text, "seeds=[1, 2]", "models.both={ensemble: own}")


def test_a_language_that_no_model_meets_retrains_nothing(plan):
    planned = plan("languages: {other: fr}\nmodels: {m: {command: cat, evaluate: [x -> other]}}")
    forms = [
        [step.form for step in each.steps.values() if step.kind == "vocabulary"]
        for each in (planned, plan(""))
    ]
    assert forms[0] == forms[1]
    assert planned.notes == ["m has no set to be scored on for de-fr."]


def test_what_a_command_adds_counts_as_seen(plan):
    planned = plan(
        "corpora: {more: {on: x_subset, run: cat}}\nmodels: {firat: {train: {more: [x -> pivot]}}}",
        "data.test_new={phrases: 9, evaluation_only: true}",
    )
    score = next(s for s in planned.scores if (s.system, s.testset) == ("firat", "test_new"))
    assert planned.step("clean.more").dir in planned.steps[score.overlaps["training"]].needs


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("firat: {network: {size: 32}}", "network.size: 'firat' could not load its parent"),
        ("firat: {toolkit: t2t}", "which has the toolkit sockeye"),
        ("firat: {text: {subwords: sentencepiece}}", "other subwords"),
        ("copied: {network: {size: 30}}", "network.size: for 'copied', size (30) must be a multiple"),
        ("copied: {toolkit: sokeye}", "Did you mean 'sockeye'"),
        ("copied: {text: {tag_position: none}}", "needs a tag"),
        ("copied: {text: {metrics: {de: char}}}", "scored alike"),
        ("copied: {mixing: {weights: {bt_x: 2}}}", "does not train on 'bt_x'"),
        ("copied: {mixing: {weights: {monoo: 2}}}", "Did you mean 'mono'"),
        ("m: {evaluate: [x -> y]}", "exactly one of train, pretrained, ensemble, chain, command, outputs"),
        ("m: {command: cat, network: {size: 8}}", "`network` does not go with `command`"),
        ("m: {command: 'cat {{ targt }}', evaluate: [x -> y]}", "Did you mean 'target'"),
        ("m: {command: cat, files: [nothing], evaluate: [x -> y]}", "there is no file"),
        ("firat: {decoding: {top_k: 5, sampling: false}}", "`top_k` is set too"),
        ("m: {command: cat, stage: nonsense}", "there is no stage"),
        ("m: {ensemble: combined}", "seeds"),
        ("m: {ensemble: [combined, combined]}", "twice"),
        (
            f"own: {{{NEW}, text: {{truecase: []}}}}, m: {{ensemble: [combined, own]}}",
            "differ in text.truecase",
        ),
        ("c: {command: cat}, m: {ensemble: [combined, c]}", "only trained models"),
        ("c: {command: cat}, firat: {parent: c}", "only a trained model can be a parent"),
        ("m: {chain: [multilingual, copied]}", "'through' is missing"),
        ("m: {chain: [multilingual, copied, firat], through: pivot}", "between each two"),
        ("m: {chain: [multilingual, m], through: pivot}", "cycle: m -> m"),
        ("m: {outputs: {test: {de-fr: a}}}", "Did you mean 'de-"),
        ("m: {outputs: {mono: {de-ru: a}}}", "only a dev or test set"),
        (
            "o: {outputs: {test: {x-y: a}}}, m: {chain: [o, firat], through: pivot, evaluate: [x -> y]}",
            "only files",
        ),
    ],
)
def test_what_could_not_work_is_refused_when_planning(plan, text, fragment):
    with pytest.raises(UserError, match=r"mine\.yaml:3: ") as error:
        plan(f"models: {{{text}}}")
    assert fragment in str(error.value)


def test_a_toolkit_without_ensembles_is_refused(plan):
    with pytest.raises(UserError, match="t2t cannot decode with several"):
        plan("toolkit: t2t\nmodels: {m: {ensemble: [combined, firat]}}")


def test_a_long_chain_of_corpora_is_refused(plan):
    corpora = "".join(f"  c{n + 1}: {{sample: c{n}}}\n" for n in range(70))
    for text in (corpora, "".join(reversed(corpora.splitlines(keepends=True)))):
        with pytest.raises(UserError, match="60 long at most"):
            plan(f"corpora:\n{text}  c0: {{sample: mono}}")
