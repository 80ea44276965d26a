"""Jinja for the tables, the legend and the page, with filters that keep users' text as text."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from orchestrator.messages import duration
from orchestrator.results.tables import percent

MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+]")
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"±": r"$\pm$", "†": r"\dag{}", "‡": r"\ddag{}"}
)


def one_line(text: str) -> str:
    return " ".join(text.split())


def listed(names: Iterable[str]) -> str:
    """Join names as in "a, b and c", without repeating any."""
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


JINJA = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=select_autoescape(["html.j2"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
JINJA.filters |= {
    "markdown": lambda text: MARKDOWN.sub(r"\\\g<0>", one_line(text)),
    "latex": lambda text: re.sub("-(?=-)", "-{}", one_line(text).translate(LATEX)),  # -- would make a dash
    "number": "{:,}".format,
} | {function.__name__: function for function in (one_line, listed, duration, percent)}
