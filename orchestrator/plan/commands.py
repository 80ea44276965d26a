"""The user's own shell commands, and the files that decide what they print."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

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

        def value(expression: re.Match[str]) -> str:
            return quoted(fill(expression[0], command.variables | variables, self.document, command.key))

        return self.with_files(EXPRESSION.sub(value, command.text), command, self.folder(command))

    def with_files(self, text: str, command: UserCommand, folder: Path | None) -> Shell:
        """Without a folder, only absolute paths can name files."""
        paths = [path for word in words_read(text) if (path := existing(word, folder))]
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


def words_read(text: str) -> Iterator[str]:
    """The words of a command that may name what it reads, which leaves out those after `>` or `tee`."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an apostrophe in a comment or a here-document
        words = text.split()
    teeing = False
    for before, word in zip(["", *words], words, strict=False):
        teeing = word == "tee" or (teeing and word not in ("|", "||", "&&", ";", ")"))
        if not teeing and not before.endswith(">"):
            yield from dict.fromkeys([word, word.rpartition("=")[2]])


def existing(word: str, folder: Path | None) -> Path | None:
    """The file that a word names, or the folder if that lies inside the experiment's and so is no /tmp."""
    path = (folder or Path(os.devnull)) / os.path.expanduser(word)  # noqa: PTH111  (pathlib's fails on ~a)
    if os.path.isfile(path):  # noqa: PTH113  (and on a name that is too long)
        return path
    return path if folder and os.path.isdir(path) and folder.resolve() in path.resolve().parents else None  # noqa: PTH112


def files_under(path: Path) -> list[Path]:
    """A file, or all in a folder but for hidden ones and Python's caches."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [
        file
        for file in found
        if file.is_file()
        and not any(n.startswith((".", "__pycache__")) for n in file.relative_to(path).parts)
    ]
