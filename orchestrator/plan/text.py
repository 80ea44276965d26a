"""Preparation: tokenizing, truecasing and subwords, and the way back."""

from dataclasses import dataclass

from orchestrator.languages import Language
from orchestrator.plan.data import Data
from orchestrator.plan.graph import OUT, WORK, Graph
from orchestrator.plan.toolkits import Shell, Toolkit
from orchestrator.recipe.recipe import Recipe, Vocabulary
from orchestrator.recipe.settings import ShellTokenizer

SYNTHETIC = "<bt>"


def tag(language: str) -> str:
    return f"<2{language}>"


@dataclass(frozen=True)
class Side:
    """One language of a corpus, tokenized and truecased."""

    name: str
    language: str
    file: str
    stage: str
    raw: str | None = None  # the untokenized text, for a side of an input
    marked: bool = False


@dataclass(frozen=True)
class Subwords:
    """A learned vocabulary."""

    name: str
    dir: str

    @property
    def vocabulary(self) -> str:
        return f"{self.dir}/vocabulary.txt"


class Text:
    def __init__(self, recipe: Recipe, graph: Graph, data: Data, subwords: Toolkit) -> None:
        self.recipe = recipe
        self.settings = recipe.settings.text
        self.graph = graph
        self.data = data
        self.toolkit = subwords
        self.sides: dict[tuple[str, str], Side] = {}
        self.truecasers: dict[str, str | None] = {}
        self.spacings: dict[str, str | None] = {}
        self.segments: dict[tuple[str, str], str] = {}

    def tokenizer(self, language: str) -> str | ShellTokenizer:
        return self.settings.tokenizers.get(language) or Language.parse(language).tokenizer

    def metric(self, language: str) -> str:
        return self.settings.metrics.get(language) or Language.parse(language).metric

    def tokenize(self, language: str) -> Shell:
        return self.graph.render("tokenize", language=language, tokenizer=self.tokenizer(language))

    def detokenize(self, language: str, truecaser: str | None, spacing: str | None = None) -> Shell:
        """The command from tokens to text. `spacing` names a copy of the language's spacing model."""
        return self.graph.render(
            "detokenize",
            language=language,
            tokenizer=self.tokenizer(language),
            truecaser=truecaser,
            spacing=spacing or self.spacing(language),
        )

    def spacing(self, language: str) -> str | None:
        """The model of where spaces stand, learned from training text. Only Moses forgets them."""
        if language not in self.spacings:
            corpora = [i for i in self.recipe.inputs.values() if i.use == "train" and language in i.sides]
            self.spacings[language] = None
            if corpora and self.tokenizer(language) == "moses":
                files = [self.data.file(i.name, language) for i in corpora]
                directory = self.graph.add(
                    f"spacing.{language}",
                    self.graph.render("spacing", language=language, files=files),
                    kind="spacing",
                    stage="prepare",
                    about=f"Learn where spaces stand around punctuation in {language}",
                    makes=["spacing.json"],
                )
                self.spacings[language] = f"{directory}/spacing.json"
        return self.spacings[language]

    def segment(self, subwords: Subwords, report: str | None = None) -> Shell:
        return self.graph.render(
            "segment",
            command=self.graph.render("segment", self.toolkit, subwords=subwords.dir),
            vocabulary=subwords.vocabulary,
            by_word=self.toolkit.description.by_word,
            max_length=self.recipe.settings.network.max_length,
            report=report,
        )

    def desegment(self, subwords: Subwords) -> Shell:
        return self.graph.render("desegment", self.toolkit, subwords=subwords.dir)

    def filtered(self, kind: str, name: str, command: Shell, source: str, about: str) -> str:
        body = self.graph.render("filter", command=command, source=source)
        directory = self.graph.add(
            f"{kind}.{name}", body, kind=kind, stage="prepare", about=about, makes=["text.txt"], threads=0
        )
        return f"{directory}/text.txt"

    def tokenized(self, corpus: str, language: str) -> str:
        raw, name = self.data.file(corpus, language), f"{corpus}.{language}"
        return self.filtered("tokenize", name, self.tokenize(language), raw, f"Tokenize {name}")

    def truecaser(self, language: str) -> str | None:
        if language not in self.truecasers:
            corpora = [
                i
                for i in self.recipe.inputs.values()
                if i.base in self.settings.truecase and language in i.sides
            ]
            self.truecasers[language] = None
            if corpora and Language.parse(language).cased:
                directory = self.graph.add(
                    f"truecaser.{language}",
                    self.graph.render("truecaser", files=[self.tokenized(i.name, language) for i in corpora]),
                    kind="truecaser",
                    stage="prepare",
                    about=f"Learn the usual case of each word in {language}",
                    makes=["truecaser.txt"],
                    threads=0,
                )
                self.truecasers[language] = f"{directory}/truecaser.txt"
        return self.truecasers[language]

    def side(self, corpus: str, language: str) -> Side:
        """A side of an input."""
        if (corpus, language) not in self.sides:
            name, file = f"{corpus}.{language}", self.tokenized(corpus, language)
            if truecaser := self.truecaser(language):
                command = self.graph.render("truecase", truecaser=truecaser)
                file = self.filtered("truecase", name, command, file, f"Truecase {name}")
            self.sides[corpus, language] = Side(
                name, language, file, "prepare", self.data.file(corpus, language)
            )
        return self.sides[corpus, language]

    def learn(self, vocabulary: Vocabulary, sides: list[Side]) -> Subwords:
        counts = f"{WORK}/counts.txt"
        count = self.graph.render(
            "count", counts=counts, files=[s.file for s in sides], mixing=self.recipe.settings.mixing
        )
        learn = self.graph.render(
            "learn",
            self.toolkit,
            counts=counts,
            merges=vocabulary.merges,
            size=vocabulary.size,
            tags=[*map(tag, sorted(self.recipe.languages)), SYNTHETIC],
        )
        directory = self.graph.add(
            f"vocabulary.{vocabulary.name}",
            f"{count}\n{learn}",
            kind="vocabulary",
            stage="prepare",
            about=f"Learn subwords from {', '.join(side.name for side in sides)}",
            makes=["subwords", "vocabulary.txt"],
            toolkits=[self.toolkit],
            cost=5,
        )
        return Subwords(vocabulary.name, directory)

    def segmented(self, side: Side, subwords: Subwords) -> str:
        if (side.file, subwords.dir) not in self.segments:
            directory = self.graph.add(
                f"segment.{side.name}.{subwords.name}",
                self.graph.render(
                    "filter", command=self.segment(subwords, f"{OUT}/report.json"), source=side.file
                ),
                kind="segment",
                stage=side.stage,
                about=f"Split {side.name} into the subwords of {subwords.name}",
                makes=["text.txt", "report.json"],
                toolkits=[self.toolkit],
                threads=0,
            )
            self.segments[side.file, subwords.dir] = f"{directory}/text.txt"
        return self.segments[side.file, subwords.dir]

    def check_round_trip(self, side: Side, subwords: Subwords) -> None:
        self.graph.add(
            f"check-round-trip.{side.name}.{subwords.name}",
            self.graph.render(
                "round-trip",
                segmented=self.segmented(side, subwords),
                desegment=self.desegment(subwords),
                detokenize=self.detokenize(side.language, self.truecaser(side.language)),
                language=side.language,
                metric=self.metric(side.language),
                reference=side.raw,
            ),
            kind="check",
            stage="prepare",
            about=f"Check that {side.name} survives preparation",
            makes=["report.json"],
            toolkits=[self.toolkit],
        )
