"""Truecasing as Moses does it, and its inverse, which follows the habits of the corpus."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from orchestrator import files
from orchestrator.corpus import options, streams
from orchestrator.corpus.lines import BLOCK, refuse_overwriting
from orchestrator.corpus.options import required
from orchestrator.corpus.text.spacing import ENDING
from orchestrator.messages import UserError
from orchestrator.values import FILE

# A sentence's first word follows the start of the line, an end, or an end and then a quote or bracket.
LINE = "line"
ENDS = frozenset(".:?!")
QUOTED = {end: f'{end}"' for end in ENDS}
OPENERS = frozenset(["(", "[", '"', "'", "&apos;", "&quot;", "&#91;", "&#93;"])
# Moses takes these for a sentence's first word. Each is listed with the starts at which it opens one.
OTHER_OPENERS = dict.fromkeys("„¿¡", (LINE, *ENDS)) | dict.fromkeys("«»“”‘", (LINE, ":"))
FIRST_LETTER = re.compile(r"^([^\w&]*)(\w)")
# Below this share of capitalised lines, a line's first word is taken to be in its natural case.
HABIT = 0.75


def starts(tokens: list[str]) -> Iterator[tuple[int, str]]:
    """Find each sentence's first word, and the mark that it follows."""
    mark = LINE
    for position, token in enumerate(tokens):
        if token in ENDS:
            mark = token
        elif mark and token in OPENERS:
            mark = QUOTED.get(mark, mark)
        elif mark:
            yield position, mark
            mark = ""


def capitalise(word: str) -> str:
    return FIRST_LETTER.sub(lambda match: match[1] + match[2].title(), word)


@dataclass(frozen=True)
class Truecaser:
    capital_after: list[str]  # the kinds of start that the corpus capitalises
    usual: list[str]  # each word's most frequent form
    rare: list[str]  # its other known forms

    @classmethod
    def load(cls, path: Path) -> Truecaser:
        try:
            return cls(**files.read_json(path))
        except ValueError, TypeError:
            raise UserError(f"{path} is not a model from `orch corpus learn-truecaser`.") from None

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {form.lower(): form for form in self.usual}

    @cached_property
    def _inside(self) -> streams.Memo:
        """The form that a word gets in mid-sentence. A known form stays as it is."""
        rare = frozenset(self.rare)
        return streams.Memo(lambda word: word if word in rare else self._usual.get(word.lower(), word))

    def truecase(self, line: str) -> str:
        tokens = list(map(self._inside.__getitem__, line.split()))
        if self.capital_after:
            for position, _ in starts(tokens):
                tokens[position] = self._usual.get(tokens[position].lower(), tokens[position])
        return " ".join(tokens)

    def detruecase(self, line: str) -> str:
        tokens = line.split()
        for position, mark in starts(tokens):
            if mark in OTHER_OPENERS.get(tokens[position], ()) and position + 1 < len(tokens):
                position, mark = position + 1, QUOTED.get(mark, mark)
            ending = mark == ":" and re.search(ENDING, " ".join(tokens[position - 2 : position + 1]))
            if mark in self.capital_after and not ending:
                tokens[position] = capitalise(tokens[position])
        return " ".join(tokens)


@required("--model", type=FILE)
def truecase(model: Path) -> None:
    """Give each sentence's first word its usual case, stdin to stdout."""
    truecaser = Truecaser.load(model)
    streams.rewrite(lambda lines: list(map(truecaser.truecase, lines)))


@options.output_file
@options.files
def learn_truecaser(output: Path, paths: Sequence[Path]) -> None:
    """Learn each word's usual case from tokenized files, where no sentence start dictates it."""
    refuse_overwriting(paths, [output])
    inside: Counter[str] = Counter()
    initial: Counter[tuple[str, str]] = Counter()
    for block_inside, block_initial in streams.parallel(_count, streams.file_blocks(paths, 4 * BLOCK)):
        inside.update(block_inside)
        initial.update(block_initial)

    if not (capital_after := _habits(initial, _usual_forms(inside))):
        for (mark, word), count in initial.items():
            if mark not in QUOTED.values():
                inside[word] += count
    usual = set(_usual_forms(inside).values())
    files.write_json(output, vars(Truecaser(capital_after, sorted(usual), sorted(inside.keys() - usual))))


def _count(block: streams.Block) -> tuple[Counter[str], Counter[tuple[str, str]]]:
    inside, initial = [], []
    for tokens in map(str.split, block.lines()):
        for position, mark in starts(tokens):
            initial.append((mark, tokens[position]))
            if mark not in QUOTED.values():  # Moses counts such a word as being in mid-sentence
                tokens[position] = ""
        inside += tokens
    counts = Counter(inside)
    return Counter({word: n for word, n in counts.items() if word.lower() != word.upper()}), Counter(initial)


def _usual_forms(counts: Counter[str]) -> dict[str, str]:
    """The most frequent form of each word. Lower case, which sorts last, wins a tie."""
    ranked = sorted(sorted(counts), key=counts.__getitem__)
    return {form.lower(): form for form in ranked}


def _habits(initial: Counter[tuple[str, str]], usual: dict[str, str]) -> list[str]:
    """Find the marks after which the corpus writes a capital, judging by words that are usually lower."""
    seen: Counter[str] = Counter()
    capitalised: Counter[str] = Counter()
    for (mark, word), count in initial.items():
        if usual.get(word.lower(), "")[:1].islower():
            seen[mark] += count
            capitalised[mark] += count * (not word[0].islower())
    if capitalised[LINE] <= HABIT * seen[LINE]:
        return []
    marks = [LINE, *sorted(ENDS), *sorted(QUOTED.values())]
    return [mark for mark in marks if 2 * capitalised[mark] >= seen[mark]]
