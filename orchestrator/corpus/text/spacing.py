"""Decide where spaces go between Moses tokens, by general rules and by the habits of a corpus.

Moses keeps no record of the spaces that it adds, and languages and publishers place punctuation differently.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path

from orchestrator import files
from orchestrator.corpus import lines
from orchestrator.messages import UserError

SAMPLE = 50_000  # lines that are learned from, at most
DOUBT = 3  # how many examples of a context weigh as much as all that the more general one says
TOKENIZED = re.compile(r" [.,](?: |$)")

# Finnish and Swedish put a colon before the ending of an abbreviation or a number: `EU:ssa`.
SUFFIX = r"[nstä]|[sl]t[aä]|ss[aä]|ll[aäe]|ksi|iin|hun"
ENDING = rf"[A-Z\d] : (?:{SUFFIX})\b"
# Stretches of tokens that are written without spaces, each under the name of its rule.
STRETCHES = {
    "address": r"(?<!\S)(?:[a-z]+ :(?: /){2,} \S+|www\.\S+|\S+\.[a-z]{2,}(?= / ))(?: : \d+)?"
    r"(?:(?: [/#=&%_~+])+(?: [\w.-]*\w)?| \? \w+(?= =))*",
    "placeholder": r"(?<!\d )% (?:\d \$ |\( \w+ \) )?(?:\d*\.?\d+)?l?[dfisux]\b(?! ?['’] ?\w{2})|\$ \{",
    "number": r"\b\d+(?: [:–] \d\w*)+",
    "ending": ENDING,
    "name": r"\w _ (?=\w)|\w @ (?=\S+\.\w)|[@#] (?=\w)",
    "clitic": rf"\w (?:['’] (?i:{SUFFIX}|d|m|re|ve|ll)\b|'(?=\w))",
    "elision": r"(?i:\b(?:[cdjlmnot]|\w*qu|aujourd|(?:a|da|de|ne|su|que)ll|un|quest) ’|\w') (?=[\w“”«])",
}
RULES = {name: re.compile(pattern) for name, pattern in STRETCHES.items()}
# Each quotation mark, and those that may close it.
QUOTES = {'"': '"”“', "“": '”"', "”": '”"', "„": '“”"', "«": "»", "»": "«»", "‹": "›", "›": "‹"}
QUOTES |= {"'": "'", "‘": "’'", "’": "’", "‚": "‘’"}
STOPS = frozenset(".,;:!?…%)]}")
VOWELS = frozenset("aeiouàâèéêëîïô")


def shape(token: str) -> str:
    """Reduce a word to `0`, `A` or `a`, by how it starts. A punctuation mark stands for itself."""
    first = next(filter(str.isalnum, token), None)
    return token if first is None else "0" if first.isdigit() else "A" if first.isupper() else "a"


def rules(tokens: Sequence[str]) -> list[str]:
    """For each token, the name of the rule that joins it to the one before, or nothing."""
    text = " ".join(tokens)
    spans = ((name, match.span()) for name, rule in reversed(RULES.items()) for match in rule.finditer(text))
    names = {position: name for name, span in spans for position in range(*span)}
    return [names.get(space, "") for space in accumulate((len(token) + 1 for token in tokens), initial=-1)]


def roles(tokens: Sequence[str], joined: Sequence[str], language: str) -> Iterator[str]:
    """Whether each token is a `word`, or a mark that `opens`, `closes`, `links` or stands `free`."""
    closers: list[str] = []  # for each open quotation
    last = {token: place for place, token in enumerate(tokens)}
    padded = ["", *tokens, ""]
    for place, (before, token, after) in enumerate(zip(padded, tokens, padded[2:], strict=False)):
        category = unicodedata.category(token[0])
        if shape(token) in "0Aa":
            yield "word"
        elif token in "/\\" or "\u0300" <= token <= "\u036f" or (joined[place] and joined[place + 1]):
            yield "links"
        elif closers and token in closers[-1]:
            closers.pop()
            yield "closes"
        elif token in QUOTES:
            paired = any(last.get(mark, 0) > place for mark in QUOTES[token])
            likely = paired or (token in '"“‘«' and before not in STOPS)  # to open a quotation
            apostrophe = token in "'’" and before[-1:].isalnum() and after[:1].isalnum()
            if apostrophe and language != "en" and shape(before) + shape(after) == "Aa" and len(after) < 4:
                yield "links"  # the ending of a name: Bordeaux'sse
            elif apostrophe and (token == "’" or not paired):
                yield "links" if language != "en" and after[0].lower() in VOWELS else "closes"
            elif after and (token in "„‚" or before in "(:" or (likely and after not in STOPS)):
                closers.append(QUOTES[token])
                yield "opens"
            else:
                yield "closes"
        elif token[0] in STOPS or category == "Pe":
            yield "closes"
        else:
            opens = category == "Ps" or token in "¿¡" or (category == "Sc" and after[:1].isdigit())
            yield "opens" if opens else "free"


def gaps(tokens: Sequence[str], language: str) -> Iterator[tuple[int, bool, list[str]]]:
    """For each gap beside a mark: the token after it, whether the rules put a space, and its contexts.

    Contexts go from general to specific. All name the rule, so `word: word` teaches nothing about `10:30`.
    """
    joined = rules(tokens)
    kinds, shapes = list(roles(tokens, joined, language)), [*map(shape, tokens), ""]
    for n, (left, right) in enumerate(pairwise(tokens), 1):
        if left[-1].isalnum() and right[0].isalnum():
            continue
        rule = joined[n]
        if rule:
            space = False
        elif language == "fr" and (left == "«" or right in "?!:;%»"):
            space = True
        elif joined[n + 1] == "placeholder" and kinds[n - 1] not in ("opens", "links"):
            space, rule = True, "before"
        else:
            space = kinds[n - 1] not in ("opens", "links") and kinds[n] not in ("closes", "links")
        edges = ["" if edge.isalnum() else edge for edge in (left[-1], right[0])]
        details = [
            f"{rule or int(space)} {edges[0]}{kinds[n - 1]} {edges[1]}{kinds[n]}",
            f"{shapes[n - 1]} {shapes[n]}",
            f"{shapes[n - 2]} {shapes[n + 1]}",
            (right if kinds[n] == "word" else left).lower(),
        ]
        yield n, space, list(accumulate(details, "{} {}".format))


@dataclass(frozen=True)
class Spacing:
    habits: dict[str, bool]  # whether a space stands, where a more general context says otherwise

    @classmethod
    def load(cls, path: Path) -> Spacing:
        try:
            return cls(**files.read_json(path))
        except ValueError, TypeError:
            raise UserError(f"{path} is not a model from `orch corpus learn-spacing`.") from None

    def save(self, path: Path) -> None:
        files.write_json(path, vars(self))

    def join(self, tokens: Sequence[str], language: str) -> str:
        spaces = [" "] * len(tokens)
        for n, space, contexts in gaps(tokens, language):
            for context in contexts:
                space = self.habits.get(context, space)
            spaces[n] = " " * space
        return "".join(map(str.__add__, spaces, tokens, strict=True)).lstrip()


def learn(paths: Sequence[Path], language: str, cut: Callable[[str], list[str]]) -> Spacing:
    """Learn from evenly spread lines of raw text. Tokenized lines show no habits and are skipped."""
    step = 1 + sum(map(lines.count, paths)) // SAMPLE
    seen: Counter[tuple[str, str]] = Counter()  # each context, after the next more general one
    spaced: Counter[str] = Counter()
    for line in islice(chain.from_iterable(map(lines.read, paths)), 0, None, step):
        if not TOKENIZED.search(line):
            tokens, word_ends = cut(line), set(accumulate(map(len, line.split())))
            ends = list(accumulate(map(len, tokens)))
            for n, space, contexts in gaps(tokens, language):
                seen.update(pairwise([" " * space, *contexts]))
                spaced.update(contexts if ends[n - 1] in word_ends else ())

    habits, chances = {}, {"": 0.0, " ": 1.0}  # of a space, starting from what the rules say
    for (general, context), count in seen.items():
        chances[context] = (spaced[context] + DOUBT * chances[general]) / (count + DOUBT)
        if (chances[context] > 0.5) != (chances[general] > 0.5):
            habits[context] = chances[context] > 0.5
    return Spacing(habits)
