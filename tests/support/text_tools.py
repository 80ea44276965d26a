"""What the tests of the text plumbing share."""

import os
import subprocess

from click.testing import CliRunner
from hypothesis import strategies as st

from orchestrator.cli import main

TRAPS = ["@@", "@", "<2de>", "<bt>", "</s>", "<unk>", "&lt;", "&#32;", "▁", " ", "\xa0", "\u200b", "\u2009"]
WORDS = ["the", "The", "Haus", "日本語", "ខ្មែរ", "l'eau", ".", "😀"]
# Whatever the data stage lets through.
CHARACTERS = st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"])
LINES = st.lists(st.sampled_from(TRAPS + WORDS) | st.text(CHARACTERS, max_size=4), max_size=14).map("".join)


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def write(path, lines):
    path.write_bytes(text(lines).encode())
    return path


def read(path):
    return path.read_bytes().decode().split("\n")[:-1]


def attempt(*arguments, lines=()):
    return CliRunner().invoke(main, ["corpus", *map(str, arguments)], text(lines), catch_exceptions=False)


def corpus(*arguments, lines=()):
    """The lines that `orch corpus` prints."""
    result = attempt(*arguments, lines=lines)
    assert result.exit_code == 0, result.stderr
    return result.stdout_bytes.decode().split("\n")[:-1]


def refusal(*arguments, lines=()):
    """The message with which `orch corpus` refuses."""
    result = attempt(*arguments, lines=lines)
    assert result.exit_code == 2, result.stderr
    return result.stderr


def shell(script, folder, **environment):
    subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=os.environ | environment, check=True
    )
