"""The form of a recipe file. docs/recipes.md explains it."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from orchestrator.recipe.checked import Checked
from orchestrator.recipe.metrics import MetricEntry, Metrics
from orchestrator.recipe.settings import Decoding, Filter, Mixing, Network, Text, Training
from orchestrator.recipe.source import Source

Directions = dict[str, list[str] | None]
OneOrMore = Annotated[
    list[str],
    BeforeValidator(lambda v: [v] if isinstance(v, str) else [] if v is None else v, str | list[str] | None),
]
SCORED = ["evaluate", "through"]
STARTS = ["parent", "vocabulary", "pretrained"]


class Entry(Checked):
    each: dict[str, str | list[str]] = {}
    """Repeat this entry for each value of each variable: a list, or the name of a list of languages."""

    KINDS: ClassVar[dict[str, tuple[list[str], list[str]]]] = {}  # by its key: what each needs and may have
    COMMON: ClassVar[list[str]] = []  # what every kind may have

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        fields = type(self).model_fields
        given = {
            fields[n].alias or n for n in self.model_fields_set if getattr(self, n) not in (None, [], {})
        }
        kinds = [kind for kind in self.KINDS if kind in given]
        kinds = [kind for kind in kinds if not any(kind in self.KINDS[other][1] for other in kinds)]
        if self.KINDS and len(kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.KINDS)}.")
        for kind in kinds:
            needed, optional = self.KINDS[kind]
            if absent := [key for key in needed if key not in given]:
                raise ValueError(f"'{absent[0]}' is missing, which `{kind}` needs.")
            if spare := given - {"each", kind, *needed, *optional, *self.COMMON}:
                raise ValueError(f"`{min(spare)}` does not go with `{kind}`.")
        return self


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
    """A sample of a corpus, a corpus with translations as sides, or what a command makes of one."""

    stage: str | None = None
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
    run: str | None = None
    """A shell command that reads the rows of the corpus `on`, with tabs between sides, and prints rows."""
    on: str | None = None
    sides: list[str] = []
    """The sides that the command gets, in order. By default all."""
    files: list[str] | None = None
    """The files that decide what the command prints. By default, those that it names."""

    KINDS = {
        "sample": ([], ["lines", "filter"]),
        "translate": (["model", "from", "into"], ["decoding", "mark"]),
        "run": (["on"], ["sides", "files"]),
    }
    COMMON = ["stage", "prefer"]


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


class Pretrained(Checked):
    name: Annotated[str, Field(min_length=1)]
    """OWNER/NAME or OWNER/NAME@REVISION on the hub, or a folder."""
    languages: dict[str, Annotated[str, Field(min_length=1)]] = {}
    """The model's own code or name for a language, where its family's would be wrong."""
    prompt: str | None = None
    """What stands before each sentence, in place of its family's. It may name {source} and {target}."""
    toolkit: str = "transformers"

    @classmethod
    def written_out(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("prompt")
    @classmethod
    def known_names(cls, prompt: str | None) -> str | None:
        if {"{", "}"} & set((prompt or "").replace("{source}", "").replace("{target}", "")):
            raise ValueError("a prompt may name only {source} and {target}, each in single braces.")
        return prompt


class ModelEntry(Entry):
    """A system: a trained or pretrained model, an ensemble, a chain, a command, or others' translations."""

    stage: str | None = None
    system: str | None = None
    """The name of its scores, if not its own."""
    evaluate: list[str] = []
    """Directions to score, on every test set that has both sides."""
    through: OneOrMore = []
    """Score them through this language as well. For a chain: the language between each two members."""

    train: Directions = {}
    """Corpora, and the directions to take from each, such as `x -> y` or `x <-> pivot`."""
    validate_: Directions = Field({}, alias="validate")
    parent: str | None = None
    vocabulary: Vocabularies | None = None
    pretrained: Pretrained | None = None
    """The model to use as it is or, with `train`, to start from. With null, it starts from scratch."""
    toolkit: str | None = None
    network: Network = Network()
    text: Text = Text()
    training: Training = Training()
    mixing: Mixing = Mixing()
    decoding: Decoding = Decoding()

    ensemble: OneOrMore = []
    """Models that decode together. One alone stands for all its seeds."""
    chain: list[str] = []
    """Systems that translate one after another."""
    command: str | None = None
    """A shell command from raw lines to raw lines. It may name {{ source }} and {{ target }}."""
    files: list[str] | None = None
    """The files that decide what the command prints. By default, those that it names."""
    outputs: dict[str, dict[str, str]] = {}
    """For each test set and direction, such as de-fr, a file of translations."""

    KINDS = {
        "train": (
            ["validate"],
            [*STARTS, "toolkit", "network", "text", "training", "mixing", "decoding", *SCORED],
        ),
        "pretrained": ([], ["network", "decoding", *SCORED]),
        "ensemble": ([], ["decoding", *SCORED]),
        "chain": (["through"], ["decoding", *SCORED]),
        "command": ([], ["files", *SCORED]),
        "outputs": ([], []),
    }
    COMMON = ["stage", "system"]

    @model_validator(mode="after")
    def fits_together(self) -> Self:
        if self.parent and (self.vocabulary or self.pretrained):
            other = "a vocabulary" if self.vocabulary else "`pretrained`"
            raise ValueError(f"give either {other} or a parent, whose vocabulary the model then has.")
        if self.chain and len(self.through) != len(self.chain) - 1:
            raise ValueError("a chain has two or more members, and `through` a language between each two.")
        if not self.chain and len(self.through) > 1:
            raise ValueError("`through` takes one language, unless it is for a chain.")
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
    """Folders of the data directory or hosts of mtdata's corpora, and the URL to fetch their files from."""
    vars: dict[str, str | int | float | bool] = {}
    """Values for `{{ name }}` in inputs, corpora, vocabularies and models."""

    pretrained: Pretrained | None = None
    """Where every model without a parent starts."""
    with_pretrained: dict[str, Any] = {}
    """Settings that are laid over the rest of their file, if there is a top-level `pretrained`."""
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
    metrics: Metrics = Field([MetricEntry.model_construct(name=name) for name in ("bleu", "chrf")])
    """Of bleu, chrf, chrf++, ter, spbleu, comet and your own. The first decides which system is better."""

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

    stages: list[str] = []
    # An entry is validated once `each` and its templates are written out.
    inputs: dict[str, dict[str, Any] | None]
    corpora: dict[str, dict[str, Any] | None] = {}
    vocabularies: dict[str, dict[str, Any] | None] = {}
    models: dict[str, dict[str, Any] | None]
    comparisons: dict[str, ComparisonEntry | None] = {}
    tables: dict[str, list[str] | None] = {}
    published: Published | None = None
    """The paper's figures. They are shown only with the languages and data that they were written beside."""

    @field_validator("seeds")
    @classmethod
    def distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is given twice.")
        return seeds


ENTRIES: dict[str, type[Entry]] = {
    "inputs": InputEntry,
    "corpora": CorpusEntry,
    "vocabularies": VocabularyEntry,
    "models": ModelEntry,
}
