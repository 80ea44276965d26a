"""Translating with any system, for back-translation and evaluation alike."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.plan import effort
from orchestrator.plan.decoders import Decoders
from orchestrator.plan.graph import OUT
from orchestrator.plan.shell import joined
from orchestrator.plan.text import Side, Tokens, tags
from orchestrator.recipe.recipe import Corpus, Leg, Program, System, models_of

if TYPE_CHECKING:
    from orchestrator.plan.replica import Replica


@dataclass(frozen=True)
class Task:
    """A side of a corpus to translate, and the legs that it goes through."""

    name: str  # of the result
    corpus: Corpus
    legs: list[Leg]


@dataclass(frozen=True)
class Passage:
    """One leg of a task, with its text in the form that the leg's system reads."""

    name: str  # of the result
    corpus: Corpus
    side: Side
    leg: Leg


class Translations:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph, self.texts = replica.recipe, replica.graph, replica.texts
        self.decoders = Decoders(replica)

    def tokens(self, system: System, language: str) -> Tokens | None:
        """The form in which a system reads and writes a language."""
        return self.texts.tokens(next((model.preparation for model in models_of(system)), None), language)

    def translate(self, names: list[str], stage: str, tasks: list[Task], bulk: bool) -> list[Side]:
        """Plan the first legs of all tasks, then the second, and so on, and return where each task ends.

        The legs that one system has in a round share its steps, so that it is loaded once. Those steps take
        the round's name from `names`, whose last serves for all further rounds.
        """
        sides: dict[int, Side] = {}
        for turn in range(max(len(task.legs) for task in tasks)):
            batches: dict[System, dict[int, Passage]] = {}
            for number, task in enumerate(tasks):
                for leg in task.legs[turn : turn + 1]:
                    tokens = self.tokens(leg.system, leg.source)
                    side = (
                        sides[number] if turn else self.replica.corpora.side(task.corpus, leg.source, tokens)
                    )
                    name = task.name
                    if turn + 1 < len(task.legs):  # other chains may begin alike, and share these steps
                        name = f"{leg.system.name}{self.replica.suffix}.{task.corpus.name}.{leg.target}"
                    batches.setdefault(leg.system, {})[number] = Passage(
                        name, task.corpus, self.texts.converted(side, tokens), leg
                    )
            for system, batch in batches.items():
                name, passages = names[min(turn, len(names) - 1)], list(batch.values())
                if all(turn + 1 < len(tasks[number].legs) for number in batch):
                    name = passages[0].name
                if isinstance(system, Program):
                    made = [self.run(system, stage, passage, bulk) for passage in passages]
                else:
                    made = self.decode(name, stage, passages, bulk)
                sides |= zip(batch, made, strict=True)
        return [sides[number] for number in range(len(tasks))]

    def run(self, system: Program, stage: str, passage: Passage, bulk: bool) -> Side:
        """Pipe raw text through the user's command."""
        commands, leg, source = self.texts.commands, passage.leg, passage.side
        word = commands.word(system.command, source=leg.source, target=leg.target)
        body, identity = (
            self.graph.render("pipe", command=word, folder=folder, nfc=bulk, source=source.file)
            for folder in (commands.folder(system.command), "")
        )
        about = f"Translate {source.name} into {leg.target} with {system.name}"
        step = self.graph.add(
            "translate",
            f"translate.{passage.name}",
            body,
            stage,
            about,
            ["text.txt"],
            threads=0,
            gpus=1,
            identity=identity,
        )
        return Side(passage.name, leg.target, step / "text.txt", stage)

    def decode(self, name: str, stage: str, passages: list[Passage], bulk: bool) -> list[Side]:
        """Translate with a trained model or an ensemble, which is loaded once for each shard."""
        leg = passages[0].leg
        decoder = self.decoders.decoder(leg, "bulk_decoder" if bulk else "test_decoder")
        first, model = decoder.first, decoder.first.model
        what = ", ".join(f"{passage.side.name} into {passage.leg.target}" for passage in passages)
        count = self.recipe.settings.shards if bulk else 1
        jobs = [
            (
                tags(model, p.leg.source, p.leg.target),
                self.texts.segmented(p.side, first.source, model.network.max_length),
            )
            for p in passages
        ]
        about = f"Tag and sort {what} for the decoder, without repeats"
        body = decoder.feed(f"{OUT}/text", jobs, count)
        text = name if bulk else f"{passages[0].side.name}.{first.source.name}"  # models share a test set's
        folder = self.graph.add("feed", f"feed.{text}", body, stage, about, ["text"]) / "text"
        targets, insist = [], not model.key  # only the baseline that a top-level `pretrained` adds has no key
        for shard in range(1, count + 1):
            source, target = folder / f"source.{shard}.txt", f"{OUT}/target.txt"
            decode = decoder.decode(source, target, self.replica.sampling_seed(shard), insist)
            step = self.graph.add(
                "translate",
                f"translate.{name}" + f".{shard}" * (count > 1),
                joined("\n", [decode, self.graph.render("same-lines", source=source, target=target)]),
                stage,
                f"Translate {what} with {leg.system.name}{self.replica.suffix}"
                + f" ({shard} of {count})" * (count > 1),
                ["target.txt"],
                [decoder.toolkit],
                threads=model.training.threads,
                gpus=1,
                cost=15 if bulk else None,
                counted=[source, target],
                effort=effort.of_translation(leg, (p.corpus for p in passages), count),
            )
            targets.append(step / "target.txt")
        files = [f"{number}.{passage.leg.target}.txt" for number, passage in enumerate(passages)]
        body, about = (
            decoder.collect(folder, targets, files, bulk),
            "Put the translations in order, and join their subwords",
        )
        step = self.graph.add("collect", f"collect.{name}", body, stage, about, files, [first.target.toolkit])
        return [
            Side(p.name, p.leg.target, step / file, stage, self.tokens(leg.system, p.leg.target))
            for p, file in zip(passages, files, strict=True)
        ]
