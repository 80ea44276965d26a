"""Measuring scored translations with the metrics that are folders: all but BLEU and chrF."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from orchestrator.files import digest, short_hash
from orchestrator.messages import suggest
from orchestrator.plan import places
from orchestrator.plan.commands import files_under
from orchestrator.plan.graph import OUT
from orchestrator.plan.plan import STANDARD_METRICS, Metric
from orchestrator.plan.shell import Output, Shell, joined, quoted
from orchestrator.plan.text import Texts
from orchestrator.plan.toolkits import BUILT_IN
from orchestrator.recipe.metrics import MetricDescription

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class Scored:
    """A translation that has been through the scoring step."""

    hypothesis: Output  # as the system wrote it
    figures: Output
    texts: dict[str, Any]  # what the template of a metric sees of it, all in NFC
    statistics: dict[str, Output]  # by metric: a JSON file with `score`. Each `measure` adds its own.


class MetricFolder:
    """One entry of `metrics:`, with the folder that computes it."""

    def __init__(self, texts: Texts, number: int) -> None:
        self.graph, self.sources, self.document = texts.graph, texts.data.sources, texts.recipe.document
        self.entry, self.key = texts.recipe.settings.metrics[number], ("metrics", number)
        name, known = self.entry.name, [*STANDARD_METRICS, *self.graph.toolkits.able("measure")]
        if name in STANDARD_METRICS and self.entry.model:
            raise self.document.error((*self.key, "model"), f"{name} takes no model.")
        if name not in known:
            raise self.document.error(self.key, f"there is no metric '{name}'. {suggest(name, known)}")
        self.toolkit = self.graph.toolkits[name]
        self.about = about = self.toolkit.description.metric or MetricDescription()
        self.metric = Metric(name, about.title or name, about.higher_is_better, about.decimals)

    @cached_property
    def model(self) -> tuple[Shell | None, str | None]:
        """The path of its model as a step reads it, and what the signature calls that model."""
        if (given := self.entry.model or self.about.model) is None:
            return None, None
        folder = self.document.origin((*self.key, "model")).folder or self.sources.data_dir
        folder = folder if self.entry.model else self.toolkit.files["toolkit.yaml"].parent
        path = folder / os.path.expanduser(given)  # noqa: PTH111  (pathlib's fails on a name like ~a)
        if re.match("https?://", given):
            file = places.download(self.graph, self.sources.data_dir, given, None, None)
            model = Shell(quoted(file), file)
        elif not path.exists() and self.toolkit.does("fetch") and HUB_NAME.fullmatch(given):
            model = Shell(quoted(given))
        else:
            if not path.exists():
                self.sources.missing[path] = str(self.document.error(self.key, f"there is no file {path}"))
            files = {str(file.absolute()): self.sources.digest(file) for file in files_under(path)}
            model, given = Shell(quoted(path.absolute()), files=files), short_hash(*files.values())
        if self.toolkit.does("fetch"):
            body, identity = (self.graph.render("fetch", self.toolkit, model=m) for m in (model, given))
            name, about = f"download.{self.metric.name}", f"Fetch the model of {self.metric.title}"
            step = self.graph.add(
                "download", name, body, "evaluate", about, ["model"], [self.toolkit], identity=identity
            )
            model = Shell(quoted(step / "model"), step / "model")
        return model, given

    def signature(self) -> str:
        """What decides its numbers: the model, the packages that it insists on, and the user's files."""
        own = [digest(p) for _, p in sorted(self.toolkit.files.items()) if not p.is_relative_to(BUILT_IN)]
        parts = {
            "model": self.model[1],
            "version": ",".join(self.toolkit.description.requires),
            "files": own and short_hash(*own),
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items() if value)

    def measure(self, name: str, scored: Sequence[Scored]) -> None:
        """Add one step that measures all these translations."""
        tests = [
            each.texts | {"output": f"{OUT}/{n}.txt", "measurement": f"{OUT}/{n}.json"}
            for n, each in enumerate(scored)
        ]
        model = self.model[0]
        body = self.graph.render("measure", self.toolkit, tests=tests, model=model)
        if self.entry.model and str(model) not in body:
            raise self.document.error((*self.key, "model"), f"{self.metric.name} takes no model.")
        if self.about.averaged:
            body = joined("\n", [body, self.graph.render("average", tests=tests, signature=self.signature())])
        metric, makes = self.metric.name, [f"{n}.json" for n in range(len(tests))]
        step = self.graph.add(
            "measure",
            f"measure.{metric.replace('+', 'p')}.{name}",
            body,
            "evaluate",
            f"Measure {self.metric.title} for {name}",
            makes,
            [self.toolkit],
            gpus=1 if self.toolkit.description.sees_gpu else 0,
            threads=0 if self.about.together else 1,
            identity=body.replace(model, "<model>") if model and model.files else None,
        )
        for each, file in zip(scored, makes, strict=True):
            each.statistics[metric] = step / file


def metrics_of(texts: Texts) -> tuple[list[Metric], list[MetricFolder]]:
    """The recipe's metrics in order, and the folders of those that have one."""
    entries, able = texts.recipe.settings.metrics, texts.graph.toolkits.able("measure")
    folders = {
        entry.name: MetricFolder(texts, number)
        for number, entry in enumerate(entries)
        if entry.name not in STANDARD_METRICS or entry.name in able or entry.model
    }
    metrics = STANDARD_METRICS | {name: folder.metric for name, folder in folders.items()}
    return [metrics[entry.name] for entry in entries], list(folders.values())
