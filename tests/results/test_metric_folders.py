"""Whole runs with `metrics:`, against each metric's own tool."""

import csv
import io
import json
import random
import re
import shutil
import subprocess
import threading
import unicodedata
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from statistics import fmean

import pytest
from planning import orch, plan_of
from sentencepiece import SentencePieceTrainer
from test_metrics import OPTIONS, sacrebleu, write

from orchestrator.files import read_json
from orchestrator.messages import UserError
from orchestrator.run.environments.environment import Environment

EXAMPLE = Path(__file__).parents[2] / "docs" / "metrics"
WORDS = "the a dog cat man woman runs sits reads in on near park house street red old café".split()  # noqa: SIM905
RECIPE = """
languages: {x: de, y: en}
inputs:
  pairs: {sides: [x, y]}
  test: {sides: [x, y], use: test}
data:
  pairs: {de: pairs.de, en: pairs.en, check_language: false}
  test: {de: source, en: first, check_language: false}
models:
  good: {outputs: {test: {de-en: good}}}
  poor: {outputs: {test: {de-en: poor}}}
comparisons:
  better: {mark: "*", systems: [good, poor], against: [good, poor]}
"""


@pytest.fixture
def folder(tmp_path):
    chance = random.Random(1)
    truth = [chance.choices(WORDS, k=chance.randint(5, 12)) for _ in range(40)]
    for name, errors in {"first": 0, "second": 0.2, "good": 0.1, "poor": 0.5}.items():
        write(tmp_path / name, [" ".join("x y" if chance.random() < errors else w for w in t) for t in truth])
    write(tmp_path / "source", [f"Satz {n}" for n in range(40)])
    write(tmp_path / "pairs.de", ["Es regnet heute sehr lange.", "Das ist ein anderer Satz."])
    write(tmp_path / "pairs.en", ["It rains.", (tmp_path / "second").read_text().splitlines()[0]])
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tiny.yaml").write_text(RECIPE)
    return tmp_path


def run(folder, *settings, more=(), status=0):
    options = [word for setting in settings for word in ("--set", setting)]
    places = ["--workdir", "run", "--data-dir", "data", "--gpus", "none"]
    return orch("recipe", "tiny.yaml", *places, *options, *more, cwd=folder, status=status)


def scores(folder):
    return {row["system"]: row for row in read_json(folder / "run" / "results.json")["scores"]}


def test_every_metric_equals_sacrebleu_with_two_references(folder, monkeypatch):
    model = folder / "models" / "flores200sacrebleuspm"  # where sacreBLEU looks before it downloads
    model.parent.mkdir()
    with model.open("wb") as file:
        SentencePieceTrainer.train(input=folder / "first", model_writer=file, vocab_size=30, minloglevel=2)
    monkeypatch.setenv("SACREBLEU", str(folder))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=model.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        spbleu = f"{{name: spbleu, model: 'http://127.0.0.1:{server.server_port}/{model.name}'}}"
        settings = [f"metrics=[ter, bleu, chrf, chrf++, {spbleu}]", "data.test.references={en: [second]}"]
        run(folder, *settings, more=["--only", "good"])
        server.shutdown()
    assert len(scores(folder)["good"]["metrics"]) == 5
    printed = run(folder, *settings).stdout
    good, poor = scores(folder).values()
    for name, options in (OPTIONS | {"spbleu": ["--tokenize", "flores200"]}).items():
        theirs = sacrebleu(
            folder / "first", folder / "second", "-i", folder / "good", *options, "--confidence"
        )
        ours = good["metrics"][name]
        assert ours["score"] == pytest.approx(theirs["score"], abs=1e-5)
        assert ours["interval"][1] - ours["score"] == pytest.approx(theirs["confidence_var"], abs=1e-4)
        assert re.sub(r"(flores200)-\w{8}", r"\1", ours["signature"]) == theirs["signature"]
        assert ours["signature"] in printed and ours["p_values"]["poor"] < 0.05
    assert (good["marks"], poor["marks"], good["bleu"]) == (["*"], [], good["metrics"]["bleu"]["score"])
    assert "Lower TER is better." in printed and "* means better than poor in TER" in printed

    ter = good["metrics"]["ter"]["score"]
    assert f"| good | **{ter:.1f}** ±" in orch("report", folder / "run", "--format", "markdown").stdout
    assert f'<span class="value">{ter:.1f}</span>' in (folder / "run" / "report.html").read_text()
    row = next(csv.DictReader(io.StringIO(orch("report", folder / "run", "--format", "csv").stdout)))
    assert float(row["ter"]) == round(ter, 4) and float(row["chrf++_spread"]) > 0
    assert (folder / "run/corpora/pairs/en.txt").read_text() == "It rains.\n"


def test_a_users_metric_gets_text_in_nfc_and_is_checked(folder):
    (folder / "good").write_text(unicodedata.normalize("NFD", (folder / "first").read_text()))
    run(folder, "metrics=[length, ter]")
    good, poor = (row["metrics"] for row in scores(folder).values())
    pairs = zip(*((folder / name).read_text().splitlines() for name in ("poor", "first")), strict=True)
    assert poor["length"]["score"] == pytest.approx(fmean(len(a.split()) - len(b.split()) for a, b in pairs))
    assert (good["length"]["score"], good["ter"]["score"], scores(folder)["good"]["marks"]) == (0, 0, ["*"])
    assert good["ter"]["signature"].endswith("|norm:nfc") and "nfc" not in poor["ter"]["signature"]

    (folder / "templates/length/gap.py").write_text("print(1); print('nan')")
    failed = run(folder, "metrics=[length, ter]", status=1)
    assert "1 finite numbers for 40 sentences" in failed.stderr
    assert "Length gap is missing for good and poor" in orch("report", folder / "run").stdout


def sgml(path, lines, order):
    segments = "".join(f'<seg id="{n + 1}">{lines[n]}</seg>\n' for n in order)
    path.write_text(f'<refset>\n<doc docid="d">\n{segments}</doc>\n</refset>\n')


def test_a_further_reference_follows_ids_and_dropped_rows_and_counts_as_seen(folder):
    texts = {name: (folder / name).read_text().splitlines() for name in ("source", "first", "second")}
    texts["source"][3] = ""
    for name, lines in texts.items():
        sgml(folder / f"{name}.sgm", lines, range(40)[:: -1 if name == "second" else 1])
    shutil.copy(folder / "second", folder / "good")
    data = "de: source.sgm, en: first.sgm, references: {y: [second.sgm]}, evaluation_only: true"
    run(folder, f"data.test={{{data}, check_language: false}}", more=["--only", "good"])
    good = scores(folder)["good"]
    assert (good["bleu"], good["seen"]) == (pytest.approx(100), {"training": [1, 39]})


def test_a_further_reference_of_another_length_stops_the_run(folder):
    write(folder / "short", ["a dog"] * 39)
    said = run(folder, "data.test.references={en: [short]}", more=["--stage", "data"], status=2).stderr
    assert re.search(r"source has 40, \S*short has 39", said)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("metrics=[blue]", "there is no metric 'blue'.*bleu"),
        ("metrics=[ter, ter]", "given twice"),
        ("metrics=[{name: ter, model: first}]", "takes no model"),
        ("metrics=[{name: bleu, model: first}]", "takes no model"),
        ("data.test.references={fr: [second]}", "no side 'fr'"),
        ("data.pairs.references={en: [second]}", "only a dev or test set"),
    ],
)
def test_mistakes_are_named(folder, monkeypatch, setting, message):
    monkeypatch.chdir(folder)
    with pytest.raises(UserError, match=message):
        plan_of("tiny.yaml", None, setting)


def test_other_metrics_only_add_steps_and_comet_has_one_for_all_systems():
    before, after = (plan_of("currey2019", "demo", *s) for s in ([], ["metrics=[comet, ter, spbleu]"]))
    assert before.steps.keys() < after.steps.keys()
    assert {after.steps[d].kind for d in after.steps.keys() - before.steps.keys()} == {"measure", "download"}
    (comet,) = {after.steps[score.measured_by["comet"]].name for score in after.scores}
    fetch = after.step("download.comet")
    assert after.step(comet).gpus == 1 and fetch.dir in after.step(comet).needs
    assert fetch.traits.online and "Unbabel/wmt22-comet-da" in fetch.body


@pytest.mark.slow
def test_comet_equals_its_own_command_by_path_and_by_hub_name(folder, monkeypatch):
    environment = Environment.named("comet")
    environment.install()
    # The model stands in a cache of the hub, from which its name loads it without a network.
    repository = folder / "hub" / "models--lab--tiny"
    model = repository / "snapshots" / ("0" * 40)
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(model.name)
    monkeypatch.setenv("HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = [*environment.command("python"), Path(__file__).with_name("tiny_comet.py")]
    subprocess.run([*script, model, "source", "poor", "first"], cwd=folder, check=True)
    theirs = [line["COMET"] for line in json.loads((model.parent / "comet.json").read_text())["poor"]]
    for given, signed in ((model, "model:"), ("lab/tiny", "model:lab/tiny|")):
        run(folder, f"metrics=[{{name: comet, model: {given}}}, bleu]")
        good, poor = (row["metrics"]["comet"] for row in scores(folder).values())
        assert (
            poor["score"] == pytest.approx(read_json(model.parent / "predicted"), abs=1e-6) != good["score"]
        )
        assert poor["score"] == pytest.approx(fmean(theirs), abs=1e-4)  # the command computes in float16
        assert poor["interval"][0] < poor["score"] < poor["interval"][1] and signed in poor["signature"]
        assert poor["p_values"]["good"] == good["p_values"]["poor"]
