import pytest

from orchestrator.files import digest
from orchestrator.messages import UserError
from orchestrator.plan.sources import Sources
from orchestrator.recipe.load import load


def test_a_local_file_is_found_beside_the_file_that_names_it(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: currey2019\nprofile: demo\nseeds: [3]\n")
    for name in ("a.fr", "b.fr"):
        (tmp_path / name).write_text(name)
    sources = Sources(load(str(tmp_path / "mine.yaml"), None, ()), None, tmp_path / "data", digest)

    assert sources.local_file("a.fr", ("seeds",)) == (str(tmp_path / "a.fr"), digest(tmp_path / "a.fr"))
    assert not sources.missing
    assert sources.local_file("c.fr", ("seeds",)) == (str(tmp_path / "c.fr"), None)
    assert "there is no file" in sources.missing[tmp_path / "c.fr"]
    with pytest.raises(UserError, match="matches 2 files"):
        sources.local_file("*.fr", ("seeds",))


def planned(tmp_path, corpus):
    (tmp_path / "mine.yaml").write_text(
        "title: Roles\nlanguages: {parent: de, formal: en}\nstages: [train]\n"
        "training: {max_updates: 10}\n"
        "vocabularies: {joint: {learn: {text: [parent, formal]}, merges: 10}}\n"
        "models: {only: {stage: train, vocabulary: joint, train: {text: [parent -> formal]},\n"
        "  validate: {dev: [parent -> formal]}}}\n"
        "inputs: {text: {sides: [parent, formal]}, dev: {use: dev, sides: [parent, formal]}}\n"
        f"data: {{text: {corpus}, dev: dev.tsv}}\n"
    )
    recipe = load(str(tmp_path / "mine.yaml"), None, ())
    item = recipe.inputs["text"]
    return Sources(recipe, None, tmp_path, digest).parts(item.source, item.key, ["de", "en"], [], item.roles)


def test_any_role_names_a_side(tmp_path):
    (part,) = planned(tmp_path, "{parent: a, formal: b}")
    assert {language: file.path[-1] for language, file in part.files.items()} == {"de": "a", "en": "b"}


@pytest.mark.parametrize(
    ("corpus", "meant"),
    [
        ("{path: a, encodng: cp1252}", "encoding"),
        ("{de: a, en: {path: b, encodng: cp1252}}", "encoding"),
        ("{de: a, en: b, paht: mine.yaml}", "path"),
        ("{path: a, colums: [null, de, en]}", "columns"),
        ("{de: a, en: b, offst: 3}", "offset"),
        ("{de: a, en: b, fliter: {copies: true}}", "filter"),
    ],
)
def test_a_mistyped_option_is_not_taken_for_a_side(tmp_path, corpus, meant):
    with pytest.raises(UserError, match=f"unknown key. Did you mean '{meant}'"):
        planned(tmp_path, corpus)
