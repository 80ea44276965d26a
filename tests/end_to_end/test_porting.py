"""A user's own languages and files, through the data stage."""

import gzip
import json
import os
import re
import tarfile

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from planning import flag, orch, plan_of

from orchestrator.corpus.read.phrases import generate
from orchestrator.messages import UserError

GERMAN = [f"Am Morgen ging der Mann mit {n} Hunden durch die Stadt spazieren." for n in range(60)]
FRENCH = [f"Le matin, la femme a acheté {n} pommes au marché du village." for n in range(60)]
ENGLISH = [f"In the morning the neighbours talked about {n} things in the garden." for n in range(200)]
EXPERIMENT = """extends: currey2019
profile: demo
languages: {x: de, y: fr, pivot: en}
data:
  x_pivot: {de: train.de, en: train.de-en.en}
  y_pivot: [{path: extra.tsv.gz, columns: [fr, en]}]
  mono: {en: news.en}
  dev: {de: dev.de, fr: dev.fr, en: dev.en}
  test: {de: test.de, fr: test.fr, en: test.en}
"""


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture
def folder(tmp_path):
    """Five lines of each dev and test side are also in the training data."""
    (tmp_path / "mine.yaml").write_text(EXPERIMENT)
    write(tmp_path / "train.de", GERMAN[:45])
    write(tmp_path / "train.de-en.en", ENGLISH[:45])
    rows = "".join(f"{fr}\t{en}\n" for fr, en in zip(FRENCH[:40], ENGLISH[60:100], strict=True))
    (tmp_path / "extra.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    write(tmp_path / "news.en", ENGLISH[100:155])
    for name, start, english in (("dev", 40, ENGLISH[180:190]), ("test", 50, ENGLISH[150:160])):
        write(tmp_path / f"{name}.de", GERMAN[start : start + 10])
        write(tmp_path / f"{name}.fr", FRENCH[start : start + 10])
        write(tmp_path / f"{name}.en", english)
    return tmp_path


def run(folder, *arguments, status=0):
    """From another directory, since paths are relative to the experiment."""
    return orch("recipe", folder / "mine.yaml", "--workdir", folder / "w", *arguments, status=status, cwd="/")


def corpus(folder, name, language):
    return (folder / "w" / "corpora" / name / f"{language}.txt").read_text().splitlines()


def test_held_out_lines_leave_every_corpus(folder):
    said = run(folder, "--stage", "data").stderr
    assert (corpus(folder, "x_pivot", "de"), corpus(folder, "x_pivot", "en")) == (GERMAN[:40], ENGLISH[:40])
    assert corpus(folder, "y_pivot", "fr") == FRENCH[:40]
    assert corpus(folder, "mono", "en") == ENGLISH[100:150]
    assert corpus(folder, "test", "fr") == FRENCH[50:]
    assert "5 in a dev or test set" in said
    assert "used whole" in said


def test_odd_file_names_stay_text(folder):
    name = """it's a "$(touch pwned)" {{ 1 + 1 }} [x] `id`.en"""
    (folder / "news.en").rename(folder / name)
    (folder / "mine.yaml").write_text(EXPERIMENT.replace("news.en", json.dumps(name)))
    run(folder, "--stage", "data")
    assert len(corpus(folder, "mono", "en")) == 50
    assert not list(folder.rglob("pwned"))


def test_globs_pair_their_files_in_order(folder):
    for n in (0, 1):
        write(folder / f"part{n}.de", GERMAN[n * 10 : n * 10 + 10])
        write(folder / f"part{n}.en", ENGLISH[n * 10 : n * 10 + 10])
    (folder / "mine.yaml").write_text(
        EXPERIMENT.replace("train.de,", "part*.de,").replace("train.de-en", "part*")
    )
    run(folder, "--stage", "data")
    assert (corpus(folder, "x_pivot", "de"), corpus(folder, "x_pivot", "en")) == (GERMAN[:20], ENGLISH[:20])
    (folder / "part1.en").unlink()
    with pytest.raises(UserError, match="2 for de, 1 for en"):
        plan_of(folder / "mine.yaml")


def test_missing_files_are_reported_at_once(folder):
    for name in ("train.de", "test.fr"):
        (folder / name).unlink()
    said = run(folder, status=2).stderr
    assert "train.de" in said
    assert "test.fr" in said
    assert not (folder / "w").exists()


def test_unequal_sides_stop_the_run(folder):
    write(folder / "train.de", GERMAN[:44])
    said = run(folder, "--stage", "data", status=2).stderr
    assert all(part in said for part in ("train.de", "train.de-en.en", "44", "45"))


def test_swapped_sides_stop_the_run_unless_overridden(folder):
    write(folder / "train.de", ENGLISH[:40])
    write(folder / "train.de-en.en", GERMAN[:40])
    assert "data.x_pivot.check_language" in run(folder, "--stage", "data", status=2).stderr
    run(folder, "--stage", "data", "--set", "data.x_pivot.check_language=false")


@pytest.mark.parametrize("mistake", ["de: dev.de, fr: dev.fr, en: dev.en", "de: test.de, fr: dev.fr"])
def test_a_dev_set_given_as_the_test_set_stops_the_run(folder, mistake):
    (folder / "mine.yaml").write_text(EXPERIMENT.replace("de: test.de, fr: test.fr, en: test.en", mistake))
    said = run(folder, "--stage", "data", status=2).stderr
    assert "10 of 10 test lines" in said and "10 in fr" in said and "in 'dev'" in said and "data.test" in said
    run(folder, "--stage", "data", "--set", "score_on=[dev]")
    run(folder, "--stage", "data", "--set", "data.test.evaluation_only=true")


def test_a_dev_set_inside_a_larger_test_set_stops_the_run(folder):
    for language, lines in (("de", GERMAN[30:]), ("fr", FRENCH[30:]), ("en", ENGLISH[150:180])):
        write(folder / f"test.{language}", lines)
    assert "10 of 30 test lines" in run(folder, "--stage", "data", status=2).stderr


def test_a_few_references_in_a_dev_set_are_counted_and_other_sides_are_not(folder):
    write(folder / "test.de", GERMAN[48:58])
    write(folder / "test.en", ENGLISH[180:190])
    said = run(folder, "--stage", "data")
    assert "2 of 10 test lines (0 in fr, 2 in de) are also in 'dev'" in said.stdout + said.stderr


def test_an_option_in_the_wrong_place_is_not_ignored(folder):
    (folder / "mine.yaml").write_text(EXPERIMENT.replace("columns:", "filter: {duplicates: true}, columns:"))
    with pytest.raises(UserError, match=r"mine\.yaml:6.*whole corpus"):
        plan_of(folder / "mine.yaml")


def test_the_paper_profile_stops_without_a_gpu(tmp_path):
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": "", "ORCH_CACHE": str(tmp_path / "cache")}
    said = orch("recipe", "currey2019", status=2, cwd=tmp_path, env=no_gpu).stderr
    assert all(option in said for option in ("--profile demo", "--profile small", "--gpus none"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "roles",
    [
        ["currey2019", "x=no", "y=pt-BR", "pivot=zh_Hant"],
        ["currey2019", "x=deu", "y=fil", "pivot=qaa"],
        ["dabre2019", "targets=sw,ha", "helpers=fr"],
        ["dabre2019", "targets=sw", "helpers=fr,sw"],
    ],
)
def test_a_ported_file_plans(roles, tmp_path):
    said = orch("port", *roles, "--no-suggest", "-o", "mine.yaml", cwd=tmp_path).stdout
    assert "tokenizer" in said
    assert "BLEU with" in said
    assert len((tmp_path / "mine.yaml").read_text().splitlines()) < 20
    assert "This is a preview" in orch("recipe", "mine.yaml", "--dry-run", cwd=tmp_path).stdout
    assert "exists already" in orch("port", *roles, "-o", "mine.yaml", cwd=tmp_path, status=2).stderr


def test_separate_corpora_keep_out_each_others_test_sentences(tmp_path):
    write(tmp_path / "en", ENGLISH[:60])
    write(tmp_path / "de", GERMAN)
    write(tmp_path / "fr", FRENCH[::-1])
    write(tmp_path / "en2", ENGLISH[:60][::-1])
    (tmp_path / "mine.yaml").write_text(
        "extends: dabre2019\nprofile: demo\nlanguages: {targets: [de, fr], helpers: [zh]}\n"
        "data: {parallel.de: {en: en, de: de}, parallel.fr: {en: en2, fr: fr}, helper: {phrases: 50}}"
    )
    run(tmp_path, "--stage", "data")
    tests = {*corpus(tmp_path, "test.de", "en"), *corpus(tmp_path, "test.fr", "en")}
    assert len(tests) > 6
    for language in ("de", "fr"):
        assert not tests & set(corpus(tmp_path, f"parallel.{language}", "en"))


def test_the_newstest_sets_of_the_paper(shared_data, tmp_path):
    def joined(year):
        stem = f"{shared_data}/newstest/newstest{year}"
        pairs = [{x: f"{stem}-{x}en-src.{x}.sgm", "en": f"{stem}-{x}en-ref.en.sgm"} for x in ("de", "ru")]
        return {"join": pairs, "on": "en"}

    sets = {"dev": joined(2014), "test": joined(2015), "test_heldout": joined(2016)}
    data = {name: {"phrases": 50} for name in ("x_pivot", "y_pivot", "mono")} | sets
    (tmp_path / "mine.yaml").write_text(
        json.dumps({"extends": "currey2019", "profile": "demo", "data": data})
    )
    run(tmp_path, "--stage", "data")
    for language in ("de", "ru", "en"):
        assert [len(corpus(tmp_path, name, language)) for name in sets] == [1505, 1433, 1500]


@pytest.mark.slow
def test_the_small_corpora_share_no_english_sentence(shared_data, tmp_path):
    orch(
        "recipe",
        "currey2019",
        "--profile",
        "small",
        "--stage",
        "data",
        "--data-dir",
        shared_data,
        "--workdir",
        tmp_path / "w",
    )
    english = [set(corpus(tmp_path, name, "en")) for name in ("x_pivot", "y_pivot", "mono", "dev", "test")]
    assert min(map(len, english[:3])) > 10_000
    assert sum(map(len, english)) == len(set().union(*english))


def test_globs_pair_by_what_their_wildcards_match(folder):
    """By name, a.en comes before a.europarl.en, but a.fr after a.europarl.fr."""
    for name, start in (("a", 0), ("a.europarl", 10)):
        write(folder / f"{name}.fr", FRENCH[start : start + 10])
        write(folder / f"{name}.en", ENGLISH[start : start + 10])
    with tarfile.open(folder / "all.tar", "w") as archive:
        for path in folder.glob("a.*"):
            archive.add(path, path.name)
    for source in ("{fr: a*.fr, en: a*.en}", "{path: all.tar, fr: {member: a*.fr}, en: {member: a*.en}}"):
        (folder / "mine.yaml").write_text(
            EXPERIMENT.replace("[{path: extra.tsv.gz, columns: [fr, en]}]", source)
        )
        run(folder, "--stage", "data")
        assert (corpus(folder, "y_pivot", "fr"), corpus(folder, "y_pivot", "en")) == (
            FRENCH[:20],
            ENGLISH[:20],
        )
    (folder / "a.en").rename(folder / "ab.en")
    with pytest.raises(UserError, match="would be paired"):
        plan_of(folder / "mine.yaml", None, f"data.y_pivot={{fr: {folder}/a*.fr, en: {folder}/a*.en}}")


def test_no_two_addresses_share_a_download():
    addresses = ["开发.en", "测试.en", "a b.en", "a_b.en", "a_b.en?v=2", "x/../a_b.en"]
    plan = plan_of(
        "currey2019", "demo", f"data.mono={json.dumps([f'http://127.0.0.1/{a}' for a in addresses])}"
    )
    assert len({flag(step, "--to") for step in plan.steps.values() if step.kind == "download"}) == len(
        addresses
    )


@pytest.mark.parametrize(
    ("setting", "fragment"),
    [
        ("data.test={de: test.de, fr: test.fr, em: test.en}", "lacks en"),
        ("data.x_pivot.enc=cp1252", "unknown key"),
        ("data.x_pivot.deu=train.de", "given twice"),
        ("data.x_pivot.checksum=md5:00", "beside one of those"),
        ("data.x_pivot.seed=2", "`phrases` only"),
        ("data.x_pivot.max_len=100", "unknown key"),
        ("data.mono=http://[bad/x", "IPv6"),
        ("languages.y=deu", "one language"),
    ],
)
def test_a_key_is_never_ignored(folder, monkeypatch, setting, fragment):
    monkeypatch.chdir(folder)
    with pytest.raises(UserError, match=fragment):
        plan_of("mine.yaml", None, setting)


def test_an_option_can_be_set_on_one_side(folder):
    body = plan_of(folder / "mine.yaml", None, "data.x_pivot.de.encoding=cp1252").step("read.x_pivot").body
    assert f'"path": "{folder}/train.de", "encoding": "cp1252"' in body


def test_one_swapped_part_stops_the_run(folder):
    write(folder / "swapped.tsv", [f"{en}\t{fr}" for fr, en in zip(FRENCH[:30], ENGLISH, strict=False)])
    parts = "[fr, en]}, {path: swapped.tsv, columns: [fr, en]}]"
    (folder / "mine.yaml").write_text(EXPERIMENT.replace("[fr, en]}]", parts))
    assert (
        "Part 2 of the corpus 'y_pivot' has its sides swapped"
        in run(folder, "--stage", "data", status=2).stderr
    )


def test_a_swap_is_seen_when_only_one_language_is_known(tmp_path):
    write(tmp_path / "unknown", [f"Long moningtaim ol wantok i toktok long {n} samting." for n in range(60)])
    write(tmp_path / "english", ENGLISH[:60])
    check = ["corpus", "check-language", "--name", "mine"]
    orch(*check, "--side", "tpi", "unknown", "--side", "en", "english", cwd=tmp_path)
    orch(*check, "--side", "tpi", "english", "--side", "en", "unknown", cwd=tmp_path, status=2)


def test_a_multi_parallel_corpus_has_one_split():
    with pytest.raises(UserError, match="split once"):
        plan_of("dabre2019", "demo", "data={dev: null, dev.id: {split: parallel, lines: 5}}")


AWKWARD = st.sampled_from(
    ["\r", "\x85", "\u2028", "\x0c", "\t", "\x00", "\ufeff", "@@ ", "<2de>", "</s>", " "]
)
ANY_TEXT = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n"), max_size=6) | AWKWARD).map(
    "".join
)


@pytest.mark.slow
@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(st.tuples(ANY_TEXT, ANY_TEXT), min_size=50, max_size=80))
def test_any_text_keeps_its_alignment_through_data_and_preparation(tmp_path_factory, pairs):
    folder = tmp_path_factory.mktemp("unicode")
    for side, language in enumerate(("ja", "en")):
        write(folder / language, [f"{n} x {pair[side]}" for n, pair in enumerate(pairs)])
    (folder / "mine.yaml").write_text(
        "extends: dabre2019\nprofile: demo\nlanguages: {targets: [ja], helpers: [de]}\n"
        "text: {truecase: [parallel]}\n"
        "data:\n  parallel: {ja: ja, en: en, check_language: false, filter: {max_ratio: null}}\n"
        "  dev: &few {phrases: 20}\n  test: *few\n  helper_dev: *few\n  helper: {phrases: 50, seed: 2}"
    )
    run(folder, "--stage", "prepare", "--only", "config1", "--set", "score_on=[dev]")
    segmented = list(folder.glob("w/steps/segment.parallel.*/text.txt"))
    assert len(segmented) == 2
    for path in segmented:
        lines = (
            path.read_bytes().decode().replace("@@ ", "").splitlines()
        )  # which ends lines at U+2028 and the like
        assert [re.match(r"\d+", line)[0] for line in lines] == [str(n) for n in range(len(pairs))]
        assert not re.search("[<>]", "".join(lines))


@pytest.mark.slow
def test_a_new_triple_without_a_dev_set_trains_and_scores_from_a_short_file(tmp_path):
    for seed, (name, size) in enumerate({"a": 600, "b": 600, "news": 300, "test": 40}.items()):
        languages = ("no", "uk", "pt-BR")
        for language, lines in zip(
            languages, zip(*generate(size, seed, list(languages)), strict=True), strict=True
        ):
            write(tmp_path / f"{name}.{language}", lines)
    (tmp_path / "mine.yaml").write_text("""extends: currey2019
profile: demo
languages: {x: no, y: uk, pivot: pt-BR}
training: {max_updates: 500}
data:
  x_pivot: {no: a.no, pt-BR: a.pt-BR}
  y_pivot: {uk: b.uk, pt-BR: b.pt-BR}
  mono: news.pt-BR
  test: {no: test.no, uk: test.uk}
""")
    run(tmp_path, "--only", "pivot-finetune", "--gpus", "none")
    scores = json.loads((tmp_path / "w" / "results.json").read_text())["scores"]
    assert {(score["source"], score["target"]) for score in scores} == {("no", "uk"), ("uk", "no")}
    assert all(score["bleu"] > 50 for score in scores)
