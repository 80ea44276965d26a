"""The part of a plan that is made once for each seed. Steps that no seed affects are shared by their hash."""

from orchestrator.plan.corpora import Corpora
from orchestrator.plan.text import Texts
from orchestrator.plan.training import Trainings
from orchestrator.plan.translating import Translations


class Replica:
    """Plans corpora, trainings and translations on demand, since each may need the others."""

    def __init__(self, texts: Texts, seed: int, siblings: list[Replica]) -> None:
        self.recipe = texts.recipe
        self.graph = texts.graph
        self.texts = texts
        self.seed = seed
        self.suffix = f".seed{seed}" if siblings else ""
        self.siblings = siblings  # of all seeds, this one included
        siblings.append(self)
        self.corpora = Corpora(self)
        self.trainings = Trainings(self)
        self.translations = Translations(self)

    def sampling_seed(self, shard: int = 1) -> int:
        """The seed of a decoder that samples. No two seeds or shards have the same."""
        return 1000 * self.seed + shard
