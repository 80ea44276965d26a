"""Shell code, and the files in it that steps make."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from jinja2 import TemplateError, Undefined


class Output(str):
    """The path of a file or folder that a step makes. It knows the directory of that step."""

    step: str

    def __new__(cls, step: str, name: str = "") -> Self:
        path = super().__new__(cls, f"{step}/{name}" if name else step)
        path.step = str.__str__(step)
        return path

    def __truediv__(self, name: str) -> Output:
        return Output(self.step, f"{self}/{name}"[len(self.step) + 1 :])


class Shell(str):
    """Text that is shell code already. Every other value is quoted when a template prints it."""

    reads: list[Output]  # the outputs that it names, in order
    files: dict[str, str]  # the user's own files that it reads, with their digests

    def __new__(cls, text: str, made_from: Any = (), files: Mapping[str, str] | None = None) -> Self:
        """`made_from` holds, at any depth, the outputs and the shell code that went into the text."""
        code = super().__new__(cls, text)
        parts = list(parts_in(made_from))
        inner = [part for part in parts if isinstance(part, Shell)]
        outputs = [p for p in parts if isinstance(p, Output)] + [o for part in inner for o in part.reads]
        code.reads = sorted({output for output in outputs if output in text}, key=lambda o: (text.find(o), o))
        code.files = {p: d for part in inner if part in text for p, d in part.files.items()} | {
            **(files or {})
        }
        return code


def parts_in(value: Any) -> Iterator[Output | Shell]:
    if isinstance(value, Output | Shell):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_in(item)


def joined(separator: str, commands: Iterable[Shell | None]) -> Shell:
    """Those of the commands that are there, as lines or as a pipeline."""
    present = list(filter(None, commands))
    return Shell(separator.join(present), present)


def quoted(value: Any) -> str:
    """A value as shell words, which is how a template prints it."""
    if isinstance(value, Shell | Undefined):
        return str(value)
    if isinstance(value, list | tuple):
        return " ".join(map(quoted, value))
    if value is None:
        raise TemplateError("a setting that it prints is null")
    text = str(value)
    if re.search(r"[\x00-\x1f]", text):  # kept on one line, so that a script can be indented
        return "$'" + re.sub(r"[\x00-\x1f'\\]", lambda match: f"\\x{ord(match[0]):02x}", text) + "'"
    return shlex.quote(text)
