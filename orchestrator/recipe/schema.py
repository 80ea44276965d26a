"""The form of a recipe file. docs/recipes.md explains it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from orchestrator.recipe.checked import Checked
from orchestrator.recipe.settings import Decoding, Filter, Mixing, Network, Text, Training
from orchestrator.recipe.source import Source

Directions = Annotated[dict[str, list[str] | None], Field(min_length=1)]


class Entry(Checked):
    each: dict[str, str | list[str]] = {}
    """Repeat this entry for each value of each variable: a list, or the name of a list of languages."""


class InputEntry(Entry):
    """A corpus that `data:` gives."""

    sides: Annotated[list[str], Field(min_length=1)]
    also: list[str] = []
    """Sides to read where the data has them."""
    use: Literal["train", "dev", "test"] = "train"
    lines: PositiveInt | None = None
    """Keep a random sample of this size."""
    optional: bool = False
    prefer: str | None = None
    """An input that stands for this one, if `data:` gives it and not this one."""
    default: Source | None = None


class CorpusEntry(Entry):
    """A sample of a corpus, or a corpus with translations added as further sides."""

    stage: str = "prepare"
    prefer: str | None = None
    """An input that stands for this corpus, if `data:` gives it."""
    sample: str | None = None
    lines: PositiveInt | None = None
    filter: Filter = Filter()
    translate: str | None = None
    model: str | None = None
    from_: str | None = Field(None, alias="from")
    into: list[str] = []
    decoding: Decoding = Decoding()
    mark: bool = False
    """Tag the translations as synthetic wherever they are the source."""

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        given = self.model_fields_set - {"each", "stage", "prefer"}
        if self.sample and given <= {"sample", "lines", "filter"}:
            return self
        if self.translate and self.model and self.from_ and self.into and not given & {"lines", "filter"}:
            return self
        raise ValueError("give either sample (with lines, filter) or translate with model, from and into.")


class VocabularyEntry(Entry):
    learn: Annotated[dict[str, list[str]], Field(min_length=1)]
    """Corpora, and the sides of each to learn from."""
    merges: PositiveInt | None = None
    """Subwords on top of the characters."""
    size: PositiveInt | None = None
    """Subwords, characters included."""

    @model_validator(mode="after")
    def one_size(self) -> Self:
        if (self.merges is None) == (self.size is None):
            raise ValueError("give one of merges and size, and set the other to null.")
        return self


class Vocabularies(Checked):
    source: str
    target: str

    @classmethod
    def written_out(cls, value: Any) -> Any:
        return {"source": value, "target": value} if isinstance(value, str) else value


class ModelEntry(Entry):
    stage: str
    parent: str | None = None
    vocabulary: Vocabularies | None = None
    train: Directions
    """Corpora, and the directions to take from each, such as `x -> y` or `x <-> pivot`."""
    validate_: Directions = Field(alias="validate")
    evaluate: list[str] = []
    """Directions to score, on every test set that has both sides."""
    through: str | None = None
    """Score them through this language as well."""
    system: str | None = None
    """The name of its scores, if not the model's."""
    training: Training = Training()
    mixing: Mixing = Mixing()

    @model_validator(mode="after")
    def one_vocabulary(self) -> Self:
        if (self.parent is None) == (self.vocabulary is None):
            raise ValueError("give either a vocabulary or a parent, whose vocabulary the model then has.")
        return self


class ComparisonEntry(Checked):
    mark: str
    systems: list[str]
    against: Annotated[list[str], Field(min_length=1)]
    """The mark is for beating the best of these."""


class Published(Checked):
    note: str
    columns: list[str]
    bleu: dict[str, list[float | None]]


class Settings(Checked):
    """A recipe or an experiment."""

    extends: str | None = None
    """The name of a built-in recipe, or a file."""
    profile: str | None = None
    profiles: dict[str, dict[str, Any]] = {}
    """Named sets of settings, laid over the rest of their file."""
    title: str = ""
    about: str = ""
    needs_gpu: bool = False

    languages: dict[str, str | list[str]]
    """A language code, or a list of them, for each role."""
    data: dict[str, Source | None] = {}
    mirrors: dict[str, str] = {}
    """Folders of the data directory, and the URL that missing files under each are fetched from."""
    vars: dict[str, str | int | float | bool] = {}
    """Values for `{{ name }}` in inputs, corpora, vocabularies and models."""

    toolkit: str = "sockeye"
    bulk_decoder: str = "toolkit"
    """What translates corpora: `toolkit` or `ctranslate2`."""
    test_decoder: str = "toolkit"
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)] = [1]
    """Every model is trained once for each."""
    data_seed: NonNegativeInt = 1
    """For splits, samples and shuffles."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 1
    """A corpus is translated in this many steps."""
    score_on: list[Literal["dev", "test"]] = ["test"]

    filter: Filter = Filter()
    """For all training inputs. By default pairs have at most 2,000 characters a side and a ratio of 9."""
    text: Text = Text()
    network: Network = Network()
    training: Training = Training()
    finetuning: Training = Training()
    """For models with a parent. It wins over `training` of the same or an earlier layer."""
    mixing: Mixing = Mixing()
    decoding: Decoding = Decoding()
    bulk_decoding: Decoding = Decoding()
    """For translating corpora. It wins over `decoding` of the same or an earlier layer."""

    stages: list[str]
    # An entry is validated once `each` and its templates are written out.
    inputs: dict[str, dict[str, Any] | None]
    corpora: dict[str, dict[str, Any] | None] = {}
    vocabularies: dict[str, dict[str, Any] | None]
    models: dict[str, dict[str, Any] | None]
    comparisons: dict[str, ComparisonEntry | None] = {}
    tables: dict[str, list[str] | None] = {}
    published: Published | None = None
    """The paper's figures. They are shown only with the languages and data that they were written beside."""


ENTRIES: dict[str, type[Entry]] = {
    "inputs": InputEntry,
    "corpora": CorpusEntry,
    "vocabularies": VocabularyEntry,
    "models": ModelEntry,
}
