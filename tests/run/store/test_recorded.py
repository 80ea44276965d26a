"""variants/ID.yaml gives the same steps anywhere, and a rerun is explained by the recipe's settings."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jsonschema
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from running import Lab, empty_fixture  # noqa: F401

from orchestrator.messages import UserError
from orchestrator.recipe import document
from orchestrator.recipe.json_schema import json_schema
from orchestrator.recipe.recorded import find
from orchestrator.run.request import Request
from orchestrator.run.store.differences import causes
from orchestrator.run.store.marks import DONE

OWN = """\
extends: tiny.yaml
corpora: {noisy: {on: pairs, run: sed -f noise.sed}}
models:
  child: {train: {noisy: [x -> y]}}
  mine: {command: "sed -f 'noise.sed'", evaluate: [x -> y]}
  theirs: {outputs: {test: {de-en: test.en}}}
"""


def recorded(request):
    request.record()
    return request.workdir.manifest(request.plan.variant).with_suffix(".yaml")


def test_an_editor_finds_no_fault_in_the_file(tmp_path):
    file = recorded(Request("currey2019", "demo", ("decoding.beam=[1, 2]",), tmp_path))
    jsonschema.validate(document.read(file, None).values, json_schema())


def finished(request):
    request.record()
    for step in request.plan.steps:
        (request.workdir.root / step).mkdir(parents=True)
        (request.workdir.root / step / DONE).touch()
    return request


@pytest.mark.parametrize(
    ("name", "profile", "options"),
    [
        ("currey2019", "paper", ()),
        ("currey2019-plus", "demo", ("training.learning_rate=0.02", "mixing.temperature=.inf")),
        ("dabre2019", "small", ("training.dropout=0.3", "models.config1.training.dropout=0.4")),
    ],
)
def test_a_built_in_recipe_comes_out_the_same(tmp_path, name, profile, options):
    first = Request(name, profile, options, tmp_path)
    assert Request(str(recorded(first)), root=tmp_path).plan == first.plan


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("layers") / "lab").folder


LEVELS = [
    *(f"{level}.max_updates" for level in ("training", "finetuning")),
    *(f"models.{model}.training.max_updates" for model in ("base", "child")),
    *(f"{level}.max_length" for level in ("filter", "network", "models.base.network")),
    *(
        f"{level}.beam"
        for level in ("decoding", "bulk_decoding", "models.base.decoding", "corpora.back.decoding")
    ),
]


@settings(max_examples=15, phases=[Phase.generate], deadline=None, derandomize=True, database=None)
@given(st.lists(st.sets(st.sampled_from(LEVELS), min_size=3), min_size=2, max_size=3))
def test_the_layer_rule_survives(layered, layers):
    name, numbers = "tiny.yaml", iter(range(20, 99))
    for n, keys in enumerate(layers):
        values = {"extends": name, "toolkit": "sockeye"}
        for *path, last in (key.split(".") for key in sorted(keys)):
            inner = values
            for part in path:
                inner = inner.setdefault(part, {})
            inner[last] = next(numbers)
        (layered / (name := f"{n}.yaml")).write_text(str(values))
    first = Request(str(layered / name), options=("data.pairs.filter.max_ratio=3",), root=layered / "run")
    again = Request(str(recorded(first)), root=layered / "run")
    assert list(again.plan.steps) == list(first.plan.steps)
    assert Request(str(recorded(again)), root=layered / "run").plan.variant == first.plan.variant


@pytest.fixture
def sent(empty, tmp_path):
    """A plan, and a colleague's folder with its file, scripts and templates. The data is in data/ there."""
    (empty.folder / "own.yaml").write_text(OWN)
    (empty.folder / "noise.sed").write_text("s/haus/maus/\n")
    absolute = f'data.mono={{en: "{empty.folder}/mono.en"}}'
    first, theirs = (
        Request(str(empty.folder / "own.yaml"), None, (absolute,), empty.root),
        tmp_path / "theirs",
    )
    (theirs / "data").mkdir(parents=True)
    shutil.copy(recorded(first), theirs / "sent.yaml")
    assert Request(str(recorded(first)), root=empty.root).plan == first.plan
    for name in ("templates", "noise.sed"):
        shutil.move(empty.folder / name, theirs)
    for file in [*empty.folder.glob("*.de"), *empty.folder.glob("*.en")]:
        shutil.move(file, theirs / "data")
    return first.plan, theirs


def theirs_plan(folder):
    return Request(str(folder / "sent.yaml"), root=folder / "run", data_dir=folder / "data").plan


def test_a_colleague_with_the_files_elsewhere_gets_the_same_steps(sent):
    plan, folder = sent
    assert theirs_plan(folder).steps.keys() == plan.steps.keys()
    assert theirs_plan(folder).variant == plan.variant


@pytest.mark.parametrize(
    "file", ["data/pairs.de", "data/mono.en", "noise.sed", "templates/standin/train.sh.j2"]
)
def test_other_files_are_refused(sent, file):
    with (sent[1] / file).open("a") as opened:
        opened.write("\n")
    with pytest.raises(UserError, match=f"{file} has other contents"):
        theirs_plan(sent[1])


def test_a_model_that_is_a_folder_is_found_where_it_was_moved(tmp_path):
    (tmp_path / "new" / "my-t5").mkdir(parents=True)
    assert find("my-t5", [tmp_path / "new", tmp_path], is_data=False) == ("my-t5", tmp_path / "new")


def test_a_missing_script_is_refused(sent):
    (sent[1] / "noise.sed").unlink()
    with pytest.raises(UserError, match=r"noise\.sed is missing"):
        theirs_plan(sent[1])


@pytest.mark.slow
def test_another_download_is_refused_before_it_is_read(empty):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=empty.folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    source = (
        f"data.mono={{en: {{url: 'http://127.0.0.1:{server.server_port}/mono.en'}}, check_language: false}}"
    )
    empty.run("--set", source, "--data-dir", "ours", "--stage", "data")
    (empty.folder / "mono.en").write_text("town tree\n")
    (file,) = empty.root.glob("variants/*.yaml")
    shown = empty.call("orch", "recipe", file, "--data-dir", "theirs", "--workdir", "other", status=2).stderr
    server.shutdown()
    assert "mono.en has other contents" in shown
    assert not list(empty.folder.glob("other/steps/read.*"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return finished(Request("currey2019", "demo", root=tmp_path_factory.mktemp("demo")))


def test_a_rerun_is_explained_by_the_settings_that_bear_on_it(demo):
    options = "training.learning_rate=0.02", "models.copied.training.dropout=0.2", "title=New"
    plan = Request("currey2019", "demo", options, demo.root).plan
    why = causes(demo.workdir, plan)
    rate = "training.learning_rate went from 0.01 to 0.02"
    assert why[plan.step("multilingual").dir] == why[plan.step("combined").dir] == rate
    assert why[plan.step("copied").dir] == f"{rate}, models.copied.training.dropout is now 0.2"


def test_the_child_of_a_retrained_model_is_not_said_to_be_spared(demo, capsys, monkeypatch):
    monkeypatch.setattr("orchestrator.run.store.marks.Mark.read", lambda _: None)
    Request("currey2019", "demo", ("models.combined.training.dropout=0.2",), demo.root).announce()
    assert capsys.readouterr().err.endswith(
        "supersedes the finished combined, combined-iter2, because models.combined.training.dropout "
        "is now 0.2. The old stay on disk.\n"
    )
