"""The settings that toolkits act on, named once for all of them."""

import math
import re
from itertools import product
from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from orchestrator.recipe.checked import Checked
from orchestrator.recipe.levels import Section

Share = Annotated[float, Field(ge=0, lt=1)]

TUNABLE = ("beam", "length_penalty")


class Network(Section):
    """The transformer. A fine-tuned model has that of its parent."""

    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    size: PositiveInt = 512
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 2048
    tied_embeddings: Literal["none", "target", "all"] = "none"
    """`target` ties the target embeddings to the output layer; `all` ties in the source's too."""
    max_length: Annotated[int, Field(ge=8)] = 99
    """Subwords a side, tags included. Longer pairs are left out, and longer input is translated in parts."""

    def fault(self) -> tuple[str, str] | None:
        """A setting that does not fit the others, and why. Only a model's whole settings can be judged."""
        if self.size % self.heads:
            blamed = max(
                "heads", "size", key=lambda name: (self._document.origin(k := self.key(name)).layer, len(k))
            )
            return blamed, f"size ({self.size}) must be a multiple of heads ({self.heads})."
        return None


class Training(Section):
    batch_words: PositiveInt = 4096
    """Target subwords in an update, over all GPUs."""
    bucket_width: PositiveInt = 8
    """Sentences in a batch differ in length by about this much."""
    dropout: Share = 0.1
    label_smoothing: Share = 0.1
    learning_rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.0002
    """The highest rate, reached at the end of the warm-up."""
    schedule: Literal["plateau", "inverse-sqrt", "constant"] = "plateau"
    warmup: NonNegativeInt = 0
    plateau_factor: Share = 0.7
    plateau_patience: PositiveInt = 8
    continue_schedule: bool = False
    """Start from the parent's last checkpoint and its place in the schedule, not from its final model."""
    adam_betas: Annotated[list[Share], Field(min_length=2, max_length=2)] = [0.9, 0.999]
    adam_epsilon: PositiveFloat = 1e-8
    checkpoint_every: PositiveInt = 4000
    min_updates: NonNegativeInt = 0
    max_updates: PositiveInt | None = None
    stop_on: Literal["perplexity", "bleu"] = "perplexity"
    """The dev score that picks the best checkpoint and stops the training. BLEU is on the whole dev set."""
    patience: PositiveInt | None = None
    """Stop when the best dev score has gained at most `min_improvement` in this many checkpoints."""
    min_improvement: NonNegativeFloat = 0
    """In points of perplexity, or of BLEU from 0 to 100."""
    average_last: Annotated[int, Field(ge=2)] | None = None
    """The model is the average of this many last checkpoints. With null it is the best checkpoint."""
    precision: Literal["float32", "mixed"] | None = None
    """`mixed` computes in 16 bits where the toolkit can. With null, only a pretrained model does."""
    lora: PositiveInt | None = None
    """For a pretrained model: train LoRA adapters of this rank, and not all its weights."""
    gpus: PositiveInt = 1
    """GPUs for one training, where there are any."""
    threads: PositiveInt = 4
    """CPU threads for one training or translation. They are fixed, since they change rounding."""
    flags: dict[str, list[str | int | float]] = {}
    """Further arguments for the training command, by toolkit."""

    def fault(self) -> tuple[str, str] | None:
        """A setting that does not fit the others, and why. Only a model's whole settings can be judged."""
        if self.max_updates is None and self.patience is None:
            return "max_updates", "nothing would stop this training: set max_updates or patience."
        if self.schedule == "inverse-sqrt" and not self.warmup:
            return "schedule", "the inverse-sqrt schedule needs a warmup of 1 or more."
        if self.continue_schedule and self.schedule == "plateau":
            return "continue_schedule", "a plateau schedule cannot be continued."
        if self.max_updates is not None and self.min_updates > self.max_updates:
            return "max_updates", f"{self.max_updates} is less than min_updates, {self.min_updates}."
        every = self.checkpoint_every
        earliest = [self.max_updates, self.patience and max(self.min_updates, self.patience * every)]
        checkpoints = -(-min(filter(None, earliest)) // every)
        if self.average_last and checkpoints < self.average_last:
            return "average_last", (
                f"the training may stop after {checkpoints} checkpoints, too few to average "
                f"{self.average_last}. Lower average_last or checkpoint_every, or train for longer."
            )
        return None


class Decoding(Section):
    beam: PositiveInt = 5
    length_penalty: NonNegativeFloat = 1.0
    """The alpha in ((offset + length) / (offset + 1)) ** alpha."""
    length_penalty_offset: NonNegativeFloat = 0
    """5 gives the penalty of GNMT."""
    batch_sentences: PositiveInt = 32
    precision: Literal["model", "half", "int8"] = "model"
    """`half` is float16 on a GPU that has it, and otherwise the same as `model`."""
    sampling: bool = False
    """Draw each subword from the model's distribution. `beam` is then not used."""
    top_k: PositiveInt | None = None
    """Sample among this many likeliest subwords. It implies `sampling`."""
    tuned: dict[
        Literal["beam", "length_penalty"], Annotated[list[NonNegativeFloat], Field(max_length=20)]
    ] = {}
    """The values to choose among on dev. A list under `beam` or `length_penalty` means the same."""

    @field_validator("tuned")
    @classmethod
    def whole_beams(cls, tuned: dict[str, list[float]]) -> dict[str, list[float]]:
        if any(beam < 1 or beam % 1 for beam in tuned.get("beam", [])):
            raise ValueError("a beam is a whole number, 1 or more.")
        return tuned

    def candidates(self) -> list[dict[str, float]]:
        """Every combination of the values to choose among, if there are any."""
        lists = {
            name: [int(v) if v % 1 == 0 else v for v in values]
            for name, values in sorted(self.tuned.items())
            if values
        }
        return [dict(zip(lists, values, strict=True)) for values in product(*lists.values()) if values]

    @property
    def samples(self) -> bool:
        """Whether translations are drawn at random, by either setting."""
        return self.sampling or self.top_k is not None


class Mixing(Section):
    temperature: Annotated[float, Field(ge=1)] = 1
    """1 mixes corpora as they are, and .inf oversamples each to the size of the largest."""
    cap: PositiveInt | None = None
    """The most lines that any corpus and direction puts into a mixture of several."""
    weights: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = {}
    """By corpus: how many times its lines are used, after `temperature` and `cap`."""

    @field_validator("temperature", mode="before")
    @classmethod
    def infinite(cls, value: object) -> object:
        return math.inf if value == "inf" else value


class Filter(Checked):
    max_length: PositiveInt | None = None
    """In characters."""
    max_ratio: Annotated[float, Field(ge=1)] | None = None
    """Between the lengths of two sides, in UTF-8 bytes."""
    duplicates: bool = False
    """Drop a pair that came before."""
    language: bool = False
    """Drop a pair with a side in the wrong language."""
    copies: bool = False
    """Drop a pair whose sides are equal."""


class ShellTokenizer(Checked):
    command: str
    """A shell command that turns each line of its input into a line of tokens."""
    undo: str | None = None
    """The command that reverses it, if the tokens are not to be scored as they are."""


class Text(Section):
    tokenizers: dict[str, Literal["moses", "mecab", "jieba", "icu", "none"] | ShellTokenizer] = {}
    """By language. The others get a default that suits them."""
    metrics: dict[str, Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]] = {}
    """The tokenizer of sacreBLEU, by language."""
    truecase: list[str] = []
    """The inputs that truecasers learn from. With none, case is left alone."""
    subwords: str | None = None
    """The subword toolkit. With null, the one that goes with the training toolkit."""
    lossless: bool = False
    """Give raw text to SentencePiece with byte fallback, in place of tokenizers, truecase and subwords."""
    tag_position: Literal["start", "both", "none"] = "start"
    """Where the tag that names the target language goes. A model with one target needs none."""
    cut_vocabulary: bool = False
    """For a pretrained model: fine-tune it without the pieces that no training input has."""


NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


def overlay[C: Checked](base: C, *layers: C) -> C:
    """Settings, with whatever later layers set explicitly laid over them."""
    return base.model_copy(update={n: getattr(layer, n) for layer in layers for n in layer.model_fields_set})
