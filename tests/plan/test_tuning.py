"""Lists of beams and length penalties are tuned on dev."""

import json

import pytest
from planning import flag, plan_of, trainings
from running import empty_fixture  # noqa: F401

from orchestrator.messages import UserError
from orchestrator.recipe.load import load


def test_a_list_retrains_and_back_translates_nothing(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("extends: currey2019\nprofile: demo\ndecoding: {beam: 3}")
    tuned = plan_of(path, None, "decoding.beam=[1, 8]", "decoding.length_penalty=[0.6, 1.4]")
    assert trainings(tuned) == trainings(plan_of(path))
    assert flag(tuned.step("translate.bt_x"), "--beam-size") == "3"
    last = tuned.step("translate.firat.try4.dev.direct")
    assert (flag(last, "--beam-size"), flag(last, "--length-penalty-alpha")) == ("8", "1.4")
    choosing = tuned.with_needs([tuned.step("tune.firat").dir])
    assert tuned.step("clean.test").dir not in choosing


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_s_single_value_wins_over_a_list_for_all(order):
    models = load(
        "currey2019", "demo", ["decoding.beam=[1, 2]", "models.firat.decoding.beam=4"][::order]
    ).models
    assert models["lakew"].decoding.candidates() == [{"beam": 1}, {"beam": 2}]
    assert (models["firat"].decoding.beam, models["firat"].decoding.candidates()) == (4, [])


@pytest.mark.parametrize(
    ("settings", "fragment"),
    [
        (["decoding.beam=[1, 2.5]"], "whole number"),
        (["bulk_decoding.beam=[1, 2]"], "integer"),
        (["decoding.beam=[1, 2]", "data.dev=null"], "no dev set in de and ru"),
    ],
)
def test_what_cannot_be_tuned_is_refused(settings, fragment):
    with pytest.raises(UserError, match=fragment):
        plan_of("currey2019", "demo", *settings)


@pytest.mark.slow
@pytest.mark.parametrize("metrics", ["[bleu]", "[ter]"])
def test_the_best_on_dev_is_used_on_test_shown_and_exported(empty, metrics):
    """With a beam of 2 the stand-in knows the words, and with any other it copies them."""
    folder = empty.folder / "templates" / "standin"
    words = "s/haus/house/g; s/baum/tree/g; s/hund/dog/g; s/katze/cat/g; s/wasser/water/g; s/brot/bread/g"
    (folder / "translate.sh.j2").write_text(
        "cut -d' ' -f2- {{ source }} | sed 's/@@ //g{% if decoding.beam == 2 %}; "
        + words
        + "{% endif %}' > {{ target }}\n"
        "test -d {{ model }}"
    )
    description = folder / "toolkit.yaml"
    description.write_text(description.read_text().replace("honours:", "honours:\n  decoding: any"))
    tables = empty.run("--set", "decoding.beam=[1, 2, 3]", "--set", f"metrics={metrics}").stdout
    (row,) = json.loads((empty.root / "results.json").read_text())["scores"]
    assert (row["testset"], row["tuned"]["settings"], len(row["tuned"]["tried"])) == ("test", {"beam": 2}, 3)
    assert "Chosen on dev for child: de-en beam 2." in tables
    assert "house" in (translation := (empty.root / row["hypothesis"]).read_text())
    empty.orch("export", "child", "-o", "out")
    source = (empty.folder / "test.de").read_text()
    assert (
        empty.call("orch", "translate", "out", "--from", "de", "--to", "en", input=source).stdout
        == translation
    )
