"""What users write under `metrics:`, and what a metric's folder says about it."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, NonNegativeInt, model_serializer

from orchestrator.recipe.checked import Checked


class MetricEntry(Checked):
    """A metric. Its name alone will do."""

    name: str
    model: str | None = None
    """For a metric that has one: a file, a folder, a URL or a name on the Hugging Face hub."""

    @classmethod
    def written_out(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_serializer
    def as_written(self) -> str | dict[str, str]:
        return {"name": self.name, "model": self.model} if self.model else self.name


def distinct(entries: list[MetricEntry]) -> list[MetricEntry]:
    if len({entry.name for entry in entries}) < len(entries):
        raise ValueError("a metric is given twice.")
    return entries


Metrics = Annotated[list[MetricEntry], Field(min_length=1), AfterValidator(distinct)]


class MetricDescription(Checked):
    """The `metric:` of a toolkit.yaml. docs/metrics.md explains it."""

    title: str | None = None
    higher_is_better: bool = True
    decimals: NonNegativeInt = 1
    model: str | None = None
    together: bool = False
    """Whether one step measures all systems, so that a model is loaded once."""
    averaged: bool = True
    """Whether its template writes a number for each sentence, and not the whole measurement."""
