"""The CTranslate2 toolkit, against tiny models that the real Sockeye trains."""

import json
import os
import random
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from orchestrator.messages import UserError
from orchestrator.plan.planner import make_plan
from orchestrator.plan.toolkits import Toolkits
from orchestrator.recipe.load import load
from orchestrator.recipe.settings import Decoding, Network, Training
from orchestrator.run.environments.environment import Environment, copy_toolkit

TOOLKITS = Toolkits()
WORDS = {"source": list("abcdefghijkl"), "target": list("абвгдежзиклмнопр")}
TINY = {"size": 32, "heads": 4, "feed_forward": 64, "max_length": 12}


def sentences(count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS["source"], k=chance.randint(2, 8))) for _ in range(count)]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def advice(output, toolkit="ctranslate2"):
    failures = TOOLKITS[toolkit].description.failures
    return next(failure.advice for failure in failures if re.search(failure.pattern, output))


@dataclass
class Model:
    """A model that learns to write Latin letters as Cyrillic ones, and the commands that use it."""

    folder: Path
    network: Network

    def render(self, toolkit, operation, **values):
        return TOOLKITS.render(TOOLKITS[toolkit], operation, work=".", network=self.network, **values)

    def start(self, command, threads=1, **options):
        variables = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "OMP_NUM_THREADS": str(threads)}
        return subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", command],
            cwd=self.folder,
            env=os.environ | variables | {"CUDA_VISIBLE_DEVICES": "", "PYTHONUTF8": "1"},
            text=True,
            **options,
        )

    def run(self, command, threads=1, fails=False):
        process = self.start(command, threads, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def train(self, updates):
        for toolkit in (TOOLKITS["sockeye"], TOOLKITS["ctranslate2"]):
            Environment.of(toolkit).install()
            Environment.of(toolkit).link_commands(self.folder / "bin")
            copy_toolkit(toolkit, self.folder)
        cipher = str.maketrans(dict(zip(*WORDS.values(), strict=False)))
        # The dev set also has an unknown word, and a pair that is too long.
        for part, lines in {
            "train": sentences(2000, 1),
            "dev": [*sentences(20, 2), "a ?", "a " * 30],
        }.items():
            (self.folder / part).mkdir()
            (self.folder / part / "source.txt").write_text(text(lines), "utf-8")
            (self.folder / part / "target.txt").write_text(text(lines).translate(cipher), "utf-8")
        for name, words in (WORDS | {"joint": WORDS["source"] + WORDS["target"]}).items():
            (self.folder / name).write_text(text(words), "utf-8")
        joint = self.network.tied_embeddings == "all"
        values = {f"{side}_vocabulary": "joint" if joint else side for side in WORDS}
        training = Training(max_updates=updates, batch_words=256, learning_rate=0.005, dropout=0)
        values |= {"data": ".", "out": ".", "training": training}
        self.run(self.render("sockeye", "prepare", **values))
        self.run(self.render("sockeye", "train", prepared="data", parent=None, seed=1, flags=[], **values))
        self.report = self.run(self.conversion("converted"))
        return self

    def conversion(self, out):
        (self.folder / out).mkdir()
        dev = {"dev_source": "dev/source.txt", "dev_target": "dev/target.txt"}
        return self.render("ctranslate2", "convert", model="model", lines=100, out=out, **dev)

    def translation(self, toolkit, source, out="converted", seed=1, **decoding):
        model = "model" if toolkit == "sockeye" else f"{out}/model"
        values = {"model": model, "decoding": Decoding(**decoding), "source": source, "target": "output.txt"}
        return self.render(toolkit, "translate", seed=seed, **values)

    def translate(self, lines, toolkit="ctranslate2", threads=1, **options):
        (self.folder / "input.txt").write_text(text(lines), "utf-8")
        self.run(self.translation(toolkit, "input.txt", **options), threads)
        return (self.folder / "output.txt").read_text("utf-8").splitlines()

    def altered(self, out, alter):
        """The commands that build and check a model again, from the weights as `alter` leaves them."""
        weights = dict(np.load(self.folder / "weights.npz"))
        alter(weights)
        np.savez(self.folder / "altered.npz", **weights)
        commands = self.conversion(out).replace("weights.npz", "altered.npz").replace("\\\n", "")
        return commands.splitlines()[1:]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    network = Network(encoder_layers=2, decoder_layers=1, tied_embeddings="none", **TINY)
    return Model(tmp_path_factory.mktemp("trained"), network).train(250)


@pytest.fixture(scope="module", params=["target", "all"])
def barely_trained(request, tmp_path_factory):
    network = Network(encoder_layers=1, decoder_layers=2, tied_embeddings=request.param, **TINY)
    return Model(tmp_path_factory.mktemp(request.param), network).train(1)


def share_equal(ours, theirs):
    return np.mean([a == b for a, b in zip(ours, theirs, strict=True)])


@pytest.mark.slow
@pytest.mark.parametrize("decoding", [{"beam": 1}, {"beam": 5}, {"beam": 4, "length_penalty": 0.6}])
def test_it_translates_as_sockeye_does(trained, decoding):
    lines = [*sentences(100, 3), "", "a ? b"]
    original = trained.translate(lines, "sockeye", **decoding)
    assert len(set(original)) > 80
    assert share_equal(trained.translate(lines, **decoding), original) > 0.97


@pytest.mark.slow
def test_int8_is_close(trained):
    lines = sentences(100, 3)
    assert share_equal(trained.translate(lines, precision="int8"), trained.translate(lines)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["model", "int8"])
def test_threads_do_not_change_the_output(trained, precision):
    lines = sentences(600, 4)
    one, three = (trained.translate(lines, threads=n, precision=precision) for n in (1, 3))
    assert one == three
    assert len(one) == len(lines)


samplers = pytest.mark.parametrize("toolkit", ["sockeye", "ctranslate2"])


@pytest.mark.slow
@samplers
def test_the_seed_alone_decides_a_sample(trained, toolkit):
    lines = [*sentences(3200 if toolkit == "ctranslate2" else 200, 7), "", "a ? b"]
    sample = trained.translate(lines, toolkit, sampling=True)
    assert len(sample) == len(lines) and sample[-2] == ""
    assert trained.translate(lines, toolkit, sampling=True, threads=3, beam=2) == sample
    assert 0.1 < share_equal(trained.translate(lines, toolkit, sampling=True, seed=2), sample) < 0.7


@pytest.mark.slow
@samplers
def test_top_1_is_greedy(trained, toolkit):
    lines = sentences(100, 3)
    assert trained.translate(lines, toolkit, top_k=1) == trained.translate(lines, toolkit, beam=1)


def first_subwords(model, line):
    """The probability that the model gives each subword at the start of a translation."""
    program = (
        "import ctranslate2, json, sys; line, *words = sys.argv[1:]; "
        "scores = ctranslate2.Translator('converted/model')"
        ".score_batch([line.split()] * len(words), [[word] for word in words]); "
        "print(json.dumps([score.log_probs[0] for score in scores]))"
    )
    scores = json.loads(model.run(f'ctranslate2-python -c "{program}" "{line}" {" ".join(WORDS["target"])}'))
    return Counter(dict(zip(WORDS["target"], np.exp(scores), strict=True)))


@pytest.mark.slow
@samplers
@pytest.mark.parametrize("top_k", [None, 3])
def test_samples_follow_the_models_distribution(trained, toolkit, top_k):
    count, threads = 6000, 2 if toolkit == "ctranslate2" else 1
    samples = trained.translate(["a b"] * count, toolkit, sampling=True, top_k=top_k, threads=threads)
    expected = dict(first_subwords(trained, "a b").most_common(top_k))
    drawn = Counter(word for line in samples for word in line.split()[:1] if word in WORDS["target"])
    assert drawn.keys() == expected.keys()
    for word, probability in expected.items():
        mean = drawn.total() * probability / sum(expected.values())
        assert abs(drawn[word] - mean) < 4 * (mean * (1 - mean / drawn.total())) ** 0.5
    # Generators with one seed would repeat each other, batch by batch.
    runs = [tuple(samples[start : start + 200]) for start in range(count - 200)]
    assert len(set(runs)) == len(runs)


@pytest.mark.slow
@samplers
def test_a_top_k_beyond_the_vocabulary_names_the_setting(trained, toolkit):
    output = trained.run(trained.translation(toolkit, "train/source.txt", top_k=1000), fails=True)
    assert "decoding.top_k" in advice(output, toolkit)


@pytest.mark.slow
def test_empty_input_and_empty_lines(trained):
    assert trained.translate([]) == trained.translate([], sampling=True) == []
    assert trained.translate(["", ""]) == ["", ""]


@pytest.mark.slow
def test_input_is_never_cut_short(trained):
    assert len(trained.translate(["a " * 12])) == 1
    (trained.folder / "long.txt").write_text("a " * 13)
    assert "position" in trained.run(trained.translation("ctranslate2", "long.txt"), fails=True)


@pytest.mark.slow
def test_lines_come_out_before_the_input_ends(trained):
    output = trained.folder / "output.txt"
    output.write_text("")
    with trained.start(trained.translation("ctranslate2", "/dev/stdin"), stdin=subprocess.PIPE) as process:
        for _ in range(200):
            process.stdin.write(text(sentences(500, 5)))
            process.stdin.flush()
            time.sleep(0.1)
            if early := output.stat().st_size:
                break
    assert early


@pytest.mark.slow
def test_a_runaway_has_the_full_length_and_no_control_tokens(trained):
    ids = json.loads((trained.folder / "model" / "vocab.trg.0.json").read_bytes())

    def never_end(weights):
        weights["output_layer.bias"][[ids["</s>"], ids["<pad>"], ids["<s>"]]] = -100, 100, 100

    trained.run(trained.altered("runaway", never_end)[0])
    for line in trained.translate(sentences(10, 6), out="runaway"):
        assert len(line.split()) == trained.network.max_length
        assert not {"<pad>", "<s>", "</s>"} & set(line.split())


@pytest.mark.slow
def test_a_barely_trained_model_passes_the_check_by_far(barely_trained):
    assert float(re.search(r"agrees .* up to (\S+)\.", barely_trained.report)[1]) < 1e-4


def swap_keys_and_values(weights):
    name = "decoder.layers.0.enc_attention.ff_kv.weight"
    weights[name] = np.roll(weights[name], TINY["size"], axis=0)


def interleave_keys_and_values(weights):
    rows = weights["encoder.layers.0.self_attention.ff_in.weight"][TINY["size"] :]
    rows[:] = rows.reshape(2, TINY["heads"], -1).swapaxes(0, 1).reshape(rows.shape)


def shift_positions(weights):
    weights["decoder.pos_embedding.weight"] = np.roll(weights["decoder.pos_embedding.weight"], 1, axis=0)


def lose_a_number(weights):
    weights["output_layer.bias"][5] = np.nan


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", [swap_keys_and_values, interleave_keys_and_values, shift_positions, lose_a_number]
)
def test_a_wrong_conversion_fails(barely_trained, fault):
    output = barely_trained.run("\n".join(barely_trained.altered(fault.__name__, fault)), fails=True)
    assert "bulk_decoder" in advice(output)


def test_missing_cublas_has_advice():
    output = "RuntimeError: Library libcublas.so.12 is not found or cannot be loaded"
    assert "orch toolkit install ctranslate2 --gpu" in advice(output)


def plan(*settings):
    chosen = ["bulk_decoder=ctranslate2", "test_decoder=toolkit", *settings]
    return make_plan(load("currey2019", "demo", chosen), Path("data")).plan


def decoders(plan):
    return {
        re.search(r"sockeye-translate|float32|int8", s.body)[0]
        for s in plan.steps.values()
        if s.kind == "translate"
    }


def test_a_model_is_converted_once_and_without_a_gpu():
    planned = plan("test_decoder=ctranslate2", "bulk_decoding.precision=int8", "bulk_decoding.beam=2")
    conversions = [step for step in planned.steps.values() if step.kind == "convert"]
    assert sorted(step.name for step in conversions) == sorted(f"convert.{m.name}" for m in planned.models)
    assert not any(step.gpus for step in conversions)
    assert decoders(planned) == {"float32", "int8"}


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("decoding.length_penalty_offset=5", "length_penalty_offset"),
        ("training.flags={sockeye: [--transformer-activation-type, gelu]}", "training.flags"),
    ],
)
def test_the_plan_falls_back_and_says_why(setting, reason):
    planned = plan(setting)
    assert decoders(planned) == {"sockeye-translate"}
    assert any("sockeye translates instead" in note and reason in note for note in planned.notes)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (["decoding.precision=int8"], "test_decoder is 'toolkit'"),
        (["bulk_decoding.precision=int8", "decoding.length_penalty_offset=5"], "length_penalty_offset"),
    ],
)
def test_int8_is_refused_where_sockeye_would_translate(settings, reason):
    with pytest.raises(UserError, match=reason):
        plan(*settings)


def test_flags_for_another_toolkit_are_no_reason_to_fall_back():
    assert "float32" in decoders(plan("training.flags={sockeye: [], t2t: [--hparams, x=1]}"))


def test_the_precisions_for_a_gpu_leave_ctranslate2_in_use():
    planned = plan("training.precision=mixed", "bulk_decoding.precision=half")
    assert all("--amp" in step.body for step in planned.steps.values() if step.kind == "train")
    assert any("--compute-type float16" in step.body for step in planned.steps.values())
    assert not planned.notes
    with pytest.raises(UserError, match=r"t2t cannot honour training\.precision"):
        plan("training.precision=mixed", "toolkit=t2t")
