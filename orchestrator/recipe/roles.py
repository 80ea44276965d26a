"""Roles, such as x or pivot, and the languages that play them."""

import re
from itertools import product

from orchestrator.languages import Language, canonical
from orchestrator.messages import UserError, suggest
from orchestrator.recipe.document import Document, Key
from orchestrator.recipe.schema import Settings

DIRECTION = re.compile(r"\s*([\w-]+?)\s*(<?)->\s*([\w-]+)\s*")


class Roles:
    def __init__(self, settings: Settings, document: Document) -> None:
        self.document = document
        self.single = {role: code for role, code in settings.languages.items() if isinstance(code, str)}
        self.several = {role: codes for role, codes in settings.languages.items() if isinstance(codes, list)}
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

    def language(self, name: str, values: dict[str, str], key: Key) -> str:
        """The language that a role, a variable of `each` or a code stands for."""
        known = self.single | values
        code = known.get(name, name)
        if name in self.several and name not in values:
            raise self.document.error(key, f"'{name}' is several languages, and this takes one.")
        if code not in self.languages:
            raise self.document.error(key, f"'{name}' is no role or language here. {suggest(name, known)}")
        return code

    def listed(self, names: list[str], values: dict[str, str], key: Key) -> list[str]:
        """The languages that some names stand for, where a role with several stands for all of them."""
        return [self.language(name, values, key) for name in self.spread(names, values)]

    def spread(self, names: list[str], values: dict[str, str]) -> list[str]:
        return [
            one for name in names for one in ([name] if name in values else self.several.get(name, [name]))
        ]

    def directions(self, written: list[str], values: dict[str, str], key: Key) -> list[tuple[str, str]]:
        """The directions as pairs of languages. A role with several gives each pair of two different ones.

        A direction may be written only once. Two that meet only for some values of `each` count as one.
        """
        found, taken = [], set[tuple[str, ...]]()
        for index, text in enumerate(written):
            where = (*key, index)
            if not (parts := DIRECTION.fullmatch(text)):
                raise self.document.error(where, f"write a direction as x -> y or x <-> y, not '{text}'.")
            ends, ways = parts.group(1, 3), set()
            for names in product(*(self.spread([end], values) for end in ends)):
                source, target = (self.language(name, values, where) for name in names)
                if source != target or names == ends:
                    way = tuple(name if name in values else self.single.get(name, name) for name in names)
                    ways |= {way, way[::-1]} if parts[2] else {way}
                    found += [(source, target), (target, source)] if parts[2] else [(source, target)]
            if twice := ways & taken:
                message = f"{' -> '.join(min(twice))} is listed twice. Weights go under mixing.weights."
                raise self.document.error(where, message)
            taken |= ways
        return list(dict.fromkeys(found))
