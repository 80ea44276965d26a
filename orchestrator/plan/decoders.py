"""What decodes a trained model or an ensemble: its own toolkit, or one that it is converted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.plan.graph import once
from orchestrator.plan.shell import Output, Shell
from orchestrator.plan.text import Texts, tag_position
from orchestrator.plan.toolkits import Toolkit
from orchestrator.plan.training import Weights
from orchestrator.recipe.recipe import Ensemble, Leg, models_of
from orchestrator.recipe.settings import Decoding

if TYPE_CHECKING:
    from orchestrator.plan.replica import Replica

CHECK_LINES = 100  # dev pairs on which a converted model must agree with the original


@dataclass(frozen=True)
class Decoder:
    """The commands between segmented text and a translation's tokens, for steps and for exports alike."""

    texts: Texts
    first: Weights  # the others of an ensemble have the same text and subwords
    toolkit: Toolkit
    models: list[Output]
    decoding: Decoding

    def feed(self, folder: str, jobs: Sequence[tuple[str, str]], shards: int = 1) -> Shell:
        """Each job is the tags and a file."""
        model = self.first.model
        limits = {"max_length": model.network.max_length, "tag_position": tag_position(model)}
        return self.texts.graph.render("feed", folder=folder, jobs=jobs, shards=shards, **limits)

    def decode(self, source: str, target: str, seed: int, insist: bool = False) -> Shell:
        """With `insist`, a pretrained model tries even the languages that it does not know."""
        return self.texts.graph.render(
            "translate",
            self.toolkit,
            model=self.models if len(self.models) > 1 else self.models[0],
            network=self.first.model.network,
            decoding=self.decoding,
            source=source,
            target=target,
            seed=seed,
            insist=insist,
        )

    def collect(self, folder: str, targets: Sequence[str], files: list[str], bulk: bool = False) -> Shell:
        values = {"feed": folder, "targets": targets, "files": files, "bulk": bulk}
        return self.texts.graph.render("collect", desegment=self.texts.desegment(self.first.target), **values)


class Decoders:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.recipe, self.graph = replica.recipe, replica.graph

    def decoder(self, leg: Leg, setting: str, wanted: bool = True) -> Decoder:
        """`setting` is `bulk_decoder` or `test_decoder`. Unless `wanted`, it serves only where it must."""
        models = models_of(leg.system)
        seeds = (
            self.replica.siblings if isinstance(leg.system, Ensemble) and len(models) == 1 else [self.replica]
        )
        members = [replica.trainings.train(model) for model in models for replica in seeds]
        first = members[0]
        if len(members) > 1 and not first.toolkit.description.ensembles:
            message = f"{first.toolkit.name} cannot decode with several models at once."
            raise self.recipe.document.error((*leg.system.key, "ensemble"), message)
        if len({(member.source.dir, member.target.dir) for member in members}) > 1:
            message = "these models cannot decode together, since each seed learns its own subwords."
            raise self.recipe.document.error((*leg.system.key, "ensemble"), message)
        if leg.decoding.top_k and not leg.decoding.sampling and "sampling" in leg.decoding.model_fields_set:
            raise leg.decoding.error("sampling", "`top_k` is set too, which samples. Set that to null.")
        converts = first.toolkit.description.converts  # its own models, if it has no other way to decode
        needless = (not wanted or converts) and not first.toolkit.refused("decoding", leg.decoding)
        toolkit = first.toolkit if needless else self.choose(setting, members, leg.decoding)
        steps = [self.converted(first, toolkit)] if toolkit.description.converts else [m.dir for m in members]
        return Decoder(self.replica.texts, first, toolkit, [step / "model" for step in steps], leg.decoding)

    def choose(self, setting: str, members: list[Weights], decoding: Decoding) -> Toolkit:
        """The decoder that a setting names, or the toolkit's own where the other would differ from it."""
        model, trainer = members[0].model, members[0].toolkit
        reason = f"{setting} is 'toolkit'."
        if (name := getattr(self.recipe.settings, setting)) != "toolkit":
            other = self.graph.toolkits[name]
            refused = other.refused("network", model.network) or other.refused("decoding", decoding)
            if trainer.name not in other.description.converts:
                reason = f"{name} cannot load the models of {trainer.name}."
            elif len(members) > 1:
                reason = f"{name} cannot decode an ensemble."
            elif model.training.flags.get(trainer.name):
                reason = f"training.flags may change the network in ways that {name} does not know."
            elif refused:
                reason = refused[1]
            else:
                return other
            self.graph.note(f"{setting}: {trainer.name} translates instead, since {reason}")
        if refused := trainer.refused("decoding", decoding):
            what = "corpora" if setting == "bulk_decoder" else "test sets"
            raise decoding.error(refused[0], f"{refused[1]} It translates the {what}, since {reason}")
        return trainer

    @once
    def converted(self, weights: Weights, decoder: Toolkit) -> Output:
        """Convert a model, and have both toolkits score some dev pairs to show that they agree."""
        model = weights.model
        body = self.graph.render(
            "convert",
            decoder,
            model=weights.dir / "model",
            network=model.network,
            subwords=weights.source.dir,
            dev_source=weights.dev and weights.dev / "source.txt",
            dev_target=weights.dev and weights.dev / "target.txt",
            lines=CHECK_LINES,
        )
        about = f"Convert {weights.name} for {decoder.name}, and compare the two decoders"
        name, toolkits, threads = (
            f"convert.{weights.name}",
            [weights.toolkit, decoder],
            model.training.threads,
        )
        return self.graph.add("convert", name, body, model.stage, about, ["model"], toolkits, threads=threads)
