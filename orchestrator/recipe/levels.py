"""Settings that can be written at several levels, such as for all models and for one."""

from typing import Any, Self

from pydantic import PrivateAttr

from orchestrator.messages import UserError
from orchestrator.recipe.checked import Checked
from orchestrator.recipe.document import Document, Key


def resolve[C: Checked](document: Document, levels: dict[Key, C]) -> C:
    """Combine the settings that were written at several levels, given by key from general to specific.

    Each setting takes the value that `Document.winner` chooses, and so does each entry of a mapping.
    """
    keys = list(levels)
    chosen: dict[str, Any] = {}
    for level, settings in levels.items():
        for name in settings.model_fields_set:
            if isinstance(value := getattr(settings, name), dict):
                won = {k: v for k, v in value.items() if document.winner(keys, name, k) == (*level, name, k)}
                chosen[name] = chosen.get(name, {}) | won
            elif document.winner(keys, name) == (*level, name):
                chosen[name] = value
    return levels[keys[0]].model_copy(update=chosen)


class Section(Checked):
    """A group of settings that remembers the levels it was combined from."""

    _document: Document = PrivateAttr(init=False)
    _levels: dict[Key, Self] = PrivateAttr(init=False)

    def at(self, document: Document, *key: str) -> Self:
        """These settings as the most general level, which stands at a key of a document."""
        return self.combined(document, {key: self})

    def refined(self, key: Key, specific: Self) -> Self:
        """These settings with a more specific level."""
        if not specific.model_fields_set:
            return self
        return self.combined(self._document, self._levels | {key: specific})

    def combined(self, document: Document, levels: dict[Key, Self]) -> Self:
        section = resolve(document, levels)
        section._document, section._levels = document, levels
        return section

    def key(self, *setting: str) -> Key:
        """Where the value that counts was written."""
        return self._document.winner(list(self._levels), *setting)

    def is_users(self, setting: str) -> bool:
        """Whether the user wrote a setting, and not only a built-in recipe."""
        keys = [(*key, setting) for key, level in self._levels.items() if setting in level.model_fields_set]
        return any(self._document.origin(key).folder for key in keys)

    def error(self, setting: str, message: str) -> UserError:
        return self._document.error(self.key(setting), message)

    def differences(self, other: Self) -> list[str]:
        return [name for name in type(self).model_fields if getattr(self, name) != getattr(other, name)]
