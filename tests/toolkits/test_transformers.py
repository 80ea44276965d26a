"""Each family of pretrained models, as a tiny one, against its own tokenizer and `generate`."""

import json
import os
import random
import shutil
from types import SimpleNamespace

import pytest
from planning import orch
from pretrained_models import CARDS, generated, in_toolkit, tiny_models

pytestmark = pytest.mark.slow

WORDS = {"ba": "ku", "de": "lo", "fi": "mu", "ga": "no", "bad": "sou", "dig": "tou"}
NEW_WORDS = dict(zip(WORDS, ["Öl", "জল", "x²", "<b>", "ku，", "no@@"], strict=True))
EXPERIMENT = """
languages: {source: en, target: de, new: qaa}
inputs:
  parallel: {sides: [source, target, new]}
  dev: {sides: [source, target, new], use: dev}
  test: {sides: [source, target, new], use: test}
data:
  parallel: {en: parallel.en, de: parallel.de, qaa: parallel.qaa, check_language: false}
  dev: {en: dev.en, de: dev.de, qaa: dev.qaa, check_language: false}
  test: {en: test.en, de: test.de, qaa: test.qaa, check_language: false}
network: {max_length: 30}
training: {batch_words: 192, dropout: 0.0, label_smoothing: 0.0, learning_rate: 0.006, schedule: inverse-sqrt,
           warmup: 60, adam_betas: [0.9, 0.98], checkpoint_every: 1000, threads: 1,
           precision: float32}
decoding: {beam: 1}
models:
  tuned:
    <<: &task {train: {parallel: [en -> de]}, validate: {dev: [en -> de]}}
    each: {family: FAMILIES}
    pretrained: "{{ family }}"
    training: {max_updates: "{{ 350 if family in ['m2m', 'nllb'] else 150 }}"}   # those two are slow to start
    evaluate: [en -> de]
  plain: {pretrained: marian, evaluate: [en -> de]}
  extended:
    parent: tuned.nllb
    text: {cut_vocabulary: true}
    train: {parallel: [en -> de, en -> qaa]}
    validate: {dev: [en -> qaa]}
    training: {max_updates: 700, batch_words: 384, warmup: 100, checkpoint_every: 100, average_last: 3}
    evaluate: [en -> de, en -> qaa]
  adapted:
    parent: tuned.mt5
    train: {parallel: [en -> qaa]}
    validate: {dev: [en -> qaa]}
    training: {lora: 4, checkpoint_every: 15, max_updates: 30, gpus: 2, batch_words: 256,
               flags: {transformers: [--words-at-once, 64]}}
""".replace("FAMILIES", json.dumps(list(CARDS)))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("transformers"), random.Random(1)
    lines = list(
        dict.fromkeys(tuple(chance.sample(list(WORDS), k=chance.randint(2, 4))) for _ in range(3000))
    )
    for name, part in {"dev": lines[:10], "test": lines[10:20], "parallel": lines[20:]}.items():
        for language, words in {"en": {w: w for w in WORDS}, "de": WORDS, "qaa": NEW_WORDS}.items():
            (folder / f"{name}.{language}").write_text(
                "".join(" ".join(map(words.get, s)) + "\n" for s in part)
            )
    tiny_models(folder, folder / "parallel.en", folder / "parallel.de", *CARDS)
    (folder / "experiment.yaml").write_text(EXPERIMENT)

    def recipe(*options, status=0):
        command = ["recipe", "experiment.yaml", "--workdir", "run", "--jobs", 1, "--gpus", "none", *options]
        done = orch(*command, cwd=folder, status=status)
        return done.stdout + done.stderr

    def step(name):
        return next(folder.glob(f"run/steps/{name}.{'?' * 12}"))

    said = recipe()
    orch("export", folder / "run", "extended", "-o", folder / "export")
    scores = json.loads((folder / "run/results.json").read_text())["scores"]
    written = {(s["system"], s["target"]): read(folder / "run" / s["hypothesis"]) for s in scores}
    return SimpleNamespace(folder=folder, recipe=recipe, step=step, said=said, written=written)


def read(path):
    return path.read_text().splitlines()


@pytest.fixture(scope="module")
def reference(run):
    pairs = list(zip(read(run.folder / "test.en"), read(run.folder / "test.de"), strict=True))
    jobs = [
        {
            "family": family,
            "original": run.folder / family,
            "model": run.step(f"tuned.{family}") / "model",
            "lexicon": run.step(f"convert.tuned.{family}") / "model",
            "pairs": pairs,
        }
        for family in CARDS
    ]
    return dict(zip(CARDS, generated(jobs), strict=True))


@pytest.mark.parametrize("family", CARDS)
def test_a_family_has_the_ids_of_its_tokenizer_and_the_translations_of_generate(run, reference, family):
    found = reference[family]
    assert found["ours"] == found["theirs"]
    assert run.written[f"tuned.{family}", "de"] == found["translations"]
    assert len(set(found["translations"])) > 5  # so it has learned to read its source
    assert found["tied"] == (family not in ("mt5", "madlad"))


def test_a_new_language_and_its_characters_are_learned_in_a_cut_vocabulary(run):
    """The tokenizer lacks some, would replace ² and ，, and orch itself has a use for <b> and @@."""
    for language in ("de", "qaa"):
        wanted = read(run.folder / f"test.{language}")
        assert sum(map(str.__eq__, run.written["extended", language], wanted, strict=True)) >= 8
    assert "pieces that the model lacked: qaa_Zzzz" in run.said
    before, after = (
        set(read(run.step(f"vocabulary.{m}") / "vocabulary.txt")) for m in ("tuned.nllb", "extended")
    )
    assert before - after and set("Öজল²，") <= after - before


def test_lora_on_two_devices_changes_only_linear_layers_and_new_rows(run):
    program = """
import json, sys
from safetensors.numpy import load_file
old, new = (load_file(f"{folder}/model/model.safetensors") for folder in sys.argv[1:])
assert old.keys() == new.keys() and len(new["shared.weight"]) > len(old["shared.weight"])
print(json.dumps([name for name in old if (old[name] != new[name][: len(old[name])]).any()]))
"""
    changed = json.loads(in_toolkit("-c", program, run.step("tuned.mt5"), run.step("adapted")))
    assert {name.split(".")[-2] for name in changed} == {"q", "k", "v", "o", "wi_0", "wi_1", "wo"}
    first, last = map(json.loads, read(run.step("adapted") / "metrics.jsonl"))
    assert (first["updates"], last["updates"]) == (15, 30)
    assert last["dev_perplexity"] < first["dev_perplexity"]


def test_a_model_as_it_is_stops_at_a_language_that_it_does_not_know(run):
    said = run.recipe("--only", "plain", "--set", "models.plain.evaluate=[qaa -> en]", status=1)
    assert "Marian model is not known to read qaa or write en" in said
    assert "pieces are not in the vocabulary" in said


@pytest.mark.parametrize(
    ("pretrained", "message"),
    [
        ("{name: nllb, languages: {de: de}}", "'de' is no code of NLLB's, which would call de deu_Latn"),
        ("{name: mt5, prompt: 'translate:'}", "asked for de and qaa in the same words"),
    ],
)
def test_a_name_or_prompt_that_would_spoil_a_fine_tuning_is_refused(run, pretrained, message):
    task = "train: {parallel: [en -> de, en -> qaa]}, validate: {dev: [en -> de]}, training: {max_updates: 1}"
    model = f"models.spoiled={{pretrained: {pretrained}, {task}}}"
    assert message in run.recipe("--only", "spoiled", "--set", model, status=1)


def test_a_folder_without_its_tokenizer_or_weights_is_refused(run):
    for left_out, message in {"*token*": "without its tokenizer", "*.safetensors": "lacks weights"}.items():
        shutil.rmtree(run.folder / "broken", ignore_errors=True)
        shutil.copytree(
            run.folder / "mt5", run.folder / "broken", ignore=shutil.ignore_patterns(left_out, "*.model")
        )
        assert message in run.recipe("--only", "plain", "--set", "models.plain.pretrained=broken", status=1)


def test_an_export_translates_without_the_hub_and_drops_nothing(run, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    text = (run.folder / "test.en").read_text() + "\n" + "ba de fi " * 40 + "\nba Ж\n"
    done = orch("translate", run.folder / "export", "--from", "en", "--to", "qaa", input=text, env=offline)
    *lines, blank, long, _ = done.stdout.splitlines()
    assert (lines, blank) == (run.written["extended", "qaa"], "")
    assert long and "translated in parts" in done.stderr
    assert "1 of " in done.stderr and "pieces are not in the vocabulary" in done.stderr
