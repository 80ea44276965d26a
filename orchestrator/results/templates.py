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


def unnumbered(caption: str) -> str:
    """A caption without its "Table 3: ", since LaTeX numbers the tables itself."""
    rest = re.sub(r"(?i)^table \w?[\d.]+\w?\b[:.,]? *", "", caption)
    return re.sub("^(scores|lines|the) ", lambda word: word[0].capitalize(), rest)


def latex_labels(captions: Iterable[str]) -> list[str]:
    """A label for each table, such as tab:table-3-bleu-on-test. No two are the same."""
    words = ["-".join(re.findall("[a-z0-9]+", caption.lower().replace("+", "p"))) for caption in captions]
    return [f"tab:{text}" + f":{n + 1}" * (text in words[:n]) for n, text in enumerate(words)]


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
} | {
    function.__name__: function
    for function in (one_line, listed, duration, percent, unnumbered, latex_labels)
}
