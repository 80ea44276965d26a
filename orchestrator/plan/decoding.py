"""Translating with a trained model: by its own toolkit, or by a decoder that it is converted for."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.plan.graph import OUT, Graph
from orchestrator.plan.text import Side, Subwords, Text, tag
from orchestrator.plan.toolkits import Shell, Toolkit
from orchestrator.recipe.recipe import Model, Recipe
from orchestrator.recipe.settings import Decoding

CHECK_LINES = 100  # dev pairs on which a converted model must agree with the original


@dataclass(frozen=True)
class Network:
    """A trained model, with what it takes to use it."""

    model: Model
    name: str
    dir: str
    source: Subwords
    target: Subwords
    dev: str  # tagged dev sentences, with their references in target.txt beside them


@dataclass(frozen=True)
class Job:
    name: str
    side: Side
    into: str


class Decoders:
    def __init__(self, recipe: Recipe, graph: Graph, text: Text, trainer: Toolkit) -> None:
        self.settings = recipe.settings
        self.error = recipe.document.error
        self.graph = graph
        self.text = text
        self.trainer = trainer

    def command(self, toolkit: Toolkit, model: str, decoding: Decoding, source: str, target: str) -> Shell:
        values = {"model": model, "decoding": decoding, "source": source, "target": target}
        return self.graph.render("translate", toolkit, network=self.settings.network, **values)

    def choose(self, setting: str, network: Network, decoding: Decoding) -> Toolkit:
        """The decoder that a setting names, or the toolkit's own where the other would differ from it."""
        reason = f"{setting} is 'toolkit'."
        if (name := getattr(self.settings, setting)) != "toolkit":
            decoder = self.graph.toolkits[name]
            refused = decoder.refused("network", self.settings.network) or decoder.refused(
                "decoding", decoding
            )
            if self.trainer.name not in decoder.description.converts:
                reason = f"{name} cannot load the models of {self.trainer.name}."
            elif network.model.training.flags.get(self.trainer.name):
                reason = f"training.flags may change the network in ways that {name} does not know."
            elif refused:
                reason = refused[1]
            else:
                return decoder
            self.graph.note(f"{setting}: {self.trainer.name} translates instead, since {reason}")
        if refused := self.trainer.refused("decoding", decoding):
            bulk = setting == "bulk_decoder" and refused[0] in self.settings.bulk_decoding.model_fields_set
            key = ("bulk_decoding" if bulk else "decoding", refused[0])
            what = "corpora" if setting == "bulk_decoder" else "test sets"
            raise self.error(key, f"{refused[1]} It translates the {what}, since {reason}")
        return self.trainer

    def converted(self, network: Network, decoder: Toolkit) -> str:
        """Convert a model, and have both toolkits score some dev pairs to show that they agree."""
        body = self.graph.render(
            "convert",
            decoder,
            model=f"{network.dir}/model",
            network=self.settings.network,
            dev_source=network.dev,
            dev_target=PurePosixPath(network.dev).with_name("target.txt"),
            lines=CHECK_LINES,
        )
        return self.graph.add(
            f"convert.{network.name}",
            body,
            kind="convert",
            stage=network.model.stage,
            about=f"Convert {network.name} for {decoder.name}, and compare the two decoders",
            makes=["model"],
            toolkits=[self.trainer, decoder],
            threads=network.model.training.threads,
            cost=3,
        )

    def translate(
        self, name: str, stage: str, network: Network, jobs: list[Job], decoding: Decoding, bulk: bool
    ) -> list[Side]:
        """Translate all jobs with one loading of the model for each shard, and return a side for each."""
        decoder = self.choose("bulk_decoder" if bulk else "test_decoder", network, decoding)
        model = network.dir if decoder is self.trainer else self.converted(network, decoder)
        what = ", ".join(f"{job.side.name} into {job.into}" for job in jobs)
        count = self.settings.shards if bulk else 1
        sources = [(tag(job.into), self.text.segmented(job.side, network.source)) for job in jobs]
        feed = self.graph.add(
            f"feed.{name}",
            self.graph.render(
                "feed", folder=f"{OUT}/text", jobs=sources, shards=count, settings=self.settings
            ),
            kind="feed",
            stage=stage,
            about=f"Tag and sort {what} for the decoder, without repeats",
            makes=["text"],
            threads=0,
        )
        targets = []
        for shard in range(1, count + 1):
            source, target = f"{feed}/text/source.{shard}.txt", f"{OUT}/target.txt"
            command = self.command(decoder, f"{model}/model", decoding, source, target)
            directory = self.graph.add(
                f"translate.{name}" + (f".{shard}" if count > 1 else ""),
                f"{command}\n{self.graph.render('same-lines', source=source, target=target)}",
                kind="translate",
                stage=stage,
                about=f"Translate {what} with {network.name}"
                + (f" ({shard} of {count})" if count > 1 else ""),
                makes=["target.txt"],
                toolkits=[decoder],
                threads=network.model.training.threads,
                gpus=1,
                counted=[source, target],
                cost=15 if bulk else 5,
            )
            targets.append(f"{directory}/target.txt")
        files = [f"{n}.{job.into}.txt" for n, job in enumerate(jobs)]
        directory = self.graph.add(
            f"collect.{name}",
            self.graph.render(
                "collect",
                feed=f"{feed}/text",
                targets=targets,
                files=files,
                bulk=bulk,
                desegment=self.text.desegment(network.target),
            ),
            kind="collect",
            stage=stage,
            about="Put the translations back in order, and join their subwords",
            makes=files,
            toolkits=[self.text.toolkit],
        )
        return [
            Side(job.name, job.into, f"{directory}/{file}", stage)
            for job, file in zip(jobs, files, strict=True)
        ]
