"""Fetching from a hub, the names of languages, and what the real t5-small does with its limits."""

import json
import os
import subprocess
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import orch
from pretrained_models import spelled

from orchestrator.plan.pretrained import facts
from orchestrator.plan.toolkits import BUILT_IN
from orchestrator.run.environments.environment import Environment

pytestmark = pytest.mark.slow

HELPERS = BUILT_IN / "transformers"
FILES = ["config.json", "pytorch_model.bin", "modeling.py", "tf_model.h5", "onnx/config.json"]
REFUSALS = {"gated": (403, "GatedRepo"), "absent": (404, "RepoNotFound"), "@v9": (404, "RevisionNotFound")}


class Hub(BaseHTTPRequestHandler):
    """Each file holds the commit that it is from."""

    def do_GET(self):
        path = urlsplit(self.path).path
        commit = next((part for part in path.split("/") if len(part) == 40), self.server.main)
        status, code = next((v for k, v in REFUSALS.items() if k.lstrip("@") in path), (200, ""))
        listing = [{"type": "file", "path": name, "size": 40, "oid": commit} for name in FILES]
        info = {"id": "a/b", "sha": commit, "siblings": [{"rfilename": name} for name in FILES]}
        body = (commit if "/resolve/" in path else json.dumps(listing if "/tree/" in path else info)).encode()
        self.send_response(status)
        headers = {"X-Error-Code": code, "X-Repo-Commit": commit, "ETag": sha1(path.encode()).hexdigest()}
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path):
    (environment := Environment.named("transformers")).install()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()

        def fetch(name, output, **variables):
            variables |= {
                "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "HF_HOME": tmp_path / "home",
            }
            command = [
                *environment.command("python"),
                HELPERS / "fetch.py",
                "--name",
                name,
                "--output",
                output,
            ]
            options = {"cwd": tmp_path, "env": variables, "capture_output": True, "text": True}
            return subprocess.run([*command, "--commits", "pins"], **options)

        server.main, server.fetch = "a" * 40, fetch
        yield server
        server.shutdown()


def test_a_work_directory_keeps_to_its_commit_and_gets_no_code(hub, tmp_path):
    assert f"note: the pretrained model is a/b@{'a' * 40}" in hub.fetch("a/b", "first").stderr
    assert {path.name for path in (tmp_path / "first").iterdir()} == {*FILES[:2], "pretrained.txt"}
    hub.main = "b" * 40
    for name, output, commit in [("a/b", "again", "a" * 40), (f"a/b@{hub.main}", "newer", hub.main)]:
        assert hub.fetch(name, output).returncode == 0
        assert (tmp_path / output / "pytorch_model.bin").read_text() == commit
        assert (tmp_path / output / "pretrained.txt").read_text() == f"a/b@{commit}\n"
    assert hub.fetch("a/b", "cached", HF_HUB_OFFLINE="1").returncode == 0


def test_a_timeout_that_stands_for_never_is_accepted(hub):
    done = hub.fetch("a/b", "model", HF_HUB_ETAG_TIMEOUT="1500000000")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("name", "offline", "message"),
    [
        ("a/gated", "0", "it is gated"),
        ("a/absent", "0", "there is no such model"),
        ("a/b@v9", "0", "no such revision"),
        ("a/b", "1", "cannot be reached"),
    ],
)
def test_a_model_that_cannot_be_had_gets_a_clear_message(hub, name, offline, message):
    done = hub.fetch(name, "model", HF_HUB_OFFLINE=offline)
    assert done.returncode and message in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr


def test_our_codes_become_those_of_the_real_tokenizers():
    wanted = {
        "NLLB": "de:deu_Latn zh:zho_Hans zh-TW:zho_Hant tl:tgl_Latn ms:zsm_Latn ar:arb_Arab ko:kor_Hang "
        "ja:jpn_Jpan no:nob_Latn sr:srp_Cyrl pt-BR:por_Latn fa:pes_Arab sw:swh_Latn sr-Latn:srp_Latn",
        "M2M-100": "deu:__de__ fil:__tl__ nb:__no__ ceb:__ceb__ he:__he__ sr-Latn:__sr_Latn__",
        "mBART-50": "de:de_DE en:en_XX tl:tl_XX bn:bn_IN zh:zh_CN yo:yo_XX",
    }
    wanted = {family: dict(pair.split(":") for pair in pairs.split()) for family, pairs in wanted.items()}
    asked = {family: [facts(code, None) for code in codes] for family, codes in wanted.items()}
    found = spelled(asked)
    assert found == {family: list(codes.values()) for family, codes in wanted.items()}


EXPERIMENT = """
languages: {source: en, target: de, other: fr}
inputs:
  pairs: {sides: [source, target]}
  test: {sides: [source, target, other], use: test}
  dev: {sides: [source, target], use: dev}
data:
  pairs: {en: pairs.en, de: pairs.de, check_language: false}
  dev: {en: dev.en, de: dev.de, check_language: false}
  test: {en: test.en, de: test.de, fr: test.fr, check_language: false}
training: {threads: 1}
models:
  t5: {pretrained: google-t5/t5-small, evaluate: [en -> de, en -> fr]}
  tuned:
    parent: t5
    text: {cut_vocabulary: true}
    train: {pairs: [en -> de]}
    validate: {dev: [en -> de]}
    training: {batch_words: 32, schedule: constant, dropout: 0.0, max_updates: 24}
"""
TEXT = {
    "pairs": {"en": "Trouble over oil\nOil is dear.", "de": "Ärger über Öl\nÖl ist teuer."},
    "dev": {"en": "Trouble over gold", "de": "Ärger über Gold"},
    "test": {"en": "The house is wonderful.", "de": "Das Haus ist wunderbar.", "fr": "Voilà l'œil naïf."},
}


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t5")
    for name, sides in TEXT.items():
        for language, text in sides.items():
            (folder / f"{name}.{language}").write_text(f"{text}\n")
    (folder / "experiment.yaml").write_text(EXPERIMENT)
    done = orch("recipe", "experiment.yaml", "--workdir", "run", "--jobs", 1, "--gpus", "none", cwd=folder)
    for model in ("t5", "tuned"):
        orch("export", folder / "run", model, "-o", folder / model)

    def translate(model, source, target, text, status=0):
        offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "empty")}
        arguments = ["translate", folder / model, "--from", source, "--to", target]
        return orch(*arguments, input=text, env=offline, status=status)

    return SimpleNamespace(folder=folder, said=done.stdout + done.stderr, translate=translate)


def test_t5_as_it_is_translates_what_it_knows_and_refuses_the_rest(t5):
    assert t5.translate("t5", "en", "de", "The house is wonderful.\n").stdout == "Das Haus ist wunderbar.\n"
    assert "not known to read de" in t5.translate("t5", "de", "fr", "Das Haus.\n", status=1).stderr
    assert "2 of " in t5.said and "pieces are not in the vocabulary" in t5.said  # œ and ï


def test_the_run_the_report_and_the_exports_name_the_commit(t5):
    origin = (t5.folder / "tuned/model/pretrained.txt").read_text().strip()
    assert len(origin.removeprefix("google-t5/t5-small@")) == 40
    report = (t5.folder / "run/report.html").read_text()
    assert origin in t5.said and origin in report
    assert "from t5" in report and "from scratch" not in report


def test_t5_learns_to_write_the_characters_that_it_lacked(t5):
    assert t5.translate("tuned", "en", "de", "Trouble over oil\n").stdout == "Ärger über Öl\n"


@settings(max_examples=8)
@given(
    st.lists(
        st.lists(st.sampled_from([*"aÄ <>@/জ😀$\\", "</s>", "<unk>", "@@", "Haus"])).map("".join), min_size=30
    )
)
def test_any_text_survives_the_pieces_and_none_looks_like_a_tag(t5, lines):
    command = [*Environment.named("transformers").command("python"), HELPERS / "lexicon.py"]
    text = "".join(f"{line}\n" for line in lines)
    output = subprocess.check_output(
        [*command, t5.folder / "tuned/source/subwords", "source"], input=text, text=True
    )
    for line, pieces in zip(lines, map(str.split, output.splitlines()), strict=True):
        assert "".join(pieces).replace("▁", " ").split() == line.split()
        assert not any(piece.endswith("@@") or ("<" in piece and ">" in piece) for piece in pieces)
