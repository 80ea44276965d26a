"""Toolkit folders: what they plan and refuse, the helper that they share, and the examples in the manual."""

import importlib.util
import json
import re
import subprocess
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import plan_of, trainings
from test_toolkit_contract import Run, install, write_experiment

from orchestrator.messages import UserError
from orchestrator.plan.toolkits import BUILT_IN, Toolkits
from orchestrator.recipe.settings import Decoding, Network, Training
from orchestrator.run.environments.environment import Environment

COMMANDS = {
    "sockeye1": ["sockeye-prepare-data", "sockeye-train", "sockeye-translate"],
    "t2t": ["t2t-datagen", "t2t-trainer", "transformer_base_single_gpu", "avg_checkpoints", "t2t-decoder"],
}


@pytest.mark.parametrize("toolkit", COMMANDS)
@pytest.mark.parametrize("profile", ["paper", "small", "demo"])
@pytest.mark.parametrize("recipe", ["currey2019", "dabre2019"])
def test_each_recipe_plans_on_each_toolkit(recipe, profile, toolkit):
    steps = plan_of(recipe, profile, f"toolkit={toolkit}").steps.values()
    script = "\n".join(step.body for step in steps)
    assert all(command in script for command in COMMANDS[toolkit])
    assert subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0


def test_the_paper_profile_gives_t2t_its_own_learning_rate():
    body = trainings(plan_of("dabre2019", "paper", "toolkit=t2t"))["config1.bn"].body
    assert "learning_rate_constant=2 learning_rate_warmup_steps=16000" in body


@pytest.mark.parametrize("toolkit", COMMANDS)
@pytest.mark.parametrize(("name", "value"), [("precision", "int8"), ("sampling", True), ("top_k", 10)])
def test_a_setting_that_is_not_honoured_is_refused(toolkit, name, value):
    with pytest.raises(UserError, match=rf"{toolkit} cannot honour decoding\.{name} = {value}"):
        plan_of("currey2019", "demo", f"toolkit={toolkit}", f"decoding.{name}={value}")


@pytest.mark.parametrize(
    ("honours", "refused"),
    [
        ("{}", "beam"),
        ("{network: any}", "beam"),
        ("{decoding.beam: any, decoding.precision: [model, int8]}", "sampling"),
        ("{decoding: any, decoding.beam: [1, 5]}", "beam"),
        ("{decoding: any, decoding.beam: [2]}", None),
        ("{decoding: any}", None),
    ],
)
def test_a_toolkit_honours_whole_sections_or_single_settings(tmp_path, honours, refused):
    (tmp_path / "templates/mine").mkdir(parents=True)
    (tmp_path / "templates/mine/toolkit.yaml").write_text(f"about: Mine.\nhonours: {honours}\n")
    found = Toolkits([tmp_path])["mine"].refused("decoding", Decoding(beam=2, sampling=True))
    assert (found and found[0]) == refused


def test_a_users_template_that_knows_no_sampling_is_refused(tmp_path):
    (tmp_path / "templates/sockeye").mkdir(parents=True)
    (tmp_path / "templates/sockeye/translate.sh.j2").write_text("translate --models {{ model }}")
    toolkits = Toolkits([tmp_path])
    render = partial(toolkits.render, toolkits["sockeye"], "translate", model=["a", "b c"], seed=1)
    assert render(decoding=Decoding()) == "translate --models a 'b c'"
    with pytest.raises(UserError, match=r"translate\.sh\.j2: it cannot honour decoding\.sampling"):
        render(decoding=Decoding(top_k=5))


@pytest.mark.parametrize("toolkit", ["sockeye", *COMMANDS])
def test_each_setting_that_is_honoured_is_in_a_template(toolkit):
    folders = [BUILT_IN / toolkit, BUILT_IN / "shared", *[BUILT_IN / "sockeye"] * (toolkit == "sockeye1")]
    text = "".join(path.read_text() for folder in folders for path in folder.glob("*.j2"))
    honours = Toolkits()[toolkit].description.honours
    elsewhere = {"threads", "flags", "lora", "tuned"}  # the planner acts on these, or refuses them
    for section in (Network, Training, Decoding):
        for name in section.model_fields.keys() - elsewhere:
            if f"{section.__name__.lower()}.{name}" not in honours:
                assert re.search(rf"\.{name.replace('sampling', 'samples')}\b", text), name


@pytest.mark.parametrize("toolkit", [*COMMANDS, "sentencepiece"])
def test_all_that_is_installed_is_pinned(toolkit):
    description = Toolkits()[toolkit].description
    for option, *packages in description.install + description.install_gpu:
        assert option == "--no-deps"
        assert all("==" in package for package in packages)


def test_a_borrowed_helper_is_part_of_the_identity(tmp_path):
    (tmp_path / "templates/shared").mkdir(parents=True)
    (tmp_path / "templates/shared/history.py").write_text("# mine\n")
    assert Toolkits([tmp_path])["t2t"].dir != Toolkits()["t2t"].dir


def test_a_missing_borrowed_helper_is_named(tmp_path):
    (tmp_path / "templates/mine").mkdir(parents=True)
    (tmp_path / "templates/mine/toolkit.yaml").write_text("about: Mine.\nborrows: [shared/nothing.py]\n")
    with pytest.raises(UserError, match=r"(?s)toolkit\.yaml:2.*shared/nothing\.py"):
        Toolkits([tmp_path])["mine"]


def test_sockeye_has_its_helpers_beside_a_users_toolkit_yaml(tmp_path):
    """So history.py is a link in its folder: a user's description would not borrow it."""
    (tmp_path / "templates/sockeye").mkdir(parents=True)
    (tmp_path / "templates/sockeye/toolkit.yaml").write_text("about: Sockeye from PATH.\n")
    helper = Toolkits([tmp_path])["sockeye"].helpers["history.py"]
    assert helper.read_text() == (BUILT_IN / "shared/history.py").read_text()


def test_each_patch_names_tests_that_exist():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    helpers = "".join(path.read_text() for path in BUILT_IN.glob("*/*.py"))
    named = re.findall(r"# Patch: .+\n +# Test: (.+)", helpers)
    assert len(named) == helpers.count("# Patch") > 0
    assert [name for name in ", ".join(named).split(", ") if f"def {name}(" not in tests] == []


def run_beside_sockeye(program):
    install("sockeye")
    command = [*Environment.named("sockeye").command("python"), "-B", "-c", program]
    return subprocess.check_output(command, cwd=BUILT_IN / "sockeye", text=True)


@pytest.mark.slow
def test_a_loss_scaler_takes_the_state_that_was_saved_on_a_cpu():
    program = """
import supervise, torch
saved = torch.cuda.amp.GradScaler(enabled=False).state_dict()
scaler = torch.amp.GradScaler("cpu")
scaler.__class__ = torch.cuda.amp.GradScaler  # which is otherwise enabled only on a GPU
try:
    scaler.load_state_dict(saved)
except RuntimeError:
    print("refused")
supervise.start_scaling_anew()
scaler.load_state_dict(saved)
scaler.load_state_dict(scaler.state_dict() | {"scale": 8.0})
print(scaler.get_scale())
"""
    assert run_beside_sockeye(program).split() == ["refused", "8.0"]


@pytest.mark.slow
def test_onednn_is_used_only_where_it_does_not_round():
    program = """
import supervise, torch
x, matmul = torch.rand(256, 256), torch.backends.mkldnn.matmul
exact = lambda: torch.allclose((x @ x).double(), x.double() @ x.double(), rtol=1e-5)
before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
may, matmul.fp32_precision = exact(), before
supervise.multiply_with_onednn()
print(exact(), (matmul.fp32_precision == "bf16") == may)
"""
    assert run_beside_sockeye(program).split() == ["True", "True"]


def history_in(folder, *options):
    spec = importlib.util.spec_from_file_location("history", BUILT_IN / "shared/history.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    words = ["--work", folder, "--metrics", folder / "metrics.jsonl", "--stop-on", "bleu", *options, "train"]
    return module.History(module.parser("train").parse_args(list(map(str, words))))


def add(history, bleu):
    file = history.options.work / "weights"
    file.write_text(str(bleu))
    history.add({"updates": history.updates + 10, "dev_bleu": bleu}, {"weights": file})


@settings(max_examples=25)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=6), st.sampled_from([None, 2, 3]))
def test_history_keeps_the_best_or_the_last_across_restarts(tmp_path_factory, scores, average):
    folder = tmp_path_factory.mktemp("history")
    options = ["--max-updates", 10 * len(scores), *(["--average-last", average] if average else [])]
    for score in scores:
        assert not history_in(folder, *options).finished
        add(history_in(folder, *options), score)
    history_in(folder, *options).conclude()
    chosen = [int(Path(line, "weights").read_text()) for line in (folder / "chosen").read_text().splitlines()]
    assert chosen == (scores[-average:] if average else [max(scores)])
    assert len(list((folder / "checkpoints").iterdir())) <= (average or 2)


@pytest.mark.parametrize(("least", "stops_at"), [(0, 40), (50, 50)])
def test_history_stops_when_the_gain_is_small(tmp_path, least, stops_at):
    history = history_in(tmp_path, "--patience", 2, "--min-improvement", 0.1, "--min-updates", least)
    scores = iter([1, 5, 5.04, 5.08, 5.1, 9])
    while not history.finished:
        add(history, next(scores))
    assert history.updates == stops_at


def test_a_checkpoint_that_was_cut_short_does_not_count(tmp_path):
    add(history_in(tmp_path), 1)
    with pytest.raises(FileNotFoundError):
        history_in(tmp_path).add({"updates": 20, "dev_bleu": 2}, {"weights": tmp_path / "absent"})
    history = history_in(tmp_path)
    assert (history.last / "weights").read_text() == "1"
    add(history, 3)
    assert [
        json.loads(line)["dev_bleu"] for line in (tmp_path / "metrics.jsonl").read_text().splitlines()
    ] == [1, 3]


def test_a_training_that_diverged_or_ended_early_fails(tmp_path):
    history = history_in(tmp_path, "--max-updates", 20)
    with pytest.raises(SystemExit, match="diverged"):
        add(history, float("nan"))
    with pytest.raises(SystemExit, match="stopped before the training was over, at 0 updates"):
        history.conclude()


@pytest.mark.slow
def test_t2t_takes_another_offset_for_its_length_penalty():
    """At each step the end has a probability of 1/4, so the best finished output is known."""
    install("t2t")
    program = """
import decode, tensorflow as tf
decode.set_length_penalty_offset(2)
logits = lambda ids: tf.tile(tf.log([[1e-9, 0.25, 0.75]]), [tf.shape(ids)[0], 1])
_, scores = decode.beam_search.beam_search(logits, tf.zeros([1], tf.int32), 2, 3, 3, 1.0)
print(tf.Session().run(scores)[0, 0])
"""
    command = [*Environment.named("t2t").command("python"), "-B", "-c", program]
    score = float(subprocess.check_output(command, cwd=BUILT_IN / "t2t"))
    assert score == pytest.approx((2 * -0.287682 - 1.386294) / ((2 + 3) / (2 + 1)), abs=1e-4)


@pytest.mark.slow
def test_the_examples_in_the_manual_work(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/toolkits.md").read_text()
    examples = re.findall(r"^`(templates/\S+)`:\n\n```\w*\n(.*?)```", manual, re.S | re.M)
    assert len(examples) == 5
    for name, text in examples:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_experiment(tmp_path)
    run = Run("sockeye", tmp_path)
    run.orch("--only", "parent", "--set", "text.subwords=characters")
    assert re.fullmatch(r"(\w(@@)?\s)+", (run.step("segment.test.*") / "text.txt").read_text())
    assert "brevity_penalty_type='constant'" in (run.step("translate.parent*") / "log").read_text()
    assert run.bleu("parent") > 10


@pytest.mark.parametrize(
    ("template", "setting"),
    [
        ("sockeye/train", "training.precision=mixed"),
        ("sentencepiece/learn", "text.lossless=true"),
        ("sentencepiece/desegment", "text.lossless=true"),
    ],
)
def test_a_users_template_that_ignores_a_newer_setting_is_refused(tmp_path, template, setting):
    (tmp_path / "templates" / template).parent.mkdir(parents=True)
    (tmp_path / f"templates/{template}.sh.j2").write_text("cat")
    (tmp_path / "mine.yaml").write_text("extends: currey2019")
    with pytest.raises(UserError, match=f"{template}.sh.j2: it cannot honour {setting.partition('=')[0]}"):
        plan_of(str(tmp_path / "mine.yaml"), "demo", setting)
