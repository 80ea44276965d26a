"""Fetching a pretrained model, and the vocabularies of it and of the models that are fine-tuned from it."""

import json
import os
import re
from pathlib import Path

from orchestrator.languages import CODE, Language
from orchestrator.plan.graph import WORK, once
from orchestrator.plan.shell import Output, Shell, joined, quoted
from orchestrator.plan.text import SYNTHETIC, Side, Subwords, Texts
from orchestrator.plan.toolkits import Toolkit
from orchestrator.recipe.recipe import Model
from orchestrator.recipe.settings import Mixing

HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?(@[\w./-]+)?", re.ASCII)
MAKES = ["subwords", "vocabulary.txt"]


class Downloads:
    def __init__(self, texts: Texts) -> None:
        self.recipe, self.graph, self.texts = texts.recipe, texts.graph, texts

    @once
    def fetch(self, model: Model, toolkit: Toolkit) -> Output:
        """Copy a model from the hub, or from a folder, which then counts by its contents alone."""
        assert model.pretrained
        name, key = model.pretrained.name, (*model.key, "pretrained", "name")
        folder = (self.recipe.document.origin(key).folder or Path.cwd()) / os.path.expanduser(name)  # noqa: PTH111
        if os.path.isdir(folder):  # noqa: PTH112  (pathlib's fails on ~a, and on a name that is too long)
            files = {
                str(p): self.texts.commands.digest(p) for p in sorted(folder.glob("[!.]*")) if p.is_file()
            }
            body = self.graph.render("fetch", toolkit, folder=Shell(quoted(folder), files=files))
            identity = self.graph.render("fetch", toolkit, folder=[Path(file).name for file in files])
        elif HUB_NAME.fullmatch(name):
            body = identity = self.graph.render("fetch", toolkit, folder=None, name=name)
        else:
            message = (
                f"there is no folder {folder}, and a model on the hub is OWNER/NAME or OWNER/NAME@REVISION."
            )
            raise self.recipe.document.error(key, message)
        step = f"download.{slug(model)}"
        return self.graph.add(
            "download", step, body, "data", f"Fetch {name}", ["model"], [toolkit], identity=identity
        )

    @once
    def adopt(self, model: Model, toolkit: Toolkit) -> list[Subwords]:
        """The vocabulary that a model came with."""
        assert model.pretrained
        own = model.pretrained.languages
        body = self.graph.render(
            "adopt",
            toolkit,
            model=self.fetch(model, toolkit) / "model",
            languages=json.dumps({x: facts(x, own.get(x)) for x in sorted(self.recipe.languages)}),
            prompt=model.pretrained.prompt,
        )
        about = f"List the pieces and languages of {model.pretrained.name}"
        step = self.graph.add(
            "vocabulary", f"vocabulary.{slug(model)}", body, "prepare", about, MAKES, [toolkit]
        )
        return both_sides(slug(model), step, toolkit)

    def extend(self, model: Model, name: str, parent: Subwords, sides: list[Side]) -> list[Subwords]:
        """A parent's vocabulary with what the training text needs. It is cut once, to all training inputs."""
        assert model.parent
        cut = model.text.cut_vocabulary and not (model.parent.train and model.parent.text.cut_vocabulary)
        data, counts = self.texts.data, f"{WORK}/counts.txt"
        inputs = [data.file(i, x) for i in data.inputs if cut and i.use == "train" for x in i.sides]
        files = list(dict.fromkeys([*(side.file for side in sides), *inputs]))
        count = self.graph.render("count", counts=counts, files=files, mixing=Mixing())
        extend = self.graph.render(
            "extend",
            parent.toolkit,
            parent=parent.dir,
            counts=counts,
            cut=cut,
            sources=sorted({pair.source for pair in model.train}),
            targets=sorted({pair.target for pair in model.train}),
            tags=[SYNTHETIC] * any(side.marked for side in sides),
        )
        body, about = joined("\n", [count, extend]), f"Add to {parent.name} what {name} needs"
        step = self.graph.add(
            "vocabulary", f"vocabulary.{name}", body, model.stage, about, MAKES, [parent.toolkit]
        )
        return both_sides(name, step, parent.toolkit)


def both_sides(name: str, step: Output, toolkit: Toolkit) -> list[Subwords]:
    """One vocabulary may have a tokenizer for each side."""
    return [Subwords(name, step, toolkit, side) for side in ("source", "target")]


def slug(model: Model) -> str:
    assert model.pretrained
    return re.sub(r"[^\w.-]", "_", Path(model.pretrained.name.partition("@")[0]).name, flags=re.ASCII)


def facts(code: str, own: str | None) -> dict[str, str | bool | None]:
    """All that a family of models may spell a language with."""
    from iso639 import Lang, is_language

    language, parts = Language.parse(code), CODE.fullmatch(code)
    assert parts
    usual = language.script == Language.parse(language.base).script
    return {
        "own": own,
        "name": language.name,
        "base": language.base,
        "three": (is_language(language.base) and Lang(language.base).pt3) or language.base,
        "script": language.script,
        "region": (parts[3] or "").upper(),
        "unique": language.base if usual else f"{language.base}_{language.script}",
    }
