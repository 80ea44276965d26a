"""The first steps of docs/tutorial.md, as they stand on the page."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from planning import orch

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()


def test_the_script_writes_the_files_that_the_experiment_names(tmp_path):
    script = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    port, outline = map(shlex.split, re.findall(r"^\$ orch (.*)", PAGE, re.M)[:2])
    orch(*port, "--no-suggest", cwd=tmp_path)
    shown = orch(*outline, "--profile", "demo", cwd=tmp_path).stdout
    assert "missing" not in shown
    assert re.search("^  multilingual .*", PAGE, re.M)[0] in shown
