"""Moses tokenizing through sacremoses, which is asked about each word only once."""

import re

import sacremoses

from orchestrator.corpus.streams import Memo
from orchestrator.corpus.text.escaping import escape_marks, unescape
from orchestrator.corpus.text.spacing import Spacing

EDGE = "\n"  # marks the words at the start and the end of a line, where Moses has rules of its own
FINAL_STOP = re.compile(r"(?<=\S)\.$")


class Rules(sacremoses.MosesTokenizer):  # type: ignore[misc]
    """sacremoses with the one rule of tokenizer.perl that it lacks, and its character sets built once."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self.lower, self.alpha = frozenset(self.IsLower), frozenset(self.IsAlpha)

    def islower(self, text: str) -> bool:
        return self.lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self.alpha.isdisjoint(text)

    def handles_nonbreaking_prefixes(self, text: str) -> str:
        return FINAL_STOP.sub(" .", super().handles_nonbreaking_prefixes(text))


class Moses:
    def __init__(self, language: str, spacing: Spacing | None = None) -> None:
        self.language = language
        self.rules = Rules(language)
        self.spacing = spacing or Spacing({})
        self.plain = frozenset(self.rules.IsAlnum + "-" + EDGE)
        self.known = Memo(self._tokenize_word)

    def tokenize(self, line: str) -> str:
        # Only a word that ends in a full stop or an apostrophe depends on the next, so a tab ties it to that.
        text = " ".join(line.split()).replace(". ", ".\t").replace("' ", "'\t")
        return " ".join(map(self.known.__getitem__, f"{EDGE}{text}{EDGE}".split(" ")))

    def _tokenize_word(self, word: str) -> str:
        if self.plain.issuperset(word) and "DOTMULTI" not in word:
            return word.strip()
        # Stand-ins for its neighbours show sacremoses that the word is not at an edge.
        before, after = not word.startswith(EDGE), not word.endswith(EDGE)
        tokens = self.rules.tokenize("A " * before + word + " A" * after)
        return escape_marks(" ".join(tokens[before : len(tokens) - after]))

    def cut(self, line: str) -> list[str]:
        """The tokens, unescaped."""
        return unescape(self.tokenize(line)).split()

    def detokenize(self, line: str) -> str:
        return self.spacing.join(unescape(line).split(), self.language)
