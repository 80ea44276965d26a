"""Toolkits: folders of shell templates, built in or beside the user's experiment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from orchestrator.files import digest, short_hash
from orchestrator.messages import UserError, suggest
from orchestrator.plan.shell import Shell, quoted
from orchestrator.recipe import document as documents
from orchestrator.recipe.checked import Checked, validate
from orchestrator.recipe.metrics import MetricDescription

BUILT_IN = Path(str(files("orchestrator.templates")))
PLUMBING = "orch"
# The built-in helpers and pins of format 1, as `parts_of` hashes them. Any copy of one is its revision 1.
FIRST_REVISIONS = """
0abe5f2ac114 134a0c245ec7 148f33447f26 20c74b36fcc5 391ef32e8147 3cffd1c533ae 3fd9df9d2edf 4119e1bb41a5
4852d291b2fc 6b0671bec516 6bd0cd46525e 7bcf41053b16 a1eb658814c3 b3059affa9f7 c9d5f398b737 ca3e74aa0f21
ddc81f9d99a7 ddf26f62284e e539f48066e8 f476156e4a60 f7e61bea1618
"""


class KnownFailure(Checked):
    pattern: str
    advice: str


class Description(Checked):
    """A toolkit.yaml. docs/toolkits.md explains it."""

    about: str
    python: str | None = None
    """The version that its environment needs, if not that of `orch`."""
    install: list[list[str]] = []
    """The arguments of each `pip install`. With none, its commands are taken from PATH."""
    install_gpu: list[list[str]] = []
    """The same for a machine with GPUs, where that differs."""
    requires: list[str] = []
    """The `name==version` that an environment of the user's must have too."""
    commands: list[str] = []
    borrows: list[str] = []
    """Helpers of other folders, as `folder/file`, that count as its own."""
    environment: dict[str, str] = {}
    sees_gpu: str | None = None
    """A Python program that exits with 0 if the toolkit can use a GPU."""
    subwords: str = "subword-nmt"
    by_word: bool = False
    """Whether its subwords for a word are the same in any context."""
    converts: list[str] = []
    """For a decoder: the toolkits whose models it can take."""
    ensembles: bool = False
    """Whether its `translate` template takes a list of models as `model`."""
    only_for_training: list[str] = []
    """The files of a model that `translate` does not read, which an export leaves out."""
    honours: dict[str, str | list[Any]] = {}
    """What its templates act on: `any` for a section or a setting, or the values that a setting may have."""
    metric: MetricDescription | None = None
    """For a folder with a `measure` template."""
    progress: str | None = None
    """A pattern that finds the number of updates in its log."""
    failures: list[KnownFailure] = []
    revisions: dict[str, int] = {}
    """For the plumbing: raised when an operation or a built-in helper starts to write something else."""


def parts_of(pins: str, environment: dict[str, str], helpers: Mapping[str, Path]) -> dict[str, str]:
    """Hash each of a toolkit's files that decide its results other than through the rendered commands."""
    hashes = {name: short_hash(name, digest(path)) for name, path in sorted(helpers.items())}
    return {"toolkit.yaml": short_hash(pins, str(environment))} | hashes


def identity_of(name: str, parts: Iterable[str]) -> str:
    return short_hash(name, *(part for part in parts if part not in FIRST_REVISIONS))


@dataclass(frozen=True, eq=False)
class Toolkit:
    name: str
    files: dict[str, Path]
    description: Description

    @cached_property
    def helpers(self) -> dict[str, Path]:
        return {name: path for name, path in self.files.items() if not name.endswith((".j2", ".yaml", ".md"))}

    @cached_property
    def pins(self) -> str:
        """What its environment is made from."""
        return short_hash(str(self.description.python), str(self.description.install))

    @cached_property
    def parts(self) -> dict[str, str]:
        return parts_of(self.pins, self.description.environment, self.helpers)

    @cached_property
    def dir(self) -> str:
        """Where its helpers are copied to in a work directory. Other contents get another folder."""
        return f"toolkits/{self.name}.{short_hash(*self.parts.values())}"

    def does(self, operation: str) -> bool:
        return f"{operation}.sh.j2" in self.files

    def refused(self, section: str, settings: Checked) -> tuple[str, str] | None:
        """The first of these settings that the toolkit cannot honour, and why."""
        honours = self.description.honours
        for name, field in type(settings).model_fields.items():
            value = getattr(settings, name)
            allowed = honours.get(f"{section}.{name}", honours.get(section, [field.default]))
            if name not in ("threads", "flags", "tuned") and allowed != "any" and value not in allowed:
                choices = " or ".join("null" if v is None else str(v) for v in allowed)
                return name, f"{self.name} cannot honour {section}.{name} = {value}, only {choices}."
        return None


def promised(operation: str, values: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The settings that an older template may not know, each with values that must change its command."""
    if operation == "translate" and values["decoding"].samples:
        yield "decoding.sampling", {"seed": values["seed"] + 1}
    if values.get("lossless"):
        yield "text.lossless", {"lossless": False}
    if operation == "train" and values["training"].precision == "mixed":
        yield (
            "training.precision",
            {"training": values["training"].model_copy(update={"precision": "float32"})},
        )


class Toolkits:
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        """A file under `templates/` in one of these folders takes the place of the built-in one."""
        self.files: dict[str, dict[str, Path]] = {}
        for root in [BUILT_IN, *(folder / "templates" for folder in reversed(folders))]:
            for path in sorted(root.glob("[!_.]*/[!.]*")):
                if path.is_file() and not path.name.endswith("~"):
                    self.files.setdefault(path.parent.name, {})[path.name] = path
        self.loaded: dict[str, Toolkit] = {}
        self.jinja = SandboxedEnvironment(
            loader=FunctionLoader(self.source),
            undefined=StrictUndefined,
            finalize=quoted,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def path(self, file: str) -> Path | None:
        folder, _, name = file.partition("/")
        return self.files.get(folder, {}).get(name)

    def source(self, template: str) -> str | None:
        path = self.path(template)
        return path.read_text("utf-8-sig") if path else None

    @property
    def names(self) -> list[str]:
        return [name for name, found in self.files.items() if "toolkit.yaml" in found and name != PLUMBING]

    def able(self, operation: str) -> list[str]:
        return [name for name in self.names if f"{operation}.sh.j2" in self.files[name]]

    def __getitem__(self, name: str) -> Toolkit:
        if name not in self.loaded:
            if name != PLUMBING and name not in self.names:
                raise UserError(f"there is no toolkit '{name}'. {suggest(name, self.names)}")
            document = documents.read(self.files[name]["toolkit.yaml"], None)
            description = validate(Description, document.values, document)
            borrowed = {}
            for number, file in enumerate(description.borrows):
                if (path := self.path(file)) is None:
                    raise document.error(("borrows", number), f"there is no templates/{file}.")
                borrowed[path.name] = path
            self.loaded[name] = Toolkit(name, borrowed | self.files[name], description)
        return self.loaded[name]

    def identity(self, toolkit: Toolkit) -> str:
        """What a toolkit adds to the identity of its steps.

        A user's file counts by its content. A built-in one counts by its revision, so that an upgrade of
        orch reruns nothing unless the results would differ.
        """
        revisions, parts = self[PLUMBING].description.revisions, []
        for name, part in toolkit.parts.items():
            if not (path := toolkit.files[name]).is_relative_to(BUILT_IN):
                parts.append(part)
            elif revision := revisions.get(f"{path.parent.name}/{name}"):
                parts.append(f"{name} {revision}")
        return identity_of(toolkit.name, parts)

    def render(self, toolkit: Toolkit, operation: str, **values: Any) -> Shell:
        file = f"{operation}.sh.j2"
        if file not in toolkit.files:
            raise UserError(f"the toolkit '{toolkit.name}' has no {file}.")
        try:
            template = self.jinja.get_template(f"{toolkit.name}/{file}")
            values |= {"helpers": toolkit.dir, "python": f"{toolkit.name}-python"}
            command = template.render(values)
            # A user's template may stand beside a built-in toolkit.yaml that promises more than it does.
            for setting, otherwise in promised(operation, values):
                if command == template.render(values | otherwise):
                    raise TemplateError(
                        f"it cannot honour {setting}, since its command does not depend on it."
                    )
            return Shell(command.strip(), values)
        except (TemplateError, TypeError, ArithmeticError) as error:
            line = f":{error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
            raise UserError(f"{toolkit.files[file]}{line}: {error}") from None
