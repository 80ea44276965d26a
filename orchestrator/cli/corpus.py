"""`orch corpus`: the plumbing that steps call."""

import click

from orchestrator.cli import corpus_data, corpus_model, corpus_scores, corpus_text

corpus = click.Group(
    "corpus",
    commands=[*corpus_data.COMMANDS, *corpus_text.COMMANDS, *corpus_model.COMMANDS, *corpus_scores.COMMANDS],
    help="Read, clean, tokenize, mix and score aligned text. Steps call these; so can you.",
)
