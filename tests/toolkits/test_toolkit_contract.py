"""What every training toolkit must do, on the real ones: learn, fine-tune, resume, average and decode."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pretrained_models import tiny_models

from orchestrator.messages import UserError
from orchestrator.plan.toolkits import Toolkits
from orchestrator.run.environments import pythons
from orchestrator.run.environments.environment import Environment

pytestmark = pytest.mark.slow

# Two made-up languages with no word in common, so neither copying nor a permuted vocabulary can score.
WORDS = dict(
    pair.split(":")
    for pair in [
        "ba:ku",
        "de:lo",
        "fi:mu",
        "ga:no",
        "he:pu",
        "ji:ro",
        "bad:sou",
        "dig:tou",
        "fed:vou",
        "hag:wo",
    ]
)
PEAK, WARMUP, UPDATES = 0.01, 150, 350
LEARNED = 3  # a dev perplexity: chance gives about 40, and the label smoothing that Sockeye 3 counts gives 2
EXPERIMENT = f"""
languages: {{source: en, target: de}}
stages: [train]
inputs:
  parallel: {{sides: [source, target]}}
  dev: {{sides: [source, target], use: dev}}
  test: {{sides: [source, target], use: test}}
data:
  parallel: {{en: parallel.en, de: parallel.de}}
  dev: {{en: dev.en, de: dev.de}}
  test: {{en: test.en, de: test.de}}
text: {{tokenizers: {{en: none, de: none}}}}
vocabularies:
  source: {{learn: {{parallel: [source]}}, merges: 100}}
  target: {{learn: {{parallel: [target]}}, size: 100}}
network: {{encoder_layers: 1, decoder_layers: 1, size: 32, heads: 2, feed_forward: 64,
          tied_embeddings: target, max_length: 80}}
training: {{batch_words: 256, dropout: 0.0, learning_rate: {PEAK},
           schedule: inverse-sqrt, warmup: {WARMUP}, adam_betas: [0.9, 0.98], threads: 1}}
decoding: {{beam: 2}}
models:
  parent:
    <<: &task {{stage: train, train: {{parallel: [source -> target]}}, validate: {{dev: [source -> target]}}}}
    vocabulary: {{source: source, target: target}}
    training: {{checkpoint_every: 100, max_updates: {UPDATES}, average_last: 3}}
    evaluate: [source -> target]
  continued:
    <<: *task
    parent: parent
    training: {{continue_schedule: true, checkpoint_every: 2, max_updates: 4, average_last: 2}}
  restarted:
    <<: *task
    parent: parent
    training: {{checkpoint_every: 1000, max_updates: 3}}
    evaluate: [source -> target]
  stalled:
    <<: *task
    parent: parent
    training: {{learning_rate: 1e-12, schedule: plateau, warmup: 0, plateau_factor: 0.5, plateau_patience: 1,
               checkpoint_every: 1, stop_on: bleu, patience: 2, min_improvement: 0.1}}
  untrained:
    <<: *task
    vocabulary: {{source: source, target: target}}
    training: {{learning_rate: 0.004, schedule: constant, warmup: 4, checkpoint_every: 1, max_updates: 1}}
    evaluate: [source -> target]
"""
# For each toolkit: where a checkpoint is under work/, the final weights, and how to read one matrix of them.
WEIGHTS = {
    "sockeye": (
        "run/params.{number:05d}",
        "params.best",
        "import torch; read = lambda path: torch.load(path)['embedding_source.embedding.weight']",
    ),
    "sockeye1": (
        "checkpoints/{updates}/params",
        "params.best",
        "import mxnet; read = lambda path: mxnet.nd.load(path)['arg:source_embed_weight'].asnumpy()",
    ),
    "t2t": (
        "checkpoints/{updates}/model.ckpt",
        "model.ckpt-0",
        "import tensorflow as tf; read = lambda path: tf.train.load_variable("
        "path, 'transformer/body/encoder/layer_0/ffn/conv1/kernel')",
    ),
    "transformers": (
        "checkpoints/{updates}/weights.pt",
        "model.safetensors",
        "import torch, safetensors.torch as s; read = lambda path: "
        "(torch.load if path.endswith('.pt') else s.load_file)(path)['model.encoder.layers.0.fc1.weight']",
    ),
}


def install(toolkit):
    environment = Environment.named(toolkit)
    if environment.record() is None:
        try:
            pythons.creator(environment.home, environment.description["python"])
        except UserError as error:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{toolkit}: {error}")
        environment.install()


def write_experiment(folder):
    chance = random.Random(1)
    sentences = list(
        dict.fromkeys(tuple(chance.choices(list(WORDS), k=chance.randint(4, 6))) for _ in range(3000))
    )
    for name, part in {"dev": sentences[:20], "test": sentences[20:60], "parallel": sentences[60:]}.items():
        (folder / f"{name}.en").write_text("".join(" ".join(s) + "\n" for s in part))
        (folder / f"{name}.de").write_text("".join(" ".join(map(WORDS.get, s)) + "\n" for s in part))
    (folder / "experiment.yaml").write_text(EXPERIMENT)


@dataclass
class Run:
    toolkit: str
    folder: Path

    @property
    def pretrained(self):
        return Toolkits()[self.toolkit].does("fetch")

    def orch(self, *options):
        setting = "pretrained=nllb" if self.pretrained else f"toolkit={self.toolkit}"
        command = ["orch", "recipe", "experiment.yaml", "--set", setting, "--workdir", "run"]
        done = subprocess.run(
            [*command, "--jobs", "1", "--gpus", "none", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def step(self, name):
        return next(self.folder.glob(f"run/steps/{name}.{'?' * 12}"), self.folder / "absent")

    def metrics(self, model):
        return [json.loads(line) for line in (self.step(model) / "metrics.jsonl").read_text().splitlines()]

    def kill(self, model, updates):
        """Kill the whole run as soon as it reports a checkpoint. Keep its files, and return its rows."""
        script = self.orch("--dry-run", "--only", model)
        process = subprocess.Popen(["bash", "-c", script], cwd=self.folder, start_new_session=True)
        while process.poll() is None:
            try:
                rows = self.metrics(model)
            except OSError, ValueError:
                rows = []
            if rows and rows[-1]["updates"] >= updates:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                shutil.copytree(self.step(model) / "work", self.folder / f"{model}.{updates}", symlinks=True)
                return rows
            time.sleep(0.01)
        pytest.fail(f"The run ended by itself, with status {process.returncode}.")

    def weights(self, model, *checkpoints):
        """A matrix of the final model, and the same one of some checkpoints, given by their updates."""
        checkpoint, final, reader = WEIGHTS[self.toolkit]
        made = [row["updates"] for row in self.metrics(model)]
        work = self.folder / f"{model}.{made[-1]}"
        paths = [work / checkpoint.format(updates=n, number=made.index(n) + 1) for n in checkpoints]
        program = f"{reader}; import sys; print([read(path).tolist() for path in sys.argv[1:]])"
        command = [*Environment.named(self.toolkit).command("python"), "-c", program]
        return np.array(
            json.loads(subprocess.check_output([*command, self.step(model) / "model" / final, *paths]))
        )

    def bleu(self, model):
        scores = json.loads((self.folder / "run/results.json").read_text())["scores"]
        return next(score["bleu"] for score in scores if score["system"] == model)

    def redo(self, step, replacements):
        """Run a finished step's commands again, on other files, into the folder `redo`."""
        directory = str(self.step(step).relative_to(self.folder / "run"))
        script = (self.step(step) / "run.sh").read_text()
        for old, new in {directory: "redo", **replacements}.items():
            script, count = re.subn(old, new, script)
            assert count, old
        shutil.rmtree(self.folder / "run/redo", ignore_errors=True)
        (self.folder / "run/redo").mkdir()
        planned = json.loads((self.step(step) / "step.json").read_text().replace(directory, "redo"))
        planned["form"] = os.urandom(6).hex()  # or it would take over the outputs of the original
        (self.folder / "run/redo/step.json").write_text(json.dumps(planned))
        script = re.sub(r"(?m)^cd .*", "", script)
        done = subprocess.run(["bash", "-c", script], cwd=self.folder / "run", capture_output=True, text=True)
        return done.returncode, (self.folder / "run/redo/log").read_text()


@pytest.fixture(scope="module", params=list(WEIGHTS))
def run(request, tmp_path_factory):
    install(request.param)
    run = Run(request.param, tmp_path_factory.mktemp(request.param))
    write_experiment(run.folder)
    if run.pretrained:
        tiny_models(run.folder, run.folder / "parallel.en", run.folder / "parallel.de", "nllb")
        (run.folder / "experiment.yaml").write_text(EXPERIMENT + "  untouched: null\n")
    run.early = run.kill("parent", 100)
    run.late = run.kill("parent", UPDATES)
    run.kill("continued", 4)
    run.orch()
    return run


def test_the_model_learns(run):
    assert run.bleu("untrained") < 5
    assert run.bleu("parent") > 80
    assert run.metrics("parent")[-1]["dev_perplexity"] < LEARNED


def test_a_killed_training_resumes_where_it_was(run):
    rows = run.metrics("parent")
    assert len(run.early) < len(rows)
    assert rows[: len(run.early)] == run.early
    assert rows == run.late
    assert [row["updates"] for row in rows] == [100, 200, 300, UPDATES]
    for row in rows:
        share = row["updates"] / WARMUP
        assert row["learning_rate"] == pytest.approx(PEAK * min(share, share**-0.5), rel=0.02)
    # Starting over would give the same rows, so look at how often the first checkpoint was made.
    log = (run.step("parent") / "log").read_text()
    assert len(re.findall(r"Checkpoint \[1\]\s+Updates=|Saving checkpoints for 0 |updates=50\n", log)) == 1


def test_children_begin_from_their_parent(run):
    for child in ("continued", "restarted", "stalled"):
        assert run.metrics(child)[0]["dev_perplexity"] < LEARNED
    assert run.bleu("restarted") > 80


def test_a_child_continues_the_schedule_or_starts_its_own(run):
    continued, restarted = run.metrics("continued")[0], run.metrics("restarted")[0]
    assert continued["learning_rate"] == pytest.approx(PEAK * (WARMUP / (UPDATES + 2)) ** 0.5, rel=0.005)
    assert restarted["learning_rate"] == pytest.approx(PEAK * 3 / WARMUP, rel=0.02)


@pytest.mark.parametrize(("model", "updates"), [("parent", [200, 300, UPDATES]), ("continued", [2, 4])])
def test_the_last_checkpoints_are_averaged_and_never_the_first_state(run, model, updates):
    final, *checkpoints = run.weights(model, *updates)
    assert np.allclose(final, np.mean(checkpoints, axis=0), atol=1e-6)
    assert not np.allclose(final, checkpoints[-1], atol=1e-5)


def test_a_child_with_fewer_updates_than_its_parent_or_a_checkpoint_is_still_trained(run):
    """t2t-trainer would skip the training, and Sockeye 1 would call the untouched parent the best."""
    assert [row["updates"] for row in run.metrics("continued")] == [2, 4]
    assert [row["updates"] for row in run.metrics("restarted")] == [3]
    assert 1e-5 < np.abs(run.weights("restarted") - run.weights("parent")).max() < 0.01


def test_a_plateau_in_dev_bleu_lowers_the_rate_and_ends_the_training(run):
    rows = run.metrics("stalled")
    assert [row["learning_rate"] / 1e-12 for row in rows] == pytest.approx([1, 1, 0.5])
    assert all(row["dev_bleu"] > 80 for row in rows)


def test_a_child_has_the_vocabulary_of_its_parent(run):
    files = list((run.step("parent") / "model").glob("tokenizer*" if run.pretrained else "vocab.*"))
    assert len(files) == 2
    for file in files:
        assert file.read_bytes() == (run.step("restarted") / "model" / file.name).read_bytes()


def test_files_of_unequal_length_are_refused(run):
    shutil.copytree(run.step("mix.*"), run.folder / "run/uneven")
    with (run.folder / "run/uneven/train/target.txt").open("a") as file:
        file.write("ku\n")
    status, log = run.redo("parent" if run.pretrained else "binarize.*", {r"steps/mix\.[\w.]+": "uneven"})
    assert status and re.search("Different number of lines|not parallel|is longer than", log), log


def test_a_model_without_its_weights_does_not_decode(run):
    hollow = shutil.ignore_patterns("params.*", "model.ckpt*", "model.bin")
    step = "convert.parent" if run.pretrained else "parent"
    shutil.copytree(run.step(step), run.folder / "run/hollow", ignore=hollow)
    status, log = run.redo("translate.parent*", {rf"steps/{step}\.\w+": "hollow"})
    assert status and re.search(r"params\.best|model\.ckpt-0|model\.bin", log), log


def test_nothing_to_translate_gives_an_empty_file(run):
    (run.folder / "run/empty.txt").touch()
    status, log = run.redo("translate.parent*", {r"steps/feed\.\S+": "empty.txt"})
    assert status == 0, log
    assert (run.folder / "run/redo/target.txt").read_text() == ""


def test_outputs_may_be_as_long_as_max_length(run):
    """An untrained model goes on for as long as it is allowed to."""
    lines = (run.step("translate.untrained*") / "target.txt").read_text().splitlines()
    assert 78 <= max(len(line.split()) for line in lines) <= 82


def test_a_flag_that_would_have_no_effect_fails_the_training(run):
    flags = {"sockeye1": "--max-updates=9", "t2t": "--no_such_flag"}
    flag = flags.get(run.toolkit, "--no-such-flag")
    status, log = run.redo("untrained", {r"--(random_)?seed": rf"{flag} \g<0>"})
    assert status and flag in log, log


def test_an_ensemble_decodes_with_all_of_its_models(run):
    if not Toolkits()[run.toolkit].description.ensembles:
        pytest.skip(f"{run.toolkit} has no ensembles")

    def translate(*models, output="translation"):
        words = " ".join([*models, "--output-type", output])
        status, log = run.redo("translate.parent*", {r"steps/parent\.\w+/model": words})
        assert status == 0, log
        return (run.folder / "run/redo/target.txt").read_text().splitlines()

    smaller = {r"(-model-size|-num-embed) 32": r"\1 16", "--num-layers 1:1": "--num-layers 2:2"}
    assert run.redo("untrained", smaller)[0] == 0
    (run.folder / "run/redo").rename(run.folder / "run/smaller")
    good = str(run.step("parent") / "model")
    alone = (run.step("translate.parent*") / "target.txt").read_text().splitlines()
    assert translate(good, good) == alone
    # A model that knows nothing leaves the choice to the good one, and about halves each probability.
    assert np.mean(np.array(translate("smaller/model", good)) == alone) > 0.5
    sure, unsure = (np.array(translate(good, m, output="score"), float) for m in (good, "smaller/model"))
    assert np.median(unsure - sure) == pytest.approx(np.log(2), abs=0.15)


def test_sockeye1_resumes_with_adams_moments(run):
    """In two updates, the mean square of a gradient can only fall by the square of its beta."""
    if run.toolkit != "sockeye1":
        pytest.skip("it tests a patch to sockeye1")
    work = shutil.copytree(run.folder / "continued.4", run.folder / "run/halfway")
    (work / "history.json").write_text(json.dumps(run.metrics("continued")[:1]))
    copies = {
        r"\S+ \S+/supervise\.py": r"cp -r halfway/{history.json,checkpoints} redo/work; \g<0>",
        r"mapfile": r"cp -r redo/work/checkpoints redo; \g<0>",
    }
    status, log = run.redo("continued", copies)
    assert status == 0, log
    program = """
import pickle
from sockeye.constants import OPT_STATES_LAST
read = lambda n: pickle.load(open(f"redo/checkpoints/{n}/{OPT_STATES_LAST}", "rb"))
before, after = read(2), read(4)
print(all((after[key][1] >= 0.95 * before[key][1]).asnumpy().all() for key in before))
"""
    command = [*Environment.named("sockeye1").command("python"), "-c", program]
    assert subprocess.check_output(command, cwd=run.folder / "run", text=True) == "True\n"
