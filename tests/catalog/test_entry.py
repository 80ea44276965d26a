"""What follows from an id, and plans with ids. None of this needs mtdata."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import orch, plan_of

from orchestrator.catalog.entry import Entry, labels_in
from orchestrator.catalog.find import newest
from orchestrator.messages import UserError

PAIR = "OPUS-europarl-v8-deu-eng"


def entry(corpus_id):
    return Entry(corpus_id, ["first", "second"][: len(labels_in(corpus_id))], "txt")


@pytest.mark.parametrize(
    "versions",
    [["v9.1", "v11", "v16"], ["v1", "v1b", "v1.1"], ["wmt19", "5.1"], ["2019_1m", "2020_300k", "2020_1m"]],
)
@given(random=st.randoms())
def test_the_newest_version_is_found_in_any_order(versions, random):
    for end in range(1, len(versions) + 1):
        entries = [entry(f"A-b-{version}-deu-eng") for version in random.sample(versions[:end], end)]
        assert [each.id for each in newest(entries)] == [f"A-b-{versions[end - 1]}-deu-eng"]


@pytest.mark.parametrize(
    ("use", "names"),
    [
        ("train", "europarl opus100_train elrc_873_development www.visitestonia.com protest"),
        ("dev", "flores200_dev newsdev_enro kftt_tune latvian_financial_mt_test_set_dev"),
        ("test", "flores200_devtest newstest2013 newstestb_deen generaltest ntrex wmt_news tico_19 test"),
    ],
)
def test_a_name_tells_what_a_corpus_is_for(use, names):
    assert {entry(f"A-{name}-1-deu-eng").use for name in names.split()} == {use}


def experiment(tmp_path, source):
    (tmp_path / "mine.yaml").write_text(
        "extends: currey2019\nprofile: demo\nlanguages: {x: de, y: fr, pivot: en}\n"
        f"data: {{x_pivot: {source}, y_pivot: {{phrases: 50}}, mono: {{phrases: 50}}}}\n"
    )
    return tmp_path / "mine.yaml"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("{mtdata: europarl}", "an id is like"),
        ("{mtdata: OPUS-europarl-v8-eng-fra}", "no file or column for de"),
        ("{mtdata: OPUS-europarl-v8-ita-spa}", "has ita and spa, but not de"),
        ("{en: a, de: {mtdata: OPUS-europarl-v8-eng-fra}}", "has eng and fra, but not de"),
        (f"{{mtdata: {PAIR}, path: a.zip}}", "leave out one of the two"),
        (f"{{mtdat: {PAIR}}}", "Did you mean 'mtdata'"),
    ],
)
def test_a_wrong_id_is_refused_by_the_plan(tmp_path, source, said):
    with pytest.raises(UserError, match=said):
        plan_of(experiment(tmp_path, source))


def test_a_dry_run_needs_no_index(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    script = orch("recipe", experiment(tmp_path, f"{{mtdata: {PAIR}}}"), "--dry-run", cwd=tmp_path).stdout
    assert script.count(f"orch corpus fetch {PAIR}") == 1
    assert "This is a preview" not in script
    assert not (tmp_path / "cache").exists()


@pytest.mark.slow
def test_port_does_without_mtdata(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    said = orch("port", "currey2019", "x=de", "y=fr", "-o", "mine.yaml", cwd=tmp_path).stdout
    assert "No public corpora are suggested, since mtdata is not available" in said
    assert "Wrote mine.yaml" in said
    assert plan_of(tmp_path / "mine.yaml").scores
