"""What an exported model holds: copies of some outputs, and the commands of the evaluation to run on them."""

from orchestrator.plan.decoding import Decoders, Network
from orchestrator.plan.graph import OUT, WORK
from orchestrator.plan.plan import EXPORT_SCRATCH, Export
from orchestrator.plan.text import Subwords, tag
from orchestrator.plan.toolkits import Shell, Toolkit
from orchestrator.recipe.settings import ShellTokenizer

SOURCE, TARGET = Subwords("source", "source"), Subwords("target", "target")


class Exports:
    """All exported folders have one layout, so that each script is rendered once for a whole plan."""

    def __init__(self, decoders: Decoders) -> None:
        self.decoders = decoders
        self.settings = decoders.settings
        self.graph = decoders.graph
        self.text = decoders.text
        self.scripts: dict[str, str] = {}

    def plan(self, network: Network) -> Export:
        """Say what to copy and run. A model that is never tested is not converted for `test_decoder`."""
        model, decoder, directory = network.model, self.decoders.trainer, network.dir
        if model.tests:
            decoder = self.decoders.choose("test_decoder", network, self.settings.decoding)
        if decoder is not self.decoders.trainer:
            directory = self.decoders.converted(network, decoder)
        # Not the languages of its parents: a fine-tuned model soon forgets them.
        pairs, pivot = [*model.train, *model.tests], [model.through] if model.through else []
        sources = sorted({*(pair.source for pair in pairs), *pivot})
        targets = sorted({*(pair.target for pair in pairs), *pivot})
        languages = sorted({*sources, *targets})

        copies = {"model": f"{directory}/model"}
        for place, learned in ((SOURCE, network.source), (TARGET, network.target)):
            copies |= {f"{place.dir}/{n}": f"{learned.dir}/{n}" for n in self.graph.steps[learned.dir].makes}
        for language in languages:
            if truecaser := self.truecaser(language):
                copies[truecaser] = str(self.text.truecasers[language])
        copies |= {copy: str(self.text.spacing(n)) for n in targets if (copy := self.spacing(n))}
        scripts = {"translate.sh": self.translate(decoder)}
        scripts |= {f"tokenize.{language}.sh": self.tokenize(language) for language in sources}
        scripts |= {f"detokenize.{language}.sh": self.detokenize(language) for language in targets}
        return Export(
            sources=sources,
            targets=targets,
            copies=copies,
            scripts=scripts,
            toolkits=list(dict.fromkeys([decoder.dir, self.text.toolkit.dir])),
            threads=model.training.threads,
            own_tokenizers=[n for n in languages if isinstance(self.text.tokenizer(n), ShellTokenizer)],
        )

    def truecaser(self, language: str) -> str | None:
        return f"truecasers/{language}.txt" if self.text.truecasers.get(language) else None

    def spacing(self, language: str) -> str | None:
        return f"spacing/{language}.json" if self.text.spacing(language) else None

    def tokenize(self, language: str) -> str:
        if (name := f"tokenize.{language}") not in self.scripts:
            truecaser = self.truecaser(language)
            truecase = truecaser and self.graph.render("truecase", truecaser=truecaser)
            self.render(name, "export-tokenize", tokenize=self.text.tokenize(language), truecase=truecase)
        return name

    def detokenize(self, language: str) -> str:
        if (name := f"detokenize.{language}") not in self.scripts:
            command = self.text.detokenize(language, self.truecaser(language), self.spacing(language))
            self.render(name, "export-detokenize", detokenize=command)
        return name

    def translate(self, decoder: Toolkit) -> str:
        if (name := f"translate.{decoder.name}") not in self.scripts:
            folder, segmented = f"{OUT}/text", f"{WORK}/segmented.txt"
            source, target = f"{folder}/source.1.txt", f"{folder}/target.txt"
            jobs = [(Shell(f'"{tag("$1")}"'), segmented)]
            self.render(
                name,
                "export-translate",
                segment=self.text.segment(SOURCE),
                segmented=segmented,
                feed=self.graph.render("feed", folder=folder, jobs=jobs, shards=1, settings=self.settings),
                decode=self.decoders.command(decoder, "model", self.settings.decoding, source, target),
                collect=self.graph.render(
                    "collect",
                    feed=folder,
                    targets=[target],
                    files=["tokens.txt"],
                    bulk=False,
                    desegment=self.text.desegment(TARGET),
                ),
            )
        return name

    def render(self, name: str, template: str, **commands: Shell | str | None) -> None:
        self.scripts[name] = self.graph.render(template, **commands).replace(OUT, EXPORT_SCRATCH)
