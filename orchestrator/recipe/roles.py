"""Roles, such as x or pivot, and the languages that play them."""

import re

from orchestrator.languages import Language
from orchestrator.messages import UserError, suggest
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.schema import Settings

DIRECTION = re.compile(r"\s*([\w-]+?)\s*(<?)->\s*([\w-]+)\s*")


def spelled_out(code: str) -> list[str]:
    return [Language.parse(code).base, *re.split("[-_]", code.lower())[1:]]


class Roles:
    def __init__(self, settings: Settings, document: Document) -> None:
        self.document = document
        self.single = {role: code for role, code in settings.languages.items() if isinstance(code, str)}
        self.languages: list[str] = []
        for role, given in settings.languages.items():
            for code in [given] if isinstance(given, str) else given:
                try:
                    Language.parse(code)
                except UserError as error:
                    raise document.error(("languages", role), str(error)) from None
                for other in self.languages:
                    if other != code and spelled_out(other) == spelled_out(code):
                        raise document.error(("languages", role), f"'{other}' and '{code}' are one language.")
                if code not in self.languages:
                    self.languages.append(code)
        for role, code in self.single.items():
            for other, given in settings.languages.items():
                if other != role and code in ([given] if isinstance(given, str) else given):
                    raise document.error(("languages", role), f"'{code}' is both {role} and {other}.")
        for section in ("tokenizers", "metrics"):
            for code in getattr(settings.text, section):
                if code not in self.languages:
                    advice = suggest(code, self.languages)
                    raise document.error(
                        ("text", section, code), f"'{code}' is not a language here. {advice}"
                    )

    def language(self, name: str, values: dict[str, str], key: Key) -> str:
        """The language that a role, a variable of `each` or a code stands for."""
        known = self.single | values
        code = known.get(name, name)
        if code not in self.languages:
            raise self.document.error(key, f"'{name}' is no role or language here. {suggest(name, known)}")
        return code

    def directions(self, written: list[str], values: dict[str, str], key: Key) -> list[tuple[str, str]]:
        found = []
        for index, text in enumerate(written):
            if not (parts := DIRECTION.fullmatch(text)):
                raise self.document.error(
                    (*key, index), f"write a direction as x -> y or x <-> y, not '{text}'."
                )
            source, target = (self.language(parts[n], values, (*key, index)) for n in (1, 3))
            found += [(source, target), (target, source)] if parts[2] else [(source, target)]
        return list(dict.fromkeys(found))
