"""What an exported system holds: the commands of its evaluation, and copies of the outputs that they read."""

from pathlib import PurePosixPath

from orchestrator.plan.graph import OUT, WORK
from orchestrator.plan.plan import EXPORT_SCRATCH, Export, Score
from orchestrator.plan.replica import Replica
from orchestrator.plan.shell import Output, Shell
from orchestrator.plan.text import Subwords, Tokens, pipeline, tags
from orchestrator.plan.tuning import candidates_of, with_settings
from orchestrator.recipe.recipe import Leg, System, models_of
from orchestrator.recipe.settings import ShellTokenizer


def plan_export(replica: Replica, system: System, scores: list[Score]) -> Export | None:
    """A system can be exported if it is made of trained models alone."""
    legs = system.legs("$2", "$1")  # the scripts are given the target, and then the source
    directions = languages_of(system, replica.recipe.languages)
    usable = all(models_of(leg.system) for leg in legs) and all(directions)
    if not usable:
        return None
    export = Exporter(replica, system).plan(legs)
    for score in scores:
        if score.choice and score.model == system.name + replica.suffix:
            route = [score.source, *([str(system.through)] if score.route == "pivot" else []), score.target]
            export.choices[" ".join(route)] = score.choice
            export.steps.append(str(PurePosixPath(score.choice).parent))
    for number, candidate in enumerate(candidates_of(system) if export.choices else [], 1):
        tuned = Exporter(replica, system).plan(with_settings(legs, candidate))
        export.scripts[f"translate.{number}.sh"] = tuned.scripts["translate.sh"]
    return export


def languages_of(system: System, languages: list[str]) -> tuple[set[str], set[str]]:
    """What a system is known to translate from and into. A model soon forgets its parents' languages.

    A pretrained model as it is may be asked for any of the recipe's `languages`, since it checks for itself.
    """
    pairs, pivot = system.tests, {system.through} if system.through else set()
    sources, targets = {pair.source for pair in pairs} | pivot, {pair.target for pair in pairs} | pivot
    legs = system.legs("", "")
    for model in models_of(legs[0].system):
        sources |= ({pair.source for pair in model.train} or set(languages)) - {legs[0].target}
    for model in models_of(legs[-1].system):
        targets |= ({pair.target for pair in model.train} or set(languages)) - {legs[-1].source}
    return sources, targets.intersection(
        *(model.targets for model in models_of(legs[-1].system) if model.train)
    )


class Exporter:
    def __init__(self, replica: Replica, system: System) -> None:
        self.replica = replica
        self.system = system
        self.graph = replica.graph
        self.copies: dict[str, Output] = {}  # by place in the folder
        self.left_out: dict[str, list[str]] = {}
        self.toolkits: dict[str, None] = {}
        self.own_tokenizers: dict[str, None] = {}

    def plan(self, legs: list[Leg]) -> Export:
        """The files of a chain's members go into the folders 1/, 2/ and so on."""
        folders = [f"{n}/" * (len(legs) > 1) for n in range(1, len(legs) + 1)]
        sources, targets = map(sorted, languages_of(self.system, self.replica.recipe.languages))
        stages, before = [], legs[0].system
        for number, (leg, folder) in enumerate(zip(legs, folders, strict=True)):
            if number:
                old, new = (
                    self.replica.translations.tokens(each, leg.source) for each in (before, leg.system)
                )
                if old is not new:
                    stages += [self.convert(old, None, folders[number - 1]), self.convert(None, new, folder)]
            stages.append(self.translate(leg, folder))
            before = leg.system
        scripts = {"translate.sh": self.graph.render("export-translate", stages=stages)}
        for language in sources:
            command = self.convert(
                None, self.replica.translations.tokens(legs[0].system, language), folders[0]
            )
            scripts[f"tokenize.{language}.sh"] = self.graph.render("export-tokenize", command=command)
        for language in targets:
            command = self.convert(self.replica.translations.tokens(before, language), None, folders[-1])
            scripts[f"detokenize.{language}.sh"] = self.graph.render("export-detokenize", command=command)
        return Export(
            sources=sources,
            targets=targets,
            pivots=[leg.source for leg in legs[1:]],
            copies=dict(self.copies),
            steps=list(dict.fromkeys(output.step for output in self.copies.values())),
            scripts=dict(scripts),
            toolkits=list(self.toolkits),
            threads=models_of(before)[0].training.threads,
            own_tokenizers=sorted(self.own_tokenizers),
            left_out=self.left_out,
        )

    def moved(self, command: Shell, places: dict[str, Output | None]) -> Shell:
        """A command that reads copies of some outputs, which the folder then holds in these places."""
        text = str(command)
        for place, output in places.items():
            if output and output in command:
                self.copies[place] = output
                text = text.replace(output, place)
        return Shell(text)

    def convert(self, old: Tokens | None, new: Tokens | None, folder: str) -> Shell:
        """The command into a language's tokens, or back from them."""
        if not (tokens := old or new):
            return Shell("cat")
        if isinstance(tokens.tokenizer, ShellTokenizer):
            self.own_tokenizers[tokens.language] = None
        places = {f"{folder}truecasers/{tokens.language}.txt": tokens.truecaser}
        return self.moved(
            pipeline(old, new),
            places | {f"{folder}spacing/{tokens.language}.json": old.spacing if old else None},
        )

    def subwords(self, command: Shell, subwords: Subwords, place: str) -> Shell:
        self.copies |= {
            f"{place}/{name}": subwords.dir / name for name in self.graph.steps[subwords.dir].makes
        }
        self.toolkits[subwords.toolkit.dir] = None
        return Shell(command.replace(subwords.dir, place))

    def translate(self, leg: Leg, folder: str) -> Shell:
        """One leg, from tokens to tokens. An untested model is not converted for `test_decoder`."""
        decoder = self.replica.translations.decoders.decoder(
            leg, "test_decoder", wanted=bool(self.system.tests)
        )
        first, text, segmented = decoder.first, f"{OUT}/text", f"{WORK}/segmented.txt"
        self.toolkits[decoder.toolkit.dir] = None
        decode = decoder.decode(f"{text}/source.1.txt", f"{text}/target.txt", self.replica.sampling_seed())
        several = len(decoder.models) > 1
        models: dict[str, Output | None] = {
            f"{folder}model" + f"/{n}" * several: m for n, m in enumerate(decoder.models, 1)
        }
        self.left_out |= dict.fromkeys(models, decoder.toolkit.description.only_for_training)
        script = self.graph.render(
            "export-leg",
            segment=self.subwords(self.replica.texts.segment(first.source), first.source, f"{folder}source"),
            segmented=segmented,
            feed=decoder.feed(text, [(Shell(f'"{tags(first.model, leg.source, leg.target)}"'), segmented)]),
            decode=self.moved(decode, models),
            collect=self.subwords(
                decoder.collect(text, [f"{text}/target.txt"], ["tokens.txt"]), first.target, f"{folder}target"
            ),
        )
        return Shell(script.replace(OUT, f"{EXPORT_SCRATCH}/{folder}".rstrip("/")))
