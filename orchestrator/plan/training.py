"""Training a model: its subwords, its mixture of corpora, and the toolkit's commands."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from orchestrator.messages import suggest
from orchestrator.plan import effort
from orchestrator.plan.graph import OUT, once
from orchestrator.plan.plan import with_needs
from orchestrator.plan.pretrained import Downloads
from orchestrator.plan.shell import Output, Shell, joined
from orchestrator.plan.text import Side, Subwords, tag_position, tags
from orchestrator.plan.toolkits import Toolkit
from orchestrator.recipe.document import Key
from orchestrator.recipe.pretrained import UNUSED
from orchestrator.recipe.recipe import Corpus, Input, Model, Pair, Translation, Vocabulary

if TYPE_CHECKING:
    from orchestrator.plan.replica import Replica


@dataclass(frozen=True, eq=False)
class Weights:
    """A model as trained for one seed, with what it takes to use it."""

    model: Model
    name: str
    dir: Output
    toolkit: Toolkit
    source: Subwords
    target: Subwords
    dev: Output | None  # the folder of its tagged dev pairs, if it was trained here


def data_of(model: Model) -> object:
    return model.train, model.validate, model.vocabularies


class Trainings:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph, self.texts = replica.recipe, replica.graph, replica.texts
        self.downloads = Downloads(self.texts)

    def side(self, model: Model, corpus: Corpus, language: str) -> Side:
        return self.replica.corpora.side(corpus, language, self.texts.tokens(model.preparation, language))

    def toolkit(self, name: str, operation: str, key: Key) -> Toolkit:
        """The toolkit that a setting names, which must be one that has this operation."""
        if name not in (choices := self.graph.toolkits.able(operation)):
            raise self.recipe.document.error(key, f"'{name}' is not a choice here. {suggest(name, choices)}")
        return self.graph.toolkits[name]

    def trainer(self, model: Model) -> Toolkit:
        """A model's toolkit, once it is sure to honour the model's settings."""
        trainer = self.toolkit(model.toolkit, "fetch" if model.pretrained else "train", model.toolkit_key)
        if trainer.does("fetch") and not model.pretrained:
            message = f"{trainer.name} only fine-tunes. Name the model to start from with `pretrained`."
            raise self.recipe.document.error(model.toolkit_key, message)
        for name, section in (("network", model.network), ("training", model.training)):
            if refused := trainer.refused(name, section):
                raise section.error(*refused)
        if (flags := model.training.flags) and trainer.name not in flags:
            message = f"these flags are not for {trainer.name}. Add its own, or `{trainer.name}: []`."
            raise model.training.error("flags", message)
        return trainer

    @once
    def subwords(self, root: Model, vocabulary: Vocabulary) -> Subwords:
        text = root.text
        name = "sentencepiece" if text.lossless else text.subwords or self.trainer(root).description.subwords
        for unused in ("tokenizers", "truecase", "subwords") if text.lossless else ():
            if getattr(text, unused) and text.is_users(unused):
                self.graph.note(f"a model with text.lossless does not use text.{unused}.")
        toolkit = self.toolkit(name, "learn", text.key("subwords"))
        sides = [self.side(root, *side) for side in vocabulary.learn]
        return self.texts.learn(vocabulary, sides, toolkit, text.lossless)

    def mixture(self, model: Model, folder: str, pairs: tuple[Pair, ...], *subwords: Subwords) -> Shell:
        parts, limit = [], model.network.max_length
        for pair in pairs:
            sides = [self.side(model, pair.corpus, language) for language in (pair.source, pair.target)]
            files = [self.texts.segmented(*each, limit) for each in zip(sides, subwords, strict=True)]
            parts.append(
                (
                    f"{pair.source}-{pair.target}",
                    tags(model, pair.source, pair.target, sides[0].marked),
                    *files,
                )
            )
        return self.graph.render(
            "mix",
            folder=f"{OUT}/{folder}",
            parts=parts,
            max_length=limit,
            tag_position=tag_position(model),
            seed=self.recipe.settings.data_seed,
            **{"mixing": model.mixing, "weights": model.weights} if folder == "train" else {"mixing": None},
        )

    @cached_property
    def sharers(self) -> Counter[object]:
        return Counter(map(data_of, self.recipe.models.values()))

    def data_name(self, model: Model, target: Subwords) -> str:
        """Name data after its model, or after its corpora if others share it, since `--only` may pick any."""
        corpora = "-".join(dict.fromkeys(pair.corpus.base for pair in model.train))
        name = f"{corpora}.{target.name}" if self.sharers[data_of(model)] > 1 else model.name
        return name + self.replica.suffix

    def mix(self, model: Model, name: str, source: Subwords, target: Subwords) -> Output:
        for pair in model.validate:
            self.check_reference(model, pair.corpus, pair.target, target)
        train = self.mixture(model, "train", model.train, source, target)
        dev = self.mixture(model, "dev", model.validate, source, target)
        about = f"Tag and shuffle {', '.join(map(str, model.train))}"
        return self.graph.add(
            "mix", f"mix.{name}", joined("\n", [train, dev]), model.stage, about, ["train", "dev"]
        )

    def check_reference(self, model: Model, corpus: Corpus, language: str, subwords: Subwords) -> None:
        """Check that a dev reference survives preparation, if it is the text of an input."""
        while isinstance(corpus, Translation) and language not in corpus.legs:
            corpus = corpus.of
        # Every training waits for every check, so no check may wait for a training.
        late = any(self.graph.steps[s].traits.trains for s in with_needs(self.graph.steps, [subwords.dir]))
        if isinstance(corpus, Input) and not late:
            raw, tokens = self.texts.raw(corpus, language), self.texts.tokens(model.preparation, language)
            self.texts.check_round_trip(raw, tokens, subwords, model.network.max_length)

    def as_it_is(self, model: Model) -> Weights:
        """A pretrained model. Its references are split too, which tells how much of them it cannot write."""
        toolkit = self.toolkit(model.toolkit, "fetch", model.toolkit_key)
        if names := [f"{s}.{n}" for s in UNUSED for n in sorted(UNUSED[s]) if getattr(model, s).is_users(n)]:
            self.graph.note(f"a pretrained model brings its own, and does not use {', '.join(names)}.")
        source, target = self.downloads.adopt(model, toolkit)
        for test in model.tests:
            reference = self.side(model, test.corpus, test.target)
            self.texts.segmented(reference, target, model.network.max_length, "coverage")
        return Weights(model, model.name, self.downloads.fetch(model, toolkit), toolkit, source, target, None)

    @once
    def train(self, model: Model) -> Weights:
        if not model.train:
            return self.as_it_is(model)
        trainer, training, name = self.trainer(model), model.training, model.name + self.replica.suffix
        parent = self.train(model.parent) if model.parent else None
        if parent and model.pretrained:
            texts = [self.side(model, p.corpus, x) for p in model.train for x in (p.source, p.target)]
            source, target = self.downloads.extend(model, name, parent.source, texts)
        else:
            source, target = (self.subwords(model.root, vocabulary) for vocabulary in model.vocabularies)
        data = self.mix(model, data_name := self.data_name(model, target), source, target)
        sides = (self.side(model, pair.corpus, pair.target) for pair in model.train)
        targets = [self.texts.segmented(side, target, model.network.max_length).step for side in sides]
        values = {
            "data": data,
            "source_vocabulary": source.vocabulary,
            "target_vocabulary": target.vocabulary,
            "network": model.network,
            "training": training,
        }
        prepared = None
        if trainer.does("prepare"):
            body, about = (
                self.graph.render("prepare", trainer, **values),
                f"Put the mixture into the format of {trainer.name}",
            )
            prepared = self.graph.add(
                "binarize", f"binarize.{data_name}", body, model.stage, about, ["data"], [trainer]
            )
        body = self.graph.render(
            "train",
            trainer,
            prepared=prepared and prepared / "data",
            parent=parent and parent.dir / "model",
            subwords=source.dir,
            parent_subwords=parent and parent.source.dir,
            seed=self.replica.seed,
            flags=training.flags.get(trainer.name, []),
            **values,
        )
        step = self.graph.add(
            "train",
            name,
            body,
            model.stage,
            f"Fine-tune {parent.name} into {name}" if parent else f"Train {name} from scratch",
            ["model", "metrics.jsonl"],
            [trainer],
            threads=training.threads,
            gpus=training.gpus,
            cost=5 + (training.max_updates or 100_000) / 30,
            effort=effort.of_training(model, targets),
        )
        self.graph.links[f"models/{name}"] = step / "model"
        return Weights(model, name, step, trainer, source, target, data / "dev")
