"""`orch corpus`: the plumbing that steps call.

A command is the function of that name, with its options, in the module that does the work.
Only that module is loaded, since a run starts these commands hundreds of times.
"""

from functools import cache
from importlib import import_module

import click

MODULES = {
    "catalog.find": ["find"],
    "catalog.fetch": ["fetch"],
    "corpus.read.download": ["download"],
    "corpus.read.reader": ["read"],
    "corpus.ops.clean": ["clean", "drop-empty"],
    "corpus.ops.feed": ["feed", "collect"],
    "corpus.ops.mix": ["mix"],
    "corpus.ops.overlap": ["check-apart", "overlap", "overlap-dev"],
    "corpus.ops.rows": ["pick", "import-lines"],
    "corpus.ops.shell": ["pipe", "run"],
    "corpus.ops.split": ["split"],
    "corpus.lines": ["same-lines"],
    "corpus.text.identify": ["check-language"],
    "corpus.text.round_trip": ["round-trip"],
    "corpus.text.subwords": ["count-words", "vocabulary", "segment"],
    "corpus.text.tokenizers": ["tokenize", "detokenize", "learn-spacing"],
    "corpus.text.truecase": ["learn-truecaser", "truecase"],
    "results.choice": ["choose"],
    "cli.corpus_scores": ["score", "measure", "average"],
}
COMMANDS = {name: module for module, names in MODULES.items() for name in names}


@cache  # making a command takes the options off its function
def load(name: str) -> click.Command:
    function = getattr(import_module(f"orchestrator.{COMMANDS[name]}"), name.replace("-", "_"))
    return click.command(name)(function)


class CorpusCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return load(name) if name in COMMANDS else None


corpus = CorpusCommands(
    "corpus", help="Find, read, clean, tokenize, mix and score aligned text. Steps call these; so can you."
)
