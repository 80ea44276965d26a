"""Faults of a recipe whose names are all valid: sides that are not there, and settings that do not fit."""

from orchestrator.messages import suggest
from orchestrator.recipe.document import Key
from orchestrator.recipe.entries import Names
from orchestrator.recipe.recipe import Model, Recipe, Translation
from orchestrator.recipe.schema import VocabularyEntry


def check(recipe: Recipe, corpus_keys: dict[str, Key], vocabularies: Names[VocabularyEntry]) -> None:
    error = recipe.document.error
    for corpus in recipe.corpora.values():
        if isinstance(corpus, Translation):
            key = corpus_keys[corpus.name]
            need_side(recipe, corpus.of, corpus.source, (*key, "from"))
            for language in corpus.into:
                if language in recipe.sides(corpus.of):
                    raise error((*key, "into"), f"'{corpus.of}' has a side in {language} already.")
                need_target(recipe, recipe.models[corpus.model], language, (*key, "into"))
    for vocabulary in recipe.vocabularies.values():
        for name, language in vocabulary.learn:
            need_side(recipe, name, language, (*vocabularies.by_name[vocabulary.name].key, "learn", name))
    bases = [item.base for item in recipe.inputs.values() if item.use == "train"]
    for index, name in enumerate(recipe.settings.text.truecase):
        if name not in bases:
            raise error(
                ("text", "truecase", index), f"there is no training input '{name}'. {suggest(name, bases)}"
            )
    if len(set(recipe.settings.seeds)) < len(recipe.settings.seeds):
        raise error(["seeds"], "a seed is given twice.")
    if published := recipe.settings.published:
        columns = len(published.columns)
        if len(set(published.columns)) < columns:
            raise error(("published", "columns"), "a column is given twice.")
        for name, row in published.bleu.items():
            if len(row) != columns:
                message = f"this has {len(row)} figures for {columns} columns. Write null for a missing one."
                raise error(("published", "bleu", name), message)
    scored: dict[tuple[str, ...], str] = {}
    for model in recipe.models.values():
        check_model(recipe, model)
        for test in model.tests:
            column = (model.system, recipe.inputs[test.corpus].base, test.source, test.target)
            if scored.setdefault(column, model.name) != model.name:
                raise error((*model.key, "system"), f"'{scored[column]}' has scores under this name already.")


def check_model(recipe: Recipe, model: Model) -> None:
    error = recipe.document.error
    for field, pairs in (("train", model.train), ("validate", model.validate)):
        for pair in pairs:
            need_side(recipe, pair.corpus, pair.source, (*model.key, field, pair.corpus))
            need_side(recipe, pair.corpus, pair.target, (*model.key, field, pair.corpus))
            root = pair.corpus
            while root in recipe.corpora:
                root = recipe.corpora[root].of
            use = recipe.inputs[root].use
            if use == "test" or (use, field) == ("dev", "train"):
                raise error((*model.key, field, pair.corpus), f"a model may not {field} on a {use} set.")
    for test in model.tests:
        need_target(recipe, model, test.target, (*model.key, "evaluate"))
    if model.through:
        need_target(recipe, model, model.through, (*model.key, "through"))
    if fault := model.training.fault():
        raise error(setting_key(recipe, model, fault[0]), f"for '{model.name}', {fault[1]}")
    if (
        recipe.settings.network.tied_embeddings == "all"
        and model.source_vocabulary != model.target_vocabulary
    ):
        raise error(
            ("network", "tied_embeddings"), f"'all' needs one vocabulary, and '{model.name}' has two."
        )


def setting_key(recipe: Recipe, model: Model, name: str) -> Key:
    """Where the value of one of a model's training settings was written."""
    return recipe.document.winner(model.training_levels, name)


def need_side(recipe: Recipe, corpus: str, language: str, key: Key) -> None:
    if language not in (sides := recipe.sides(corpus)):
        raise recipe.document.error(key, f"'{corpus}' has no side in {language}, only in {', '.join(sides)}.")


def need_target(recipe: Recipe, model: Model, language: str, key: Key) -> None:
    ancestor: Model | None = model
    while ancestor:
        if any(pair.target == language for pair in ancestor.train):
            return
        ancestor = recipe.models.get(ancestor.parent or "")
    raise recipe.document.error(key, f"'{model.name}' never trains on {language} as a target.")
