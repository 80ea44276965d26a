"""Work directories with made-up outputs, to see how any result is shown without waiting for 139 trainings."""

import json
import random
from dataclasses import replace
from pathlib import Path

from orchestrator.files import write_json, write_text
from orchestrator.plan.planner import make_plan
from orchestrator.recipe.load import load
from orchestrator.results.statistics import Measurement
from orchestrator.run.store.marks import DONE, Mark
from orchestrator.run.store.workdir import Workdir

SENTENCES = ["A man rides a bicycle.", "Two dogs play in the snow.", "She reads.", "It rains all day."]
REPORTS = {
    "read": {"lines": 20106, "dropped": {"not in every language": 12}},
    "split": {"sets": {"dev": 1000, "test": 1106, "rest": 18000}},
    "clean": {"kept": 17950, "dropped": {"too long": 8, "in a dev or test set": 42}},
    "sample": {"kept": 1000, "dropped": {"not sampled": 16950}},
}


def plan_of(name, profile="demo", *options):
    return make_plan(load(name, profile, options), Path("/nonexistent"), options).plan


def figures(bleu, **more):
    return {
        "bleu": bleu,
        "interval": [bleu - 1.25, bleu + 1.25],
        "signature": "nrefs:1|tok:13a",
        "chrf": bleu + 20,
        "chrf_signature": "nrefs:1|nc:6",
        "off_target": 0.125,
        "reference_off_target": 0.005,
    } | more


def measurement(score, signature):
    """Its interval reaches 1.25 either way."""
    return Measurement(score, f"nrefs:1|{signature}", "same", "mean", [[score - 1.25, 1], [score + 1.25, 1]])


def stage(root, plan, bleu=None, p_value=None, text=SENTENCES, steps=None, **changes):
    """Record a plan, and make its steps (all, unless some are given) look done.

    Any two different scores differ significantly, unless `p_value` gives figures to store, as format 1 did.
    """
    if p_value:
        stored = [
            replace(s, p_values={mark: f"{s.scores}.{s.seed}.{n}" for n, mark in enumerate(s.marks)})
            for s in plan.scores
        ]
        plan = replace(plan, scores=stored)
    plan, workdir, chance = replace(plan, **changes), Workdir(root), random.Random(1)
    workdir.record(plan)
    rows, trips = list(dict.fromkeys(score.row for score in plan.scores)), plan.round_trips
    for score in plan.scores:
        own = bleu(score) if bleu else 10 + rows.index(score.row) + 4 * chance.random()
        write_json(root / score.scores, figures(own))
        for name, file in score.statistics.items():
            measurement(own + 20 * (name != "bleu"), "nc:6" if name == "chrf" else "tok:13a").write(
                root / file
            )
        for file in (score.hypothesis, score.reference, score.original):
            write_text(root / file, "".join(f"{line}\n" for line in text))
        for mark, file in score.p_values.items():
            write_json(root / file, [p_value(score, rival) for rival in score.marks[mark]])
    for step in plan.steps.values() if steps is None else steps:
        if step.kind in REPORTS:
            write_json(root / step.dir / "report.json", REPORTS[step.kind])
        elif "report.json" in step.makes:
            report = {"language": "de", "bleu": 100} if step.dir in trips else {"lines": 4, "overlap": 0}
            write_json(root / step.dir / "report.json", report)
        if step.kind == "train":
            points = ({"updates": 1000 * n, "dev_bleu": 30 * n / (n + 9)} for n in range(1, 101))
            write_text(root / step.dir / "metrics.jsonl", "".join(f"{json.dumps(p)}\n" for p in points))
        inputs, seconds = {need[-12:]: "same" for need in step.needs}, step.cost * (1 + chance.random())
        mark = Mark("same", inputs, {}, {"sockeye": ["sockeye==3.1.34"]}, "node1", 0, seconds, text[:1])
        write_json(root / step.dir / DONE, vars(mark))
    return workdir
