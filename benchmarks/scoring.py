"""Scoring and comparing a table, against the sacrebleu commands that give the same figures."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from measure import Comparison, measure
from plumbing import sentences

from orchestrator.run.store.workdir import Workdir

SYSTEMS, LINES = [f"system{n}" for n in range(8)], 2000
DIRECTIONS = {"de": "ru-de", "ru": "de-ru"}
BASELINES = SYSTEMS[:2]  # each has a mark, for which all others are compared with it


def write_table(data: Path, folder: Path) -> None:
    """Write a test set of news, a recipe, and translations that get a quarter to half of its words wrong."""
    chance = random.Random(1)
    for language in DIRECTIONS:
        lines = sentences(data, language)[:LINES]
        words = " ".join(lines).split()
        for name, wrong in [("test", 0), *((name, 0.5 - n / 28) for n, name in enumerate(SYSTEMS))]:
            text = (
                [chance.choice(words) if chance.random() < wrong else w for w in s.split()] for s in lines
            )
            (folder / f"{name}.{language}").write_text("".join(f"{' '.join(s)}\n" for s in text), "utf-8")
    recipe = {
        "languages": {"x": "de", "y": "ru"},
        "inputs": {"test": {"sides": ["x", "y"], "use": "test"}},
        "data": {"test": {x: f"test.{x}" for x in DIRECTIONS}},
        "models": {
            s: {"outputs": {"test": {way: f"{s}.{x}" for x, way in DIRECTIONS.items()}}} for s in SYSTEMS
        },
        "comparisons": {
            b: {"mark": m, "systems": SYSTEMS, "against": [b]} for b, m in zip(BASELINES, "*+", strict=True)
        },
    }
    (folder / "table.yaml").write_text(json.dumps(recipe))


def table(data: Path, folder: Path) -> Iterator[Comparison]:
    """Ours also gives off-target rates, keeps statistics and writes the report."""
    write_table(data, folder)
    run = "orch recipe table.yaml --workdir run --gpus none > /dev/null 2>&1"
    measure(run, folder)
    plan = Workdir(folder / "run").plan()
    bodies = [plan.steps[step].body for step in dict.fromkeys(score.step for score in plan.scores)]
    scoring = "\n".join(body[body.index("orch corpus score") :] for body in bodies)
    ours = f"cd run; export OPENBLAS_NUM_THREADS=1\n{scoring}\norch report . > /dev/null"

    def each(commands: list[str]) -> str:
        lines = (f"sacrebleu test.$L -m bleu chrf -f text -i {command}" for command in commands)
        loop = f"for L in {' '.join(DIRECTIONS)}; do {'; '.join(lines)}; done > /dev/null 2>&1"
        return f"export OPENBLAS_NUM_THREADS=1; {loop}"

    paired = [" ".join(f"{s}.$L" for s in dict.fromkeys([b, *SYSTEMS])) + " --paired-bs" for b in BASELINES]
    alone = [f"{system}.$L --confidence" for system in SYSTEMS]
    name = f"Score and compare {len(SYSTEMS)} systems in two directions"
    yield Comparison(
        f"{name}: a command for each score and mark", ours, each(alone + paired), folder, cores=1
    )
    yield Comparison(f"{name}: only the paired tests", ours, each(paired), folder, cores=1)
