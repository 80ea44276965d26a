"""The list of built-in recipes."""

import textwrap

from orchestrator.recipe.layers import built_in
from orchestrator.recipe.load import load


def listing() -> str:
    blocks = []
    for name in built_in():
        recipe = load(name)
        facts = {
            "stages": ", ".join(recipe.stages),
            "models": ", ".join(base for base, entry in recipe.settings.models.items() if entry),
            **{f"--profile {profile}": load(name, profile).settings.about for profile in recipe.profiles},
        }
        lines = [
            textwrap.fill(
                text, 110, initial_indent=f"  {label:17}", subsequent_indent=" " * 19, break_on_hyphens=False
            )
            for label, text in facts.items()
        ]
        blocks.append("\n".join([f"{name}: {recipe.settings.title}", *lines]))
    return "\n\n".join(blocks)
