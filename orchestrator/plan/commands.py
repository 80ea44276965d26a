"""The user's own shell commands, and the files that decide what they print."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from os.path import expanduser, isdir, isfile  # pathlib's fail on a word like ~a, or one that is too long
from pathlib import Path
from string import Template

from orchestrator.plan.places import matches
from orchestrator.plan.shell import Shell, quoted
from orchestrator.recipe.document import Document
from orchestrator.recipe.entries import fill
from orchestrator.recipe.recipe import UserCommand

EXPRESSION = re.compile(r"\{\{.*?\}\}")
MAX_FILES = 10_000  # of one command


class Commands:
    def __init__(self, document: Document, digest: Callable[[Path], str]) -> None:
        self.document = document
        self.digest = digest

    def folder(self, command: UserCommand) -> Path:
        """Where a command runs: beside the file that it was written in."""
        return self.document.origin(command.key).folder or Path.cwd()

    def word(self, command: UserCommand, **variables: str) -> Shell:
        """A command with its expressions filled in, quoted as one word, and with its files."""

        def filled(text: str) -> object:
            return fill(text, command.variables | variables, self.document, command.key)

        files = command.files and [str(filled(pattern)) for pattern in command.files]
        text = EXPRESSION.sub(lambda expression: quoted(filled(expression[0])), command.text)
        return self.with_files(text, replace(command, files=files), self.folder(command))

    def with_files(self, text: str, command: UserCommand, folder: Path | None) -> Shell:
        """Without a folder, only absolute paths can name files."""
        paths = list(paths_read(text, folder))
        if command.files is not None:
            paths = [path for pattern in command.files for path in self.listed(pattern, command)]
        files = [file for path in paths for file in files_under(path)]
        if len(files) > MAX_FILES:
            message = (
                f"this names over {MAX_FILES:,} files. List those that decide its result under `files:`."
            )
            raise self.document.error(command.key, message)
        return Shell(quoted(text), files={str(file): self.digest(file) for file in files})

    def listed(self, pattern: str, command: UserCommand) -> list[Path]:
        folder = self.folder(command)
        found = (
            [folder / pattern] if (folder / pattern).is_dir() else [p for _, p in matches(folder, pattern)]
        )
        if not found:
            raise self.document.error((*command.key[:-1], "files"), f"there is no file {folder / pattern}.")
        return found


def paths_read(text: str, folder: Path | None) -> Iterator[Path]:
    """The files that a command's words name, but for those that it writes: the ones after `>` or `tee`.

    A folder counts if it lies inside the one that the command runs in, and so is no /tmp.
    """
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an apostrophe in a comment or a here-document
        words = text.split()
    teeing, here = False, folder or Path(os.devnull)
    for before, word in zip(["", *words], words, strict=False):
        teeing = word == "tee" or (teeing and word not in ("|", "||", "&&", ";", ")"))
        if teeing or before.endswith(">"):
            continue
        word = expanduser(Template(word).safe_substitute(os.environ, PWD=here))
        if before == "cd":
            here /= word
        elif before == "-c":  # as in bash -c
            yield from paths_read(word, here)
        else:
            module = [word.replace(".", "/") + ending for ending in ("", ".py")] if before == "-m" else []
            for path in (here / name for name in dict.fromkeys([word, word.rpartition("=")[2], *module])):
                if isfile(path) or (isdir(path) and here.resolve() in path.resolve().parents):
                    yield path


def files_under(path: Path) -> list[Path]:
    """A file, or all in a folder but for hidden ones and Python's caches."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [
        file
        for file in found
        if file.is_file()
        and not any(n.startswith((".", "__pycache__")) for n in file.relative_to(path).parts)
    ]
