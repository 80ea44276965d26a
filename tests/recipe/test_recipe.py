"""The recipe language: layers, and errors that name the file, the line and the nearest valid name."""

import json

import jsonschema
import pytest
from planning import flag, orch, plan_of, trainings

from orchestrator.messages import UserError
from orchestrator.recipe import document, layers
from orchestrator.recipe.json_schema import json_schema
from orchestrator.recipe.load import load

START = "extends: currey2019\nprofile: demo\n"


@pytest.fixture
def experiment(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("text", "line", "fragments"),
    [
        ("trainig: {dropout: 0}", 3, ["unknown key", "'training'"]),
        ("training:\n  dropout: 0\n  lerning_rate: 1", 5, ["training.lerning_rate", "'learning_rate'"]),
        ("training:\n  max_updates: many", 4, ["integer", "'many'"]),
        ("training: {max_updates: true}", 3, ["integer"]),
        ("training: {schedule: inverse_sqrt}", 3, ["'inverse-sqrt'"]),
        ("training: {average_last: 50}", 3, ["too few to average"]),
        ("network: {heads: 5}", 3, ["multiple of heads"]),
        ("toolkit: sokeye", 3, ["'sockeye'"]),
        ("languages: {z: fr}", 3, ["unknown key"]),
        ("languages: {x: ru}", 3, ["'ru' is both"]),
        ("languages: {x: German}", 3, ["not a language code"]),
        ("vars: {mono_line: 5}", 3, ["'mono_lines'"]),
        ("text: {tokenizers: {de: mozes}}", 3, ["'moses'"]),
        ("text: {tokenizers: {fr: moses}}", 3, ["'fr' is not a language here"]),
        ("models:\n  firat:\n    parent: multilingal", 5, ["'multilingual'"]),
        ("models:\n  firat:\n    train:\n      bt_pivott: [x -> y]", 6, ["'bt_pivot'"]),
        ("models:\n  firat:\n    train: {mono: [x -> y]}", 5, ["no side in de"]),
        ("models:\n  firat:\n    train: {mono: [pivot => x]}", 5, ["x -> y"]),
        ("models:\n  firat:\n    train: {mono: [pivto -> x]}", 5, ["'pivot'"]),
        ("models:\n  firat:\n    train: {test: [x -> y]}", 5, ["may not train on a test set"]),
        ("models:\n  firat:\n    validate: {test: [x -> y]}", 5, ["may not validate on a test set"]),
        ("models:\n  firat: {stage: baseline}", 4, ["'baselines'"]),
        ("models:\n  firat: {vocabulary: joint}", 4, ["either a vocabulary or a parent"]),
        ("models:\n  combined:\n    parent: combined-iter2", 4, ["cycle", "combined-iter2"]),
        ("corpora:\n  x_subset: {lines: '{{ subset_line }}'}", 4, ["'subset_lines'"]),
        ("corpora:\n  x_subset: {lines: '{{ 9 ** 9 ** 9 }}'}", 4, ["not allowed"]),
        ("tables: {Mine: [firat (pivot)]}", 3, ["no `through`"]),
        ("data:\n  x_pivto: a.tsv", 4, ["'x_pivot'"]),
        ("data:\n  x_pivot: {de: a, en: b, encodng: latin-1}", 4, ["'encoding'"]),
        ("data:\n  x_pivot: a.tmx", 3, ["no data is given for y_pivot (ru, en); mono (en)"]),
        ("data_seed: !!bool x", 3, ["'x' cannot be read as !!bool"]),
        ("data_seed: !!int ''", 3, ["!!int"]),
        ("data_seed: !!float x", 3, ["!!float"]),
        ("title: !!set x", 3, ["!!set"]),
        ("title: !include other.yaml", 3, ["!include"]),
        ("published:\n  note: n\n  columns: [a, b]\n  bleu: {firat: [1]}", 6, ["1 figures for 2 columns"]),
        ("published:\n  note: n\n  columns: [a]\n  bleu: {firat: [1, 2]}", 6, ["2 figures for 1 columns"]),
        ("published: {note: n, columns: [a, a], bleu: {}}", 3, ["twice"]),
        ("seeds: [1]\nseeds: [2]", 4, ["twice"]),
        ("training:\n\tdropout: 0", 4, ["tabs"]),
    ],
)
def test_errors_name_their_place(experiment, text, line, fragments):
    with pytest.raises(UserError) as error:
        plan_of(experiment(START + text))
    for fragment in [f"mine.yaml:{line}:", *fragments]:
        assert fragment in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        (["currey219"], "'currey2019'"),
        (["currey2019", "--profile", "dmeo"], "'demo'"),
        (["currey2019", "--stage", "inital"], "'initial'"),
        (["currey2019", "--only", "combind"], "'combined'"),
        (["currey2019", "--set", "training.drpout=0"], "--set training.drpout=0"),
        (["currey2019", "--set", "seeds"], "KEY=VALUE"),
        (["currey2019", "--set", "seeds=[1"], "not valid YAML"),
    ],
)
def test_bad_options_exit_with_2(arguments, fragment, tmp_path):
    assert fragment in orch("recipe", *arguments, "--dry-run", status=2, cwd=tmp_path).stderr


def test_layers_go_from_parent_to_command_line(experiment):
    experiment(
        START + "training: {dropout: 0.3, warmup: 7}\nprofiles: {demo: {training: {warmup: 8}}}", "base.yaml"
    )
    path = experiment("extends: base.yaml\ntraining: {label_smoothing: 0.2}\nfinetuning: {dropout: 0.4}")
    models = load(path, settings=["models.firat.training.dropout=0.5", "training.learning_rate=3e-4"]).models
    first = models["multilingual"].training
    assert (first.dropout, first.warmup, first.label_smoothing, first.learning_rate) == (0.3, 8, 0.2, 0.0003)
    assert [models[name].training.dropout for name in ("lakew", "firat")] == [0.4, 0.5]


@pytest.mark.parametrize(
    ("recipe", "name", "value"), [("dabre2019", "dropout", 0.3), ("currey2019", "max_updates", 7000)]
)
def test_a_setting_on_the_command_line_reaches_every_model(recipe, name, value):
    models = load(recipe, "small", [f"training.{name}={value}"]).models.values()
    assert {getattr(model.training, name) for model in models} == {value}


SPECIFIC = """
models: {firat: {training: {dropout: 0.5, flags: {sockeye: [--amp]}}, mixing: {cap: 5}}}
corpora: {bt_x: {decoding: {beam: 5}}}
finetuning: {dropout: 0.4}
bulk_decoding: {beam: 4}
training: {dropout: 0.1}
mixing: {cap: 1}
decoding: {beam: 1}
"""


@pytest.mark.parametrize(
    ("settings", "dropouts", "caps", "beams"),
    [
        ([], [0.1, 0.4, 0.5], [1, 1, 5], [4, 5]),
        (["training.dropout=0.2", "mixing.cap=2", "decoding.beam=2"], [0.2] * 3, [2] * 3, [2, 2]),
        (
            ["finetuning.dropout=0.2", "mixing.cap=null", "bulk_decoding.beam=2"],
            [0.1, 0.2, 0.2],
            [None] * 3,
            [2, 2],
        ),
        (["finetuning.dropout=0.3", "training.dropout=0.2"], [0.2, 0.3, 0.3], [1, 1, 5], [4, 5]),
    ],
)
def test_the_later_layer_wins_and_then_the_more_specific(experiment, settings, dropouts, caps, beams):
    recipe = load(experiment(START + SPECIFIC), settings=settings)
    models = [recipe.models[name] for name in ("multilingual", "lakew", "firat")]
    assert [model.training.dropout for model in models] == dropouts
    assert [model.mixing.cap for model in models] == caps
    assert [
        recipe.corpora[name].legs[into][0].decoding.beam for name, into in (("bt_y", "de"), ("bt_x", "ru"))
    ] == beams


def test_a_later_filter_wins_over_that_of_a_corpus(experiment):
    data = "data: {x_pivot: {phrases: 9, filter: {max_ratio: 2}}, y_pivot: {phrases: 9}, mono: {phrases: 9}}"
    path = experiment(f"{START}filter: {{max_ratio: 3}}\n{data}")
    for settings, ratios in (([], [2, 3]), (["filter.max_ratio=4"], [4, 4])):
        inputs = load(path, settings=settings).inputs
        assert [inputs[name].filter.max_ratio for name in ("x_pivot", "y_pivot")] == ratios


def test_each_entry_of_a_mapping_is_a_setting_of_its_own(experiment):
    firat = load(experiment(START + SPECIFIC), settings=["training.flags.t2t=[--x]"]).models["firat"]
    assert firat.training.flags == {"sockeye": ["--amp"], "t2t": ["--x"]}


def test_an_error_names_the_value_that_won(experiment):
    path = experiment(START + "models: {multilingual: {training: {average_last: 2}}}")
    with pytest.raises(UserError, match=r"^--set training\.average_last=50: .*'multilingual'"):
        load(path, settings=["training.average_last=50"])


def test_files_that_extend_each_other(experiment):
    experiment("extends: mine.yaml", "other.yaml")
    with pytest.raises(UserError, match=r"other\.yaml:1.*cycle"):
        load(experiment("extends: other.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(experiment, encoding):
    text = START + "languages: {x: no}  # Norsk, på en måte\nvars: {mono_lines: 1e3}\n"
    saved = plan_of(experiment(text.replace("\n", "\r\n").encode(encoding)))
    assert saved.steps == plan_of(experiment(text)).steps
    assert flag(saved.step("clean.mono"), "--lines") == "1000"
    assert saved.step("tokenize.x_pivot.no")


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "aliases",
        ),
        (
            "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12)),
            "aliases",
        ),
        ("a: &a [*a]", "nested"),
        ("a: " + "[" * 400 + "]" * 400, "nested"),
        ("#" * 300_000, "200,000 bytes"),
        (
            f"{START}models: {{firat: {{each: {{a: &l {[f'v{n}' for n in range(99)]}, b: *l, c: *l}}}}}}",
            "5,000",
        ),
        (f"{START}seeds: {list(range(50))}\nshards: 1000", "50,000 steps"),
    ],
    ids=["aliases", "merges", "recursive", "deep", "long", "entries", "steps"],
)
def test_limits(experiment, text, fragment):
    with pytest.raises(UserError, match=fragment):
        plan_of(experiment(text))


def test_a_model_can_be_added_and_others_removed(experiment):
    text = """
models:
  extra: {stage: iterate, parent: combined, train: {bt_x: [y -> x]}, validate: {dev: [y -> x]}}
  lakew: null
"""
    names = set(trainings(plan_of(experiment(START + text))))
    assert "extra" in names
    assert "lakew" not in names


def test_the_published_schema_is_current_and_fits_the_recipes():
    schema = json.loads((layers.BUILT_IN / "recipe.schema.json").read_text())
    assert set(schema["$defs"]) == set(json_schema()["$defs"]), "run `make schema`"
    for name, definition in json_schema()["$defs"].items():
        assert set(definition.get("properties", {})) == set(schema["$defs"][name].get("properties", {}))
    for path in layers.built_in().values():
        jsonschema.validate(document.read(path, None).values, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"training": {"lerning_rate": 1}}, schema)


def test_the_list_of_recipes():
    listing = orch("recipe").stdout
    for word in ("currey2019", "dabre2019", "backtranslate", "pivot-finetune", "--profile demo"):
        assert word in listing
