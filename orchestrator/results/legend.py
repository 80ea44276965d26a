"""What a reader needs to know about the tables, and nothing about what they do not show."""

from collections import Counter

from orchestrator.plan.plan import Plan
from orchestrator.results.collect import SIGNIFICANT
from orchestrator.results.tables import Cell

OFF_TARGET = "Off target (off) is the share of lines in another of the recipe's languages."


def reading(plan: Plan, cells: list[Cell]) -> list[str]:
    """How to read the BLEU scores."""
    if (seeds := max(cell.seeds for cell in cells)) == 1:
        lines = ["± is half the 95% bootstrap interval of BLEU."]
    else:
        lines = [f"Scores are means over {seeds} seeds, and ± is the standard deviation of BLEU."]
    if not all(cell.complete for cell in cells):
        lines.append(f"(n/{seeds}) follows a score for which only n seeds have finished.")
    lines += marks(cells, f"p < {SIGNIFICANT} by paired bootstrap" + ", for every seed" * (seeds > 1))
    if plan.published and any(cell.published is not None for cell in cells):
        lines.append(plan.published["note"])
    return lines


def marks(cells: list[Cell], test: str) -> list[str]:
    """A line for each mark that is shown, and for each set of rivals that it stands for."""
    sets = {(mark, *names) for cell in cells for mark, names in cell.score.marks.items()}
    kinds = Counter(mark for mark, *_ in sets)
    holders: dict[tuple[str, str], dict[str, None]] = {}
    for cell in cells:
        for mark in cell.marks:
            _, dot, variant = cell.score.row.partition(".")
            against = rivals(cell.score.marks[mark], dot + variant if kinds[mark] > 1 else "")
            holders.setdefault((mark, against), {})[cell.score.row] = None
    order = list(dict.fromkeys(mark for cell in cells for mark in cell.score.marks))
    used, lines = [mark for mark, _ in holders], []
    for mark, against in sorted(holders, key=lambda holder: order.index(holder[0])):
        where = f" after {listed(list(holders[mark, against]))}" if used.count(mark) > 1 else ""
        lines.append(f"{mark}{where} means better than {against} ({test}).")
    return lines


def rivals(names: list[str], suffix: str) -> str:
    """The variants of a system, such as big.de and big.fr, share one line if their rivals vary with them."""
    alike = suffix and all(name.endswith(suffix) for name in names)
    stems = [name.removesuffix(suffix) if alike else name for name in dict.fromkeys(names)]
    return "the best of " * (len(stems) > 1) + listed(stems) + " with the same suffix" * bool(alike)


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def signatures(cells: list[Cell]) -> list[str]:
    targets: dict[str, dict[str, None]] = {}
    for cell in cells:
        targets.setdefault(cell.results[0]["signature"], {})[cell.score.target] = None
    bleu = [f"BLEU ({', '.join(languages)}): {signature}" for signature, languages in targets.items()]
    return [*bleu, *dict.fromkeys(f"chrF: {cell.results[0]['chrf_signature']}" for cell in cells)]


def legend(plan: Plan, cells: list[Cell]) -> list[str]:
    if not cells:
        return ["There are no scores yet."]
    profile = f"Profile {plan.profile}" + "".join(f" --set {option}" for option in plan.options)
    profile += f": {plan.about}" if plan.about else "."
    return [*reading(plan, cells), OFF_TARGET, *signatures(cells), profile]
