"""What a reader needs to know about the tables, and nothing about what they do not show."""

from collections import Counter

from orchestrator.plan.plan import Plan
from orchestrator.results.collect import NOISY, SIGNIFICANT
from orchestrator.results.tables import SEEN, Cell, Scores

OFF_TARGET = "Off target (off) is the share of lines that are blank or in another of the recipe's languages."
UNTOLD = (
    "n/a means that the language identifier cannot tell the target from each of those, "
    f"or errs on over {NOISY:.0%} of the reference."
)
NORMALISED = "norm:nfc means that NFC changed the text before scoring. results.json has plain_bleu too."


def reading(plan: Plan, scores: Scores) -> list[str]:
    """How to read the BLEU scores, and which are missing."""
    lines = withheld(plan, scores)
    if cells := scores.whole.cells:
        lines += seen(cells) + notation(plan, cells)
    if ceilings := sorted(scores.finished.ceilings.items()):
        figures = listed([f"{bleu:.1f} in {language}" for language, bleu in ceilings])
        lines.append(f"Preparation puts a ceiling on BLEU: a perfect dev translation scores {figures}.")
    return lines


def withheld(plan: Plan, scores: Scores) -> list[str]:
    """A line for each check that keeps scores out of the tables."""
    by_check: dict[str, list[str]] = {}
    for score, checks in scores.finished.withheld:
        for check in checks:
            by_check.setdefault(check, []).append(score.column)
    return [
        f"Withheld: {len(columns)} of the scores on {listed(list(dict.fromkeys(columns)))}, because the step "
        f"{plan.steps[check].name} has not passed ({plan.steps[check].about}). See orch status."
        for check, columns in by_check.items()
    ]


def seen(cells: list[Cell]) -> list[str]:
    """A line for each column whose test lines are not all new to the models."""
    return [
        f"{SEEN} Scores on {column} may be too high: "
        + listed([f"{n:,} of its {total:,} lines are {text} text" for text, (n, total) in counts.items()])
        + "."
        for column, counts in {cell.score.column: cell.results[0]["seen"] for cell in cells}.items()
        if counts
    ]


def notation(plan: Plan, cells: list[Cell]) -> list[str]:
    """What the signs beside a score mean."""
    if (seeds := max(cell.seeds for cell in cells)) == 1:
        lines = ["± is half the 95% bootstrap interval of BLEU."]
    else:
        lines = [f"Scores are means over {seeds} seeds, and ± is the standard deviation of BLEU."]
    if not all(cell.complete for cell in cells):
        lines.append(f"(n/{seeds}) follows a score for which only n seeds have finished.")
    lines += marks(cells, f"p < {SIGNIFICANT} by paired bootstrap" + ", for every seed" * (seeds > 1))
    if undecided := list(dict.fromkeys(cell.score.row for cell in cells if cell.undecided)):
        lines.append(f"Marks may be missing for {listed(undecided)}: not every comparison has finished.")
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
    """sacreBLEU's signatures, each with the columns that have it if the language does not tell."""
    results = [(cell.score, result) for cell in cells for result in cell.results]
    kinds = Counter(target for target, _ in {(score.target, r["signature"]) for score, r in results})
    places: dict[str, dict[str, None]] = {}
    for score, result in results:
        place = score.target if kinds[score.target] == 1 else score.column
        places.setdefault(result["signature"], {})[place] = None
    bleu = [f"BLEU ({', '.join(names)}): {signature}" for signature, names in places.items()]
    lines = [*bleu, *dict.fromkeys(f"chrF: {result['chrf_signature']}" for _, result in results)]
    return lines + [NORMALISED] * any("norm:nfc" in signature for signature in places)


def legend(plan: Plan, scores: Scores) -> list[str]:
    lines = reading(plan, scores)
    if not (cells := scores.whole.cells):
        return lines if scores.finished.withheld else ["There are no scores yet."]
    lines += [OFF_TARGET] + [UNTOLD] * any(cell.mean("off_target") is None for cell in cells)
    profile = f"Profile {plan.profile}" + "".join(f" --set {option}" for option in plan.options)
    profile += f": {plan.about}" if plan.about else "."
    return [*lines, *signatures(cells), f"Variant {plan.variant}.", profile]
