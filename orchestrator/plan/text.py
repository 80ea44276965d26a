"""Preparation: from raw text to tokens and subwords, and the way back."""

from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.languages import Language
from orchestrator.plan.commands import Commands
from orchestrator.plan.data import Data
from orchestrator.plan.graph import OUT, WORK, Graph, once
from orchestrator.plan.shell import Output, Shell, joined
from orchestrator.plan.toolkits import Toolkit
from orchestrator.recipe.recipe import Input, Model, UserCommand, Vocabulary
from orchestrator.recipe.settings import ShellTokenizer, Text

SYNTHETIC = "<bt>"


def tag(language: str) -> str:
    return f"<2{language}>"


def tags(model: Model, source: str, target: str, marked: bool = False) -> str:
    """What stands beside a source sentence: the target's tag, if the model has one, and `<bt>`.

    The toolkit of a pretrained model is told both languages, and words that as the model needs it.
    """
    own = [tag(target)] * (model.text.tag_position != "none")
    return " ".join(([f"<from:{source}>", tag(target)] if model.pretrained else own) + [SYNTHETIC] * marked)


def tag_position(model: Model) -> str:
    return "both" if model.text.tag_position == "both" and not model.pretrained else "start"


@dataclass(frozen=True)
class Side:
    """One language of a corpus, as raw text or as tokens."""

    name: str
    language: str
    file: Output
    stage: str
    tokens: Tokens | None = None
    marked: bool = False  # as synthetic


@dataclass(frozen=True)
class Subwords:
    """A learned vocabulary, and the toolkit that applies it."""

    name: str
    dir: Output
    toolkit: Toolkit
    side: str | None = None  # source or target, if one vocabulary may split them differently
    lossless: bool = False

    @property
    def vocabulary(self) -> Output:
        return self.dir / "vocabulary.txt"


@dataclass(eq=False)
class Tokens:
    """One way to turn a language into tokens and back. Systems that have the same one exchange tokens."""

    texts: Texts
    language: str
    tokenizer: str | ShellTokenizer
    truecased_by: tuple[Input, ...]

    def command(self, operation: str, **values: Output | None) -> Shell:
        own = self.tokenizer if isinstance(self.tokenizer, ShellTokenizer) else None
        text = own and (own.command if operation == "tokenize" else own.undo)
        word = text and self.texts.commands.with_files(text, UserCommand(text, ("text",), None, {}), None)
        name = "none" if own else self.tokenizer
        return self.texts.graph.render(
            operation, language=self.language, tokenizer=name, command=word, **values
        )

    @cached_property
    def tokenize(self) -> Shell:
        return self.command("tokenize")

    @cached_property
    def truecase(self) -> Shell | None:
        return self.texts.graph.render("truecase", truecaser=self.truecaser) if self.truecaser else None

    @cached_property
    def detokenize(self) -> Shell:
        return self.command("detokenize", truecaser=self.truecaser, spacing=self.spacing)

    @cached_property
    def truecaser(self) -> Output | None:
        if not self.truecased_by:
            return None
        texts, graph = self.texts, self.texts.graph
        sides = [
            texts.rewritten("tokenize", texts.raw(i, self.language), self.tokenize) for i in self.truecased_by
        ]
        body = graph.render("truecaser", files=[side.file for side in sides])
        about, made = f"Learn the usual case of each word in {self.language}", "truecaser.txt"
        return graph.add("truecaser", f"truecaser.{self.language}", body, "prepare", about, [made]) / made

    @cached_property
    def spacing(self) -> Output | None:
        """The model of where spaces stand, learned from training text. Only Moses forgets them."""
        data, graph, language = self.texts.data, self.texts.graph, self.language
        files = [data.file(i, language) for i in data.inputs if i.use == "train" and language in i.sides]
        if not files or self.tokenizer != "moses":
            return None
        body = graph.render("spacing", language=language, files=files)
        about, made = f"Learn where spaces stand around punctuation in {language}", "spacing.json"
        return graph.add("spacing", f"spacing.{language}", body, "prepare", about, [made]) / made


def conversion(old: Tokens | None, new: Tokens | None) -> list[tuple[str, Shell]]:
    """The commands that take text from one form to another, each with its kind. None means raw text."""
    if old is new:
        return []
    back = [("detokenize", old.detokenize)] if old else []
    forth = [("tokenize", new.tokenize), ("truecase", new.truecase)] if new else []
    return back + [(kind, command) for kind, command in forth if command]


def pipeline(old: Tokens | None, new: Tokens | None) -> Shell:
    """The same as one command, which is empty if there is nothing to do."""
    return joined(" | ", (command for _, command in conversion(old, new)))


class Texts:
    """Plans the steps that prepare text, which no seed affects unless it has affected the text."""

    def __init__(self, graph: Graph, data: Data, commands: Commands) -> None:
        self.recipe = data.recipe
        self.graph = graph
        self.data = data
        self.commands = commands
        self.round_trips: dict[str, None] = {}

    def tokens(self, text: Text | None, language: str) -> Tokens | None:
        """The form in which a language reaches a system with these settings. Without any, it is raw."""
        if text is None:
            return None
        if text.lossless:
            return self.shared_tokens(language, "raw", ())
        known = Language.parse(language)
        corpora = (
            i for i in self.data.inputs if known.cased and i.base in text.truecase and language in i.sides
        )
        return self.shared_tokens(language, text.tokenizers.get(language) or known.tokenizer, tuple(corpora))

    @once
    def shared_tokens(self, language: str, tokenizer: str | ShellTokenizer, by: tuple[Input, ...]) -> Tokens:
        return Tokens(self, language, tokenizer, by)

    def metric(self, language: str) -> str:
        return self.recipe.text.metrics.get(language) or Language.parse(language).metric

    def raw(self, item: Input, language: str) -> Side:
        return Side(f"{item.name}.{language}", language, self.data.file(item, language), "prepare")

    @once
    def converted(self, side: Side, tokens: Tokens | None) -> Side:
        """A side in another form, with a step for each command on the way."""
        for kind, command in conversion(side.tokens, tokens):
            side = self.rewritten(kind, side, command)
        return replace(side, tokens=tokens)

    def rewritten(self, kind: str, side: Side, command: Shell) -> Side:
        body = self.graph.render("filter", command=command, source=side.file)
        about = f"{kind.capitalize()} {side.name}"
        step = self.graph.add(kind, f"{kind}.{side.name}", body, side.stage, about, ["text.txt"])
        return replace(side, file=step / "text.txt")

    @cached_property
    def trained_languages(self) -> list[str]:
        """The languages that get a tag. One that no model meets must not change any vocabulary."""
        pairs = [p for m in self.recipe.models.values() for p in (*m.train, *m.validate, *m.tests)]
        sides = [language for item in self.data.inputs if item.use == "train" for language in item.sides]
        return sorted({*sides, *(language for pair in pairs for language in (pair.source, pair.target))})

    def stage(self, side: Side, subwords: Subwords) -> str:
        """The stage in which a side is split into subwords, which may be learned later than `prepare`."""
        return self.graph.steps[subwords.dir].stage if side.stage == "prepare" else side.stage

    def learn(self, vocabulary: Vocabulary, sides: list[Side], toolkit: Toolkit, lossless: bool) -> Subwords:
        counts, files = f"{WORK}/counts.txt", [side.file for side in sides]
        count = self.graph.render("count", counts=counts, files=files, mixing=self.recipe.settings.mixing)
        learn = self.graph.render(
            "learn",
            toolkit,
            counts=counts,
            merges=vocabulary.merges,
            size=vocabulary.size,
            lossless=lossless,
            tags=[*map(tag, self.trained_languages), SYNTHETIC],
        )
        stage = next((side.stage for side in sides if side.stage != "prepare"), "prepare")
        about = f"Learn subwords from {', '.join(side.name for side in sides)}"
        name, body = f"vocabulary.{vocabulary.name}", joined("\n", [count, learn])
        step = self.graph.add(
            "vocabulary", name, body, stage, about, ["subwords", "vocabulary.txt"], [toolkit]
        )
        return Subwords(vocabulary.name, step, toolkit, lossless=lossless)

    @once
    def segment(self, subwords: Subwords, max_length: int | None = None) -> Shell:
        """The command from tokens to subwords. Given a length, it reports on the lines that are longer."""
        return self.graph.render(
            "segment",
            command=self.graph.render("segment", subwords.toolkit, subwords=subwords.dir, side=subwords.side),
            vocabulary=subwords.vocabulary,
            by_word=subwords.toolkit.description.by_word,
            max_length=max_length,
            report=max_length and f"{OUT}/report.json",
        )

    @once
    def desegment(self, subwords: Subwords) -> Shell:
        return self.graph.render(
            "desegment", subwords.toolkit, subwords=subwords.dir, lossless=subwords.lossless
        )

    @once
    def segmented(self, side: Side, subwords: Subwords, max_length: int, kind: str = "segment") -> Output:
        body = self.graph.render("filter", command=self.segment(subwords, max_length), source=side.file)
        name, makes = f"segment.{side.name}.{subwords.name}", ["text.txt", "report.json"]
        about = f"Split {side.name} into the subwords of {subwords.name}"
        step = self.graph.add(kind, name, body, self.stage(side, subwords), about, makes, [subwords.toolkit])
        return step / "text.txt"

    @once
    def check_round_trip(self, raw: Side, tokens: Tokens | None, subwords: Subwords, max_length: int) -> None:
        body = self.graph.render(
            "round-trip",
            segmented=self.segmented(self.converted(raw, tokens), subwords, max_length),
            desegment=self.desegment(subwords),
            detokenize=pipeline(tokens, None) or Shell("cat"),
            language=raw.language,
            metric=self.metric(raw.language),
            reference=raw.file,
        )
        name, about = (
            f"check-round-trip.{raw.name}.{subwords.name}",
            f"Check that {raw.name} survives preparation",
        )
        step = self.graph.add(
            "check", name, body, self.stage(raw, subwords), about, ["report.json"], [subwords.toolkit]
        )
        self.round_trips[step] = None
