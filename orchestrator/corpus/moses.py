"""Moses tokenizing through sacremoses, which is asked about each word only once."""

import re

import sacremoses

from orchestrator.corpus.escaping import escape_marks, unescape
from orchestrator.corpus.filters import Memo

EDGE = "\n"  # marks the words at the start and the end of a line, where Moses has rules of its own
FINAL_STOP = re.compile(r"(?<=\S)\.$")

# Moses cuts words at a typographic apostrophe and never mends them: `l’homme` would stay `l ’ homme`.
ELISION = r"(?:\b[cdjlmnst]|qu|aujourd|ll|\bun|\bquest|\banch|\bdov|\bcom)"
CUT_APOSTROPHE = {
    "en": re.compile(r"(\w) ’ (?=(?:s|t|d|m|re|ve|ll)\b)", re.IGNORECASE),
    **dict.fromkeys(("fr", "it"), re.compile(rf"({ELISION}) ’ (?=\w)", re.IGNORECASE)),
}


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
    def __init__(self, language: str) -> None:
        self.language = language
        self.rules = Rules(language)
        self.detokenizer = sacremoses.MosesDetokenizer(language)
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

    def detokenize(self, line: str) -> str:
        text: str = self.detokenizer.detokenize(unescape(line).split(), unescape=False)
        cut = CUT_APOSTROPHE.get(self.language)
        return cut.sub(r"\1’", text) if cut and "’" in text else text
