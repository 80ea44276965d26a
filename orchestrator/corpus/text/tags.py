"""The tokens around a source sentence that tell a model what to do with it."""

from dataclasses import dataclass

from orchestrator.messages import UserError


@dataclass(frozen=True)
class Tags:
    before: str
    after: str

    @classmethod
    def parse(cls, tags: str, position: str) -> Tags:
        """Put space-separated tags at the `start` of a sentence, or at `both` ends. There may be none."""
        after = tags.split() if position == "both" else []
        return cls("".join(f"{tag} " for tag in tags.split()), "".join(f" {tag}" for tag in after))

    def room(self, max_length: int) -> int:
        """How many pieces fit between the tags."""
        if (room := max_length - (self.before + self.after).count(" ")) < 1:
            raise UserError(f"A maximum length of {max_length} leaves no room beside {self.before.strip()}.")
        return room
