"""Roles, such as x or pivot, and the languages that play them."""

import re

from orchestrator.languages import Language, canonical
from orchestrator.messages import UserError, suggest
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.schema import Settings

DIRECTION = re.compile(r"\s*([\w-]+?)\s*(<?)->\s*([\w-]+)\s*")


class Roles:
    def __init__(self, settings: Settings, document: Document) -> None:
        self.document = document
        self.single = {role: code for role, code in settings.languages.items() if isinstance(code, str)}
        self.languages: list[str] = []
        for role, given in settings.languages.items():
            for code in [given] if isinstance(given, str) else given:
                try:
                    Language.checked(code)
                except UserError as error:
                    raise document.error(("languages", role), str(error)) from None
                if not isinstance(given, str) and given.count(code) > 1:
                    raise document.error(("languages", role), f"'{code}' is listed twice.")
                for other in self.languages:
                    if other != code and canonical(other) == canonical(code):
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
        """The directions as pairs of languages. Two that meet only for some values of `each` count once."""
        found, listed = [], set[tuple[str, ...]]()
        for index, text in enumerate(written):
            if not (parts := DIRECTION.fullmatch(text)):
                raise self.document.error(
                    (*key, index), f"write a direction as x -> y or x <-> y, not '{text}'."
                )
            source, target = (self.language(parts[n], values, (*key, index)) for n in (1, 3))
            ends = tuple(
                name if name in values else self.single.get(name, name) for name in parts.group(1, 3)
            )
            ways = {ends, ends[::-1]} if parts[2] else {ends}
            if twice := ways & listed:
                raise self.document.error(
                    (*key, index),
                    f"{' -> '.join(min(twice))} is listed twice, which would give it no more weight.",
                )
            listed |= ways
            found += [(source, target), (target, source)] if parts[2] else [(source, target)]
        return list(dict.fromkeys(found))
