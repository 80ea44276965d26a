"""The lines under the tables, which explain only what the tables show. Their wording is in legend.txt.j2."""

from collections import Counter

from orchestrator.plan.plan import Score, row
from orchestrator.results.rows import NOISY, SIGNIFICANT, Results
from orchestrator.results.tables import Cell, all_systems
from orchestrator.results.templates import JINJA, listed


def legend(results: Results, part: str = "whole") -> list[str]:
    """The lines of the legend, or of one part of it. Each part is a macro of the template."""
    cells = all_systems(results).cells
    values: dict[str, object] = {"cells": cells, "marks": marks(cells), "first": results.plan.metrics[0]}
    values["signed"] = {metric.title: signatures(cells, metric.name) for metric in results.plan.metrics}
    values["missing"] = {
        m.name: [c.score.row for c in cells if m.name in c.score.measured_by and c.value(m.name) is None]
        for m in results.plan.metrics
    }
    limits = {"NOISY": NOISY, "SIGNIFICANT": SIGNIFICANT}
    macros = JINJA.get_template("legend.txt.j2").make_module(vars(results) | values | limits)
    return str(getattr(macros, part)()).splitlines()


def marks(cells: list[Cell]) -> dict[str, dict[str, list[str]]]:
    """For each mark, the sets of rivals that it stands for, each with the systems that have beaten it."""
    scores = {cell.score.row: cell.score for cell in cells}
    contests = {(mark, *names) for cell in cells for mark, names in cell.score.marks.items()}
    meanings = Counter(mark for mark, *_ in contests)
    found: dict[str, dict[str, list[str]]] = {mark: {} for cell in cells for mark in cell.score.marks}
    for cell in cells:
        for mark in cell.marks:
            rivals = [scores[name] for name in cell.score.marks[mark]]
            against = name_rivals(rivals, cell.score.variation if meanings[mark] > 1 else "")
            found[mark].setdefault(against, []).append(cell.score.row)
    return found


def name_rivals(rivals: list[Score], variation: str) -> str:
    """Name a system's rivals, without the `variation` if all have it. So big.de and big.fr share a line."""
    suffix = variation if all(rival.variation == variation for rival in rivals) else ""
    names = [row(rival.system.removesuffix(suffix), rival.route == "pivot") for rival in rivals]
    return "the best of " * (len(set(names)) > 1) + listed(names) + " with the same suffix" * bool(suffix)


def signatures(cells: list[Cell], metric: str) -> dict[str, list[str]]:
    """Each signature of a metric with its target languages, or its columns where a language has several."""
    rows = [(cell.score, row["metrics"]) for cell in cells for row in cell.rows]
    signed = [(score, metrics[metric]["signature"]) for score, metrics in rows if metric in metrics]
    counts = Counter(target for target, _ in {(score.target, signature) for score, signature in signed})
    found: dict[str, list[str]] = {}
    for score, signature in signed:
        found.setdefault(signature, []).append(score.target if counts[score.target] == 1 else score.column)
    return found
