"""What may not change unnoticed between releases."""

import os
import re
from dataclasses import fields
from pathlib import Path

import pytest
from planning import plan_of, trainings

from orchestrator.cli.corpus import COMMANDS
from orchestrator.export.folder import Exported
from orchestrator.plan import plan
from orchestrator.plan.toolkits import Toolkits
from orchestrator.recipe import layers
from orchestrator.run.environments.environment import Environment
from orchestrator.run.store.marks import Mark


def assert_as_recorded(name, lines):
    golden = Path(__file__).with_name("golden") / name
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text("".join(lines))
    assert "".join(lines) == golden.read_text()


@pytest.mark.parametrize("name", layers.built_in())
def test_identities_of_the_trainings(name):
    """A training whose identity changes is one that every user must run again."""
    variants = [("paper",), ("small",), ("demo",), ("demo", "toolkit=sockeye1"), ("demo", "toolkit=t2t")]
    lines = []
    for variant in variants:
        steps = list(trainings(plan_of(name, *variant)).values())
        lines += [f"{' '.join(variant)}: {step.name} {step.hash}\n" for step in (steps[0], steps[-1])]
    assert_as_recorded(f"{name}.txt", lines)


def test_a_changed_helper_needs_a_decision():
    """If the same command now gives other results, raise the file's revision in templates/orch/toolkit.yaml.

    Either way, record the change with UPDATE_GOLDEN=1.
    """
    toolkits = Toolkits()
    revisions = toolkits["orch"].description.revisions
    parts = {
        f"{toolkits[name].files[file].parent.name}/{file}": part
        for name in toolkits.names
        for file, part in toolkits[name].parts.items()
    }
    assert all(key in parts or key in COMMANDS for key in revisions)
    lines = [f"{file}: revision {revisions.get(file, 1)}, {part}\n" for file, part in sorted(parts.items())]
    assert_as_recorded("helpers.txt", lines)


def test_the_saved_forms_of_format_2():
    """Old directories must keep opening. A change here needs a new format version and a migration."""
    forms = [plan.Plan, plan.Step, plan.Score, plan.Trained, plan.Export, Mark, Environment, Exported]
    saved = [f"{form.__name__}: {' '.join(field.name for field in fields(form))}\n" for form in forms]
    assert_as_recorded("format-2.txt", saved)


def test_the_plumbing_that_exported_models_call():
    """Folders that users have exported hold these commands, so they must go on doing the same."""
    planned = plan_of("currey2019", "demo")
    scripts = "\n".join(planned.exports["combined"].scripts.values())
    calls = re.findall(r"orch corpus [^|\n]*", re.sub(r"\\\n\s*", "", scripts))
    assert_as_recorded("export-1.txt", sorted({f"{call.strip()}\n" for call in calls}))
