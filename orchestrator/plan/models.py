"""Corpora and models, which derive from one another: samples, translations, mixtures and trainings."""

from dataclasses import replace

from orchestrator.plan.decoding import Decoders, Job, Network
from orchestrator.plan.graph import OUT, Graph
from orchestrator.plan.text import SYNTHETIC, Side, Subwords, Text, tag
from orchestrator.plan.toolkits import Shell
from orchestrator.recipe.recipe import Model, Pair, Recipe, Sample, Translation
from orchestrator.recipe.settings import Mixing
from orchestrator.recipe.soundness import setting_key


class Models:
    """Plans what the recipe names, on demand, for one seed. Steps that no seed affects are shared by hash."""

    def __init__(self, recipe: Recipe, graph: Graph, text: Text, decoders: Decoders, seed: int) -> None:
        self.recipe = recipe
        self.settings = recipe.settings
        self.graph = graph
        self.text = text
        self.decoders = decoders
        self.trainer = decoders.trainer
        self.seed = seed
        self.suffix = "" if seed == self.settings.seeds[0] else f".seed{seed}"
        self.corpora: dict[str, dict[str, Side]] = {}
        self.vocabularies: dict[str, Subwords] = {}
        self.networks: dict[str, Network] = {}

    def side(self, corpus: str, language: str) -> Side:
        if corpus in self.recipe.inputs:
            return self.text.side(corpus, language)
        derived = self.recipe.corpora[corpus]
        if isinstance(derived, Translation) and language not in derived.into:
            return self.side(derived.of, language)
        if corpus not in self.corpora:
            sides = self.sample(derived) if isinstance(derived, Sample) else self.translation(derived)
            self.corpora[corpus] = {side.language: side for side in sides}
        return self.corpora[corpus][language]

    def sample(self, corpus: Sample) -> list[Side]:
        sides = [self.side(corpus.of, language) for language in self.recipe.sides(corpus.of)]
        directory = self.graph.add(
            f"sample.{corpus.name}{self.suffix}",
            self.graph.render(
                "clean",
                sides={side.language: side.file for side in sides},
                held_out=[],
                exclude=[],
                filter=corpus.filter,
                lines=corpus.lines,
                seed=self.settings.data_seed,
            ),
            kind="sample",
            stage=corpus.stage,
            about=f"Select {corpus.name} from {corpus.of}",
            makes=[*(f"{side.language}.txt" for side in sides), "report.json"],
            threads=0,
        )
        name = corpus.name + self.suffix
        return [
            Side(
                f"{name}.{s.language}",
                s.language,
                f"{directory}/{s.language}.txt",
                corpus.stage,
                marked=s.marked,
            )
            for s in sides
        ]

    def translation(self, corpus: Translation) -> list[Side]:
        name, source = corpus.name + self.suffix, self.side(corpus.of, corpus.source)
        jobs = [Job(f"{name}.{language}", source, language) for language in corpus.into]
        sides = self.decoders.translate(
            name, corpus.stage, self.network(corpus.model), jobs, corpus.decoding, bulk=True
        )
        return [replace(side, marked=corpus.mark) for side in sides]

    def subwords(self, name: str) -> Subwords:
        if name not in self.vocabularies:
            vocabulary = self.recipe.vocabularies[name]
            self.vocabularies[name] = self.text.learn(
                vocabulary, [self.side(*side) for side in vocabulary.learn]
            )
        return self.vocabularies[name]

    def mixture(self, model: Model, folder: str, pairs: tuple[Pair, ...], mixing: Mixing | None) -> Shell:
        parts = []
        for pair in pairs:
            source, target = self.side(pair.corpus, pair.source), self.side(pair.corpus, pair.target)
            source_file = self.text.segmented(source, self.subwords(model.source_vocabulary))
            target_file = self.text.segmented(target, self.subwords(model.target_vocabulary))
            tags = tag(pair.target) + (f" {SYNTHETIC}" if source.marked else "")
            parts.append((f"{pair.source}-{pair.target}", tags, source_file, target_file))
        return self.graph.render(
            "mix", folder=f"{OUT}/{folder}", parts=parts, mixing=mixing, settings=self.settings
        )

    def mix(self, model: Model) -> str:
        for pair in model.validate:
            if (reference := self.side(pair.corpus, pair.target)).raw:
                self.text.check_round_trip(reference, self.subwords(model.target_vocabulary))
        train = self.mixture(model, "train", model.train, model.mixing)
        dev = self.mixture(model, "dev", model.validate, None)
        return self.graph.add(
            f"mix.{model.name}{self.suffix}",
            f"{train}\n{dev}",
            kind="mix",
            stage=model.stage,
            about=f"Tag and shuffle {', '.join(map(str, model.train))}",
            makes=["train", "dev"],
            threads=0,
        )

    def network(self, name: str) -> Network:
        if name not in self.networks:
            self.networks[name] = self.train(self.recipe.models[name])
        return self.networks[name]

    def train(self, model: Model) -> Network:
        training, name = model.training, model.name + self.suffix
        self.check_honoured(model)
        parent = self.network(model.parent) if model.parent else None
        source, target = self.subwords(model.source_vocabulary), self.subwords(model.target_vocabulary)
        data = self.mix(model)
        values = {
            "data": data,
            "source_vocabulary": source.vocabulary,
            "target_vocabulary": target.vocabulary,
            "network": self.settings.network,
            "training": training,
        }
        prepared = None
        if self.trainer.does("prepare"):
            prepared = self.graph.add(
                f"binarize.{name}",
                self.graph.render("prepare", self.trainer, **values),
                kind="binarize",
                stage=model.stage,
                about=f"Put the mixture into the format of {self.trainer.name}",
                makes=["data"],
                toolkits=[self.trainer],
                cost=3,
            )
        body = self.graph.render(
            "train",
            self.trainer,
            prepared=prepared and f"{prepared}/data",
            parent=parent and f"{parent.dir}/model",
            seed=self.seed,
            flags=training.flags.get(self.trainer.name, []),
            **values,
        )
        directory = self.graph.add(
            name,
            body,
            kind="train",
            stage=model.stage,
            about=f"Fine-tune {parent.name} into {name}" if parent else f"Train {name} from scratch",
            makes=["model", "metrics.jsonl"],
            toolkits=[self.trainer],
            threads=training.threads,
            gpus=training.gpus,
            cost=5 + (training.max_updates or 100_000) / 30,
        )
        self.graph.links[f"models/{name}"] = f"{directory}/model"
        return Network(model, name, directory, source, target, f"{data}/dev/source.txt")

    def check_honoured(self, model: Model) -> None:
        error, training = self.recipe.document.error, model.training
        if refused := self.trainer.refused("training", training):
            raise error(setting_key(self.recipe, model, refused[0]), refused[1])
        if training.flags and self.trainer.name not in training.flags:
            message = (
                f"these flags are not for {self.trainer.name}. Add its own, or `{self.trainer.name}: []`."
            )
            raise error(setting_key(self.recipe, model, "flags"), message)
