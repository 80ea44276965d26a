"""The paper's tables, from whatever scores there are, in no particular format."""

from dataclasses import dataclass
from statistics import fmean, stdev

from orchestrator.plan.plan import Plan, row
from orchestrator.results.collect import SIGNIFICANT, Result


@dataclass(frozen=True)
class Cell:
    results: list[Result]  # one for each seed
    published: float | None

    def mean(self, name: str) -> float | None:
        values = [result[name] for result in self.results]
        return None if None in values else fmean(values)

    @property
    def marks(self) -> str:
        """Those that every seed earned."""
        return "".join(m for m in self.results[0]["marks"] if all(m in r["marks"] for r in self.results))

    @property
    def spread(self) -> float:
        """Half the confidence interval, or over several seeds the standard deviation."""
        if len(self.results) > 1:
            return stdev(float(result["bleu"]) for result in self.results)
        bleu, (low, high) = self.results[0]["bleu"], self.results[0]["interval"]
        return float(max(bleu - low, high - bleu))


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[Cell | None]]


def tables(plan: Plan, results: list[Result]) -> list[Table]:
    found: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        column = f"{result['testset']} {result['source']}-{result['target']}"
        found.setdefault((row(result["system"], result["route"] == "pivot"), column), []).append(result)
    paper = plan.published or {"columns": [], "bleu": {}}
    published = {
        (name, column): figure
        for name, figures in paper["bleu"].items()
        for column, figure in zip(paper["columns"], figures, strict=False)
    }
    listed = {name for rows in plan.tables.values() for name in rows}
    others = list(dict.fromkeys(name for name, _ in found if name not in listed))
    made = []
    for title, rows in (plan.tables | {"Other systems" if listed else "Scores": others}).items():
        columns = list(
            dict.fromkeys(s.column for s in plan.scores if s.row in rows and (s.row, s.column) in found)
        )
        cells = {
            name: [
                Cell(found[name, c], published.get((name, c))) if (name, c) in found else None
                for c in columns
            ]
            for name in rows
        }
        if columns:
            made.append(Table(title, columns, {name: line for name, line in cells.items() if any(line)}))
    return made


def legend(plan: Plan, results: list[Result]) -> list[str]:
    """What a reader needs to know about the tables."""
    several = len({result["seed"] for result in results}) > 1
    spread = "the standard deviation over seeds" if several else "half the 95% bootstrap interval"
    lines = [f"BLEU is followed by {spread}. 'off' is the share of lines in a wrong language."]
    rivals: dict[str, dict[str, None]] = {}
    for score in plan.scores:
        for mark, names in score.marks.items():
            rivals.setdefault(mark, {}).update(dict.fromkeys(name.split(".")[0] for name in names))
    for mark, kinds in rivals.items():
        against = f"{'the best of ' if len(kinds) > 1 else ''}{', '.join(kinds)}"
        lines.append(
            f"{mark} better than {against}: paired bootstrap, p < {SIGNIFICANT}{' for every seed' * several}."
        )
    targets: dict[str, dict[str, None]] = {}
    for result in results:
        targets.setdefault(f"BLEU {result['signature']}", {})[result["target"]] = None
    lines += [f"{signature} ({', '.join(languages)})" for signature, languages in targets.items()]
    lines += dict.fromkeys(f"chrF {result['chrf_signature']}" for result in results)
    return [
        *lines,
        *([plan.published["note"]] if plan.published else []),
        f"Profile {plan.profile}: {plan.about}",
    ]
