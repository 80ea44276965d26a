"""Entries with `each` and their templates written out, and the lookup of their names."""

import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from orchestrator.messages import suggest
from orchestrator.recipe.checked import validate
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.schema import Entry, Settings
from orchestrator.recipe.settings import NAME

MAX_ENTRIES = 5000
VERBATIM = ("flags", "command", "undo", "run", "files")  # shell text, which `fill` leaves alone


@dataclass(frozen=True)
class Instance[E: Entry]:
    """An entry for one value of each of its variables."""

    key: Key
    base: str
    values: dict[str, str]
    entry: E

    @property
    def name(self) -> str:
        return ".".join([self.base, *self.values.values()])

    @property
    def named(self) -> tuple[str, str, Key]:
        """The fields of a `Named`."""
        return self.name, self.base, self.key

    def fits(self, values: dict[str, str]) -> bool:
        return all(values.get(variable, value) == value for variable, value in self.values.items())


def expand[E: Entry](
    section: str, schema: type[E], settings: Settings, document: Document
) -> list[Instance[E]]:
    instances: list[Instance[E]] = []
    for base, written in getattr(settings, section).items():
        if written is None:
            continue
        key = (section, base)
        each = validate(Entry, {"each": written.get("each", {})}, document, key).each
        lists = {v: values_of(given, settings, document, (*key, "each", v)) for v, given in each.items()}
        if len(instances) + math.prod(map(len, lists.values())) > MAX_ENTRIES:
            raise document.error(key, f"a recipe may have at most {MAX_ENTRIES:,} {section}.")
        for chosen in product(*lists.values()):
            values = dict(zip(lists, chosen, strict=True))
            filled = fill(written, {**settings.languages, **settings.vars, **values}, document, key)
            instance = Instance(key, base, values, validate(schema, filled, document, key))
            if not NAME.fullmatch(instance.name):
                raise document.error(
                    key, f"'{instance.name}' must be letters, digits, '_', '-' and '.' only."
                )
            instances.append(instance)
    return instances


def values_of(given: str | list[str], settings: Settings, document: Document, key: Key) -> list[str]:
    """The values of a variable: a list, a role's languages, or the first of those, as in `targets[:2]`."""
    if isinstance(given, list):
        return list(dict.fromkeys(given))
    first = re.fullmatch(r"(.*)\[:(\d+)\]", given)
    role = first[1] if first else given
    if role not in settings.languages:
        raise document.error(key, f"'{role}' is no role. {suggest(role, settings.languages)}")
    codes = settings.languages[role]
    return list(dict.fromkeys([codes] if isinstance(codes, str) else codes))[
        : int(first[2]) if first else None
    ]


class Sandbox(ImmutableSandboxedEnvironment):
    """Expressions that name and add up values, and cannot grow large."""

    intercepted_binops = frozenset({"*", "**", "%"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or not all(isinstance(value, int | float) for value in (left, right)):
            raise TemplateError(f"'{operator}' is not allowed here")
        return super().call_binop(context, operator, left, right)

    def is_safe_callable(self, obj: Any) -> bool:
        return False


@cache
def compiled(text: str) -> Template:
    if "{%" in text:
        raise TemplateError("only {{ expressions }} are allowed; repeat an entry with `each`")
    sandbox = Sandbox(undefined=StrictUndefined)
    sandbox.filters = {name: sandbox.filters[name] for name in ("int", "length", "min", "max")}
    return sandbox.from_string(text)


def fill(value: Any, variables: dict[str, Any], document: Document, key: Key) -> Any:
    """Render the strings in a value. One that is only an expression for a number becomes that number."""
    if isinstance(value, dict):
        return {k: v if k in VERBATIM else fill(v, variables, document, (*key, k)) for k, v in value.items()}
    if isinstance(value, list):
        return [fill(item, variables, document, (*key, n)) for n, item in enumerate(value)]
    if not isinstance(value, str) or "{{" not in value:
        return value
    try:
        text = compiled(value).render(variables)
    except UndefinedError as error:
        name = str(error).split("'")[1]
        raise document.error(key, f"{error}. {suggest(name, variables)}") from None
    except (TemplateError, ArithmeticError, TypeError) as error:
        raise document.error(key, f"cannot fill in {value!r}: {error}.") from None
    if re.fullmatch(r"\{\{[^{}]*\}\}", value) and re.fullmatch(r"\d+(\.\d+)?(e-?\d+)?", text):
        return int(text) if text.isdigit() else float(text)
    return text


class Names[E: Entry]:
    """What a name means to an entry: the instances that agree with its variables, or one by full name."""

    def __init__(self, kind: str, instances: list[Instance[E]], document: Document) -> None:
        self.kind = kind
        self.document = document
        self.by_name: dict[str, Instance[E]] = {}
        self.by_base: dict[str, list[Instance[E]]] = {}
        for instance in instances:
            if self.by_name.setdefault(instance.name, instance) is not instance:
                raise document.error(instance.key, f"there is another {kind} named '{instance.name}'.")
            self.by_base.setdefault(instance.base, []).append(instance)

    def all(self, name: str, values: dict[str, str], key: Key) -> list[Instance[E]]:
        if name in self.by_base:
            return [instance for instance in self.by_base[name] if instance.fits(values)]
        if name in self.by_name:
            return [self.by_name[name]]
        raise self.document.error(key, f"there is no {self.kind} '{name}'. {suggest(name, self.by_base)}")

    def one(self, name: str, values: dict[str, str], key: Key) -> Instance[E]:
        found = self.all(name, values, key)
        if len(found) != 1:
            choices = ", ".join(instance.name for instance in found or self.by_base[name])
            raise self.document.error(key, f"'{name}' must mean one {self.kind} here. There are: {choices}.")
        return found[0]
