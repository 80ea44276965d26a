"""Loads a recipe: validates it, and looks up every name in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.messages import suggest
from orchestrator.recipe import layers
from orchestrator.recipe.checked import validate
from orchestrator.recipe.cycles import Needs
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.entries import Instance, Names, expand
from orchestrator.recipe.inputs import Inputs
from orchestrator.recipe.recipe import Comparison, Model, Pair, Recipe, Route, Sample, Translation, Vocabulary
from orchestrator.recipe.roles import Roles
from orchestrator.recipe.schema import CorpusEntry, ModelEntry, Settings, VocabularyEntry
from orchestrator.recipe.settings import Decoding, Training, resolve
from orchestrator.recipe.soundness import check


def load(name: str, profile: str | None = None, settings: Sequence[str] = ()) -> Recipe:
    """The recipe that a built-in name or a file, a profile and some `KEY=VALUE` settings make."""
    stack = layers.stack(name, profile, settings)
    document = stack.document
    validated = validate(Settings, document.values, document)
    lookup = Lookup(validated, document)
    lookup.check_acyclic()
    recipe = Recipe(
        name=Path(name).stem,
        profile=stack.profile,
        profiles=stack.profiles,
        folders=[file.parent for file in stack.files if file.parent != layers.BUILT_IN.resolve()],
        document=document,
        settings=validated,
        languages=lookup.roles.languages,
        inputs=lookup.inputs.found,
        corpora={i.name: lookup.corpus(i) for i in lookup.derived},
        vocabularies={n: lookup.vocabulary(i) for n, i in lookup.vocabularies.by_name.items()},
        models={n: lookup.model(i) for n, i in lookup.models.by_name.items()},
        comparisons=lookup.comparisons(),
        tables={title: lookup.table(title, rows) for title, rows in validated.tables.items() if rows},
    )
    check(recipe, {i.name: i.key for i in lookup.derived}, lookup.vocabularies)
    return recipe


class Lookup:
    """Turns entries, which speak of roles and names, into the parts of a `Recipe`."""

    def __init__(self, settings: Settings, document: Document) -> None:
        self.settings = settings
        self.document = document
        self.roles = Roles(settings, document)
        self.inputs = Inputs(settings, document, self.roles)
        corpora = expand("corpora", CorpusEntry, settings, document)
        self.corpora = Names[Any]("corpus", [*self.inputs.instances, *corpora], document)
        self.aliases = dict(self.inputs.aliases)
        for instance in corpora:
            if other := self.inputs.preferred(instance.entry.prefer, instance):
                self.aliases[instance.name] = other
        self.derived = [instance for instance in corpora if instance.name not in self.aliases]
        self.present = {*self.inputs.found, *(instance.name for instance in self.derived)}
        vocabularies = expand("vocabularies", VocabularyEntry, settings, document)
        self.vocabularies = Names("vocabulary", vocabularies, document)
        self.models = Names("model", expand("models", ModelEntry, settings, document), document)

    def corpus_name(self, instance: Instance[Any], key: Key) -> str:
        name = self.aliases.get(instance.name, instance.name)
        if name not in self.present:
            raise self.document.error(key, f"this needs '{name}', which `data:` does not give.")
        return name

    def stage(self, instance: Instance[CorpusEntry] | Instance[ModelEntry]) -> str:
        stage, stages = instance.entry.stage, ["prepare", *self.settings.stages]
        if stage not in stages:
            raise self.document.error(
                (*instance.key, "stage"), f"there is no stage '{stage}'. {suggest(stage, stages)}"
            )
        return stage

    def corpus(self, instance: Instance[CorpusEntry]) -> Sample | Translation:
        entry, values, key = instance.entry, instance.values, instance.key
        where = (*key, "sample" if entry.sample else "translate")
        of = self.corpus_name(self.corpora.one(entry.sample or entry.translate or "", values, where), where)
        if entry.model is None or entry.from_ is None:
            return Sample(instance.name, self.stage(instance), of, entry.lines, entry.filter)
        decoding: dict[Key, Decoding] = {
            ("decoding",): self.settings.decoding,
            ("bulk_decoding",): self.settings.bulk_decoding,
            (*key, "decoding"): entry.decoding,
        }
        return Translation(
            name=instance.name,
            stage=self.stage(instance),
            of=of,
            model=self.models.one(entry.model, values, (*key, "model")).name,
            source=self.roles.language(entry.from_, values, (*key, "from")),
            into=tuple(self.roles.language(role, values, (*key, "into")) for role in entry.into),
            decoding=resolve(self.document, decoding),
            decoding_levels=tuple(decoding),
            mark=entry.mark,
        )

    def vocabulary(self, instance: Instance[VocabularyEntry]) -> Vocabulary:
        learn = []
        for name, roles in instance.entry.learn.items():
            key = (*instance.key, "learn", name)
            for corpus in self.corpora.all(name, instance.values, key):
                languages = [
                    self.roles.language(role, corpus.values | instance.values, key) for role in roles
                ]
                learn += [(self.corpus_name(corpus, key), language) for language in languages]
        return Vocabulary(instance.name, tuple(learn), instance.entry.merges, instance.entry.size)

    def pairs(
        self, model: Instance[ModelEntry], field: str, written: dict[str, list[str] | None]
    ) -> tuple[Pair, ...]:
        pairs = []
        for name, directions in written.items():
            key = (*model.key, field, name)
            for corpus in self.corpora.all(name, model.values, key) if directions else ():
                found = self.roles.directions(directions or [], corpus.values | model.values, key)
                pairs += [Pair(self.corpus_name(corpus, key), *direction) for direction in found]
        if not pairs:
            raise self.document.error((*model.key, field), "this names no corpus.")
        return tuple(dict.fromkeys(pairs))

    def tests(self, model: Instance[ModelEntry]) -> tuple[Pair, ...]:
        directions = self.roles.directions(model.entry.evaluate, model.values, (*model.key, "evaluate"))
        validated = {pair.corpus for pair in self.pairs(model, "validate", model.entry.validate_)}
        return tuple(
            Pair(item.name, *direction)
            for item in self.inputs.found.values()
            if item.use in self.settings.score_on and self.inputs.names.by_name[item.name].fits(model.values)
            if item.use == "test" or item.name in validated
            for direction in directions
            if set(direction) <= set(item.sides)
        )

    def parent(self, instance: Instance[ModelEntry]) -> Instance[ModelEntry] | None:
        name = instance.entry.parent
        return None if name is None else self.models.one(name, instance.values, (*instance.key, "parent"))

    def model(self, instance: Instance[ModelEntry]) -> Model:
        entry, parent, root = instance.entry, self.parent(instance), instance
        while (vocabulary := root.entry.vocabulary) is None:
            root = self.parent(root) or root
        key = (*root.key, "vocabulary")
        training: dict[Key, Training] = {
            ("training",): self.settings.training,
            **({("finetuning",): self.settings.finetuning} if parent else {}),
            (*instance.key, "training"): entry.training,
        }
        mixing = {("mixing",): self.settings.mixing, (*instance.key, "mixing"): entry.mixing}
        return Model(
            name=instance.name,
            key=instance.key,
            stage=self.stage(instance),
            parent=parent.name if parent else None,
            source_vocabulary=self.vocabularies.one(vocabulary.source, root.values, (*key, "source")).name,
            target_vocabulary=self.vocabularies.one(vocabulary.target, root.values, (*key, "target")).name,
            train=self.pairs(instance, "train", entry.train),
            validate=self.pairs(instance, "validate", entry.validate_),
            tests=self.tests(instance),
            through=entry.through
            and self.roles.language(entry.through, instance.values, (*instance.key, "through")),
            system=entry.system or instance.name,
            training=resolve(self.document, training),
            training_levels=tuple(training),
            mixing=resolve(self.document, mixing),
        )

    def routes(self, written: str, values: dict[str, str], key: Key) -> list[Route]:
        name, pivot = written.removesuffix(" (pivot)"), written.endswith(" (pivot)")
        if self.settings.models.get(name, {}) is None:  # it was removed
            return []
        models = self.models.all(name, values, key)
        for model in models:
            if not model.entry.evaluate or (pivot and not model.entry.through):
                raise self.document.error(key, f"'{name}' has no `{'through' if pivot else 'evaluate'}`.")
        return [Route(model.name, pivot) for model in models]

    def comparisons(self) -> list[Comparison]:
        found = []
        for name, entry in self.settings.comparisons.items():
            if entry is None:
                continue
            for index, written in enumerate(entry.systems):
                for route in self.routes(written, {}, ("comparisons", name, "systems", index)):
                    values, key = self.models.by_name[route.model].values, ("comparisons", name, "against")
                    against = [
                        r for n, w in enumerate(entry.against) for r in self.routes(w, values, (*key, n))
                    ]
                    found.append(Comparison(entry.mark, route, tuple(r for r in against if r != route)))
        return found

    def table(self, title: str, rows: list[str]) -> list[Route]:
        """Rows in the order written, grouped by the values of `each` that their system names hold."""
        routes = [route for n, row in enumerate(rows) for route in self.routes(row, {}, ("tables", title, n))]
        groups: dict[tuple[str, ...], list[Route]] = {}
        for route in routes:
            model = self.models.by_name[route.model]
            groups.setdefault(tuple((model.entry.system or model.name).split(".")[1:]), []).append(route)
        return [route for group in groups.values() for route in group]

    def check_acyclic(self) -> None:
        needs, corpora, models, vocabularies = (
            Needs(self.document),
            self.corpora,
            self.models,
            self.vocabularies,
        )
        for item in self.inputs.found.values():
            written = replace(corpora.by_name[item.name], key=item.key)
            needs.add(corpora, written, exclude=(corpora, item.exclude))
        for c in self.derived:
            uses = {"sample": corpora, "translate": corpora, "model": models}
            needs.add(
                corpora, c, **{field: (kind, [getattr(c.entry, field)]) for field, kind in uses.items()}
            )
        for v in vocabularies.by_name.values():
            needs.add(vocabularies, v, learn=(corpora, v.entry.learn))
        for m in models.by_name.values():
            own = m.entry.vocabulary
            needs.add(
                models,
                m,
                parent=(models, [m.entry.parent]),
                vocabulary=(vocabularies, [own.source, own.target] if own else []),
                train=(corpora, [name for name, directions in m.entry.train.items() if directions]),
                validate=(corpora, [name for name, directions in m.entry.validate_.items() if directions]),
            )
        needs.check()
