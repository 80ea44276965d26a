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
