"""How large the corpora are, and how much of each a model sees, as far as the finished steps tell."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from orchestrator.corpus.ops.sizes import mixture_sizes
from orchestrator.files import read_json
from orchestrator.plan.graph import once
from orchestrator.plan.step import Step
from orchestrator.recipe.recipe import Corpus, Input, Model, Rewriting, Sample, Translation
from orchestrator.run.request import Request
from orchestrator.run.store.marks import REPORT
from orchestrator.run.store.progress import updates_in

HELD_OUT_LINES = 2000  # assumed for a dev or test set until it is read
SUBWORDS = 20  # assumed for a line until some text is split


@dataclass(frozen=True)
class Usage:
    """What a training makes of its data."""

    pairs: int  # in the mixture
    epochs: list[float | None]  # the least and the most; none until text is split into subwords
    parts: dict[str, tuple[float, float]]  # by corpus: how much of it is used, and its share of the pairs


def step_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


class Sizes:
    def __init__(self, request: Request) -> None:
        self.recipe = request.recipe
        self.corpora = {**self.recipe.inputs, **self.recipe.corpora}
        self.root, self.plan, self.statuses = request.workdir.root, request.plan, request.statuses
        reports = {d: self.report(d) for d, step in self.plan.steps.items() if REPORT in step.makes}
        # Subwords in a line with its end, by the step that split the text.
        self.lengths = {d: r["pieces"] / r["lines"] + 1 for d, r in reports.items() if r.get("pieces")}
        self.length = fmean(self.lengths.values() or [SUBWORDS])

    def is_done(self, path: str) -> bool:
        return self.statuses[step_of(path)].state == "done"

    def report(self, folder: str) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return dict(read_json(self.root / folder / REPORT)) if self.is_done(folder) else {}
        return {}

    @once
    def lines(self, corpus: Corpus) -> int | None:
        """Count a corpus. One that is not made yet has the lines of its origin, if that is counted."""
        file = self.plan.links.get(f"corpora/{corpus.name}/{corpus.sides[0]}.txt")
        if file and self.is_done(file):
            if (kept := self.report(file.rpartition("/")[0]).get("kept")) is not None:
                return int(kept)
            with (self.root / file).open("rb") as text:
                return sum(block.count(b"\n") for block in iter(lambda: text.read(1 << 20), b""))
        origin = self.lines(corpus.of) if isinstance(corpus, Sample | Translation | Rewriting) else None
        return origin and min(origin, getattr(corpus, "lines", None) or origin)

    def expected_lines(self, corpus: Corpus) -> int | None:
        """The lines as counted, or else as the recipe limits them."""
        if known := self.lines(corpus) or getattr(corpus, "lines", None):
            return known
        if isinstance(corpus, Sample | Translation | Rewriting):
            return self.expected_lines(corpus.of)
        assert isinstance(corpus, Input)
        return (
            corpus.source.lines or corpus.source.phrases or (corpus.use != "train") * HELD_OUT_LINES or None
        )

    def usage(self, model: Model, step: Step) -> Usage | None:
        """Read a model's mixture from its report, or work it out if it is not made yet."""
        read = kept = [self.lines(pair.corpus) or 0 for pair in model.train]
        if not all(read) or not step.effort:
            return None
        sizes = mixture_sizes(kept, model.mixing.temperature, model.mixing.cap)
        written = [max(1, round(size * weight)) for size, weight in zip(sizes, model.weights, strict=True)]
        for need in step.needs:
            if parts := self.report(f"{need}/train").get("parts"):
                read, kept, written = ([part[key] for part in parts] for key in ("read", "kept", "written"))
        lengths = (self.lengths.get(target, self.length) for target in step.effort["targets"])
        subwords = sum(n * length for n, length in zip(written, lengths, strict=True))
        epoch = subwords / model.training.batch_words  # in updates
        least, most = step.effort["least"], step.effort["most"]
        if self.is_done(step.dir):
            least = most = updates_in(self.root / step.dir)
        seen, shares = min(1, most / epoch) if most and self.lengths else 1, {}
        for name in dict.fromkeys(pair.corpus.base for pair in model.train):
            own = [n for n, pair in enumerate(model.train) if pair.corpus.base == name]
            used = sum(kept[n] * share_seen(written[n] / kept[n], seen) for n in own)
            shares[name] = used / sum(read[n] for n in own), sum(written[n] for n in own) / sum(written)
        epochs = [least / epoch, most and most / epoch] if self.lengths else []
        return Usage(sum(written), epochs, shares)


def share_seen(copies: float, seen: float) -> float:
    """The share of a corpus that a training meets, if it sees this share of a mixture with so many copies."""
    whole, rest = divmod(copies, 1)
    return float(1 - (1 - seen) ** whole * (1 - seen * rest))
