"""The corpora that derive from others: samples, translations and what the user's commands make."""

from dataclasses import replace
from typing import TYPE_CHECKING

from orchestrator.plan.graph import once
from orchestrator.plan.shell import Output
from orchestrator.plan.text import Side, Tokens
from orchestrator.plan.translating import Task
from orchestrator.recipe.recipe import Corpus, Input, Rewriting, Sample, Translation

if TYPE_CHECKING:
    from orchestrator.plan.replica import Replica


class Corpora:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph, self.texts = replica.recipe, replica.graph, replica.texts
        self.rewritten: list[Output] = []  # training text from commands, which may hold lines of their own
        # Samples are chosen by the tokens of these settings.
        self.text = None if self.recipe.settings.pretrained else self.recipe.text

    @once
    def side(self, corpus: Corpus, language: str, tokens: Tokens | None) -> Side:
        """One language of a corpus, in the form asked for. Real text is never detokenized on the way."""
        if isinstance(corpus, Sample):
            return self.sampled(corpus, language, tokens)
        if isinstance(corpus, Input):
            side = self.texts.raw(corpus, language)
        elif isinstance(corpus, Rewriting):
            like = self.side(corpus.of, language, None)
            side = self.named(corpus, like, self.rewriting(corpus) / f"{language}.txt")
        else:
            assert isinstance(corpus, Translation)
            if language not in corpus.legs:
                return self.side(corpus.of, language, tokens)
            side = self.translation(corpus)[language]
        return self.texts.converted(side, tokens)

    def named(self, corpus: Corpus, side: Side, file: Output) -> Side:
        name = f"{corpus.name}{self.replica.suffix}.{side.language}"
        return replace(side, name=name, file=file, stage=corpus.stage)

    @once
    def sample(self, corpus: Sample) -> Output:
        """Choose the rows once, by the recipe's own tokens, so that every system gets the same ones."""
        sides = {x: self.side(corpus.of, x, self.texts.tokens(self.text, x)).file for x in corpus.sides}
        body = self.texts.data.cleaning(sides, corpus.filter, corpus.lines)
        name, about = (
            f"sample.{corpus.name}{self.replica.suffix}",
            f"Select {corpus.name} from {corpus.of.name}",
        )
        makes = [*(f"{language}.txt" for language in sides), "rows.npy", "report.json"]
        return self.graph.add("sample", name, body, corpus.stage, about, makes)

    def sampled(self, corpus: Sample, language: str, tokens: Tokens | None) -> Side:
        whole, step = self.side(corpus.of, language, tokens), self.sample(corpus)
        if tokens is self.texts.tokens(self.text, language):
            return self.named(corpus, whole, step / f"{language}.txt")
        pick = self.graph.render("pick", rows=step / "rows.npy")
        return self.texts.rewritten("pick", self.named(corpus, whole, whole.file), pick)

    @once
    def translation(self, corpus: Translation) -> dict[str, Side]:
        name = corpus.name + self.replica.suffix
        tasks = [Task(f"{name}.{language}", corpus.of, legs) for language, legs in corpus.legs.items()]
        sides = self.replica.translations.translate([name], corpus.stage, tasks, bulk=True)
        return {side.language: replace(side, marked=corpus.mark) for side in sides}

    @once
    def rewriting(self, corpus: Rewriting) -> Output:
        """Run the user's command on raw text. Training text is then cleaned of dev and test lines again."""
        commands, data, name = self.texts.commands, self.texts.data, corpus.name + self.replica.suffix
        files = {language: self.side(corpus.of, language, None).file for language in corpus.sides}
        values = {
            "command": commands.word(corpus.command),
            "sides": {language: files[language] for language in corpus.columns},
            "kept": {language: file for language, file in files.items() if language not in corpus.columns},
        }
        makes = [*(f"{language}.txt" for language in files), "report.json"]
        step = self.graph.add(
            "run",
            f"run.{name}",
            self.graph.render("run", folder=commands.folder(corpus.command), **values),
            corpus.stage,
            f"Run your command on {corpus.of.name}",
            makes,
            identity=self.graph.render("run", folder="", **values),
        )
        if corpus.use != "train":
            return step
        body = data.cleaning({x: step / f"{x}.txt" for x in files}, held_out=data.held_out)
        about = f"Remove from {corpus.name} what is empty, or in a dev or test set"
        self.rewritten.append(self.graph.add("clean", f"clean.{name}", body, corpus.stage, about, makes))
        return self.rewritten[-1]
