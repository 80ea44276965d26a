"""Which language a text is in, as far as py3langid can tell."""

import pickle
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import combinations, compress, islice
from math import fsum
from pathlib import Path
from typing import Any

import click

from orchestrator import machine
from orchestrator.corpus import lines as line_files
from orchestrator.corpus import options
from orchestrator.files import read_json, write_bytes
from orchestrator.languages import Language, same_language
from orchestrator.messages import UserError
from orchestrator.values import FILE

LABELS = {"fil": "tl", "nb": "no", "gn": "gug", "ki": "kik", "ff": "fuv"}  # where py3langid's differ
# The identifier is never sure of one of these against another of its group.
LOOKALIKES = [
    {"id", "ms", "jv", "ace"},
    {"no", "nn", "da", "sv"},
    {"sr", "hr", "bs", "sl"},
    {"bg", "mk", "sr"},
    {"cs", "sk"},
    {"es", "gl", "an", "ext"},
    {"pt", "gl"},
    {"ca", "oc"},
    {"it", "vec", "lij"},
    {"nl", "af"},
    {"en", "pcm"},
    {"yo", "pcm"},
    {"zh", "wuu", "yue"},
    {"ar", "ary", "arz"},
    {"he", "hbo"},
    {"el", "grc"},
    {"fa", "uzs"},
    {"ku", "sdh"},
    {"hi", "mr", "ne", "sa", "gom"},
    {"bn", "as"},
    {"tl", "bcl"},
    {"tr", "az", "crh"},
    {"tt", "ba"},
    {"lv", "ltg"},
    {"xh", "zu"},
    {"st", "nso"},
    {"ht", "gcf", "gcr"},
]
NO_LANGUAGE = "zxx"
SAMPLE = 300  # lines of a side
LEAST = 5  # lines that it takes to stop a run
DOUBT = 0.001  # a line with less probability than this is not in its language
HEAD = 500  # characters of a line
SAME = 0.9  # two sides that share this much of their text are one text
SAME_VARIANTS = 0.99  # the same for variants of one language, such as pt and pt-BR


def off_target(
    lines: Sequence[str], language: str, among: Iterable[str], references: Sequence[str] = ()
) -> float | None:
    """The share of lines that are blank or in another of the languages.

    A line without letters is blank, unless its reference has none either. There is no share unless the
    identifier knows each language and can tell it from the target, which it cannot for zh-CN and zh-TW.
    """
    own, others = _label(language), {_label(code) for code in among if code != language}
    if not own or others & {own, None}:
        return None
    pairs, labels = zip(lines, references or lines, strict=True), frozenset({own, *others})
    astray = [
        not _has_letters(line) or _likeliest(line, labels) != own
        for line, reference in pairs
        if _has_letters(line + reference) or not line.strip()
    ]
    return sum(astray) / len(astray) if astray else None


def in_wrong_language(lines: Iterable[str], language: str, among: Iterable[str]) -> Iterator[bool]:
    """Tell for each line whether it is in another language. Less proof is needed for one of `among`."""
    own, others = _label(language), set(map(_label, among))
    home = [label for label in set(_identifier().nb_classes) if own and _alike(label, own)]
    for line in lines:
        if own and _has_letters(line):
            chances = _chances(line)
            doubt = 10 * DOUBT if next(iter(chances)) in others else DOUBT
            yield fsum(chances[label] for label in home) < doubt
        else:
            yield False


@options.name
@options.side_files
@options.among
@click.option("--parts", "report", type=FILE, help="The report.json of `read`, to check each part by itself.")
def check_language(
    name: str, paths: dict[str, Path], among: Sequence[str], report: Path | None = None
) -> None:
    """Stop if sides are swapped, are the same text, or one is plainly in the wrong language."""
    parts = read_json(report)["parts"] if report else []
    languages = {label: code for code in [*among, *paths] if (label := _label(code))}
    by_side = {code: _samples(path, parts or [line_files.count(path)]) for code, path in paths.items()}
    for number, part in enumerate(zip(*by_side.values(), strict=True), 1):
        samples = dict(zip(paths, part, strict=True))
        if wrong := _wrong(samples):
            wrong = {code: languages.get(label, label) for code, label in wrong.items()}
            swapped = any(wrong.get(other) == code for code, other in wrong.items())
            fault = ("its sides swapped: " if swapped else "a wrong language: ") + ", and ".join(
                f"its '{code}' side is in {Language.parse(other).name}" for code, other in wrong.items()
            )
        elif twins := _twins(samples):
            fault = f"the same text, or nearly, on its '{twins[0]}' and '{twins[1]}' sides"
        else:
            continue
        raise UserError(
            f"{f'Part {number} of the' if len(parts) > 1 else 'The'} corpus '{name}' has {fault}. Check its "
            f"files and `columns:`. If they are right, set `data.{name}.check_language: false`."
        )


def _twins(samples: dict[str, list[str]]) -> tuple[str, str] | None:
    """Find two sides with the same text. Long lines count more, since names and titles are often equal."""
    texts = {code: {_bare(s) for s in lines if _has_letters(s)} for code, lines in samples.items()}
    for a, b in combinations(texts, 2):
        shared, size = texts[a] & texts[b], max(sum(map(len, texts[code])) for code in (a, b))
        limit = SAME_VARIANTS if same_language(a, b) else SAME
        if len(shared) >= LEAST and sum(map(len, shared)) >= limit * size:
            return a, b
    return None


def _bare(line: str) -> str:
    """A line without case, spaces and punctuation."""
    return "".join(c for c in line[:HEAD].casefold() if unicodedata.category(c)[0] in "LMN")


def _wrong(samples: dict[str, list[str]]) -> dict[str, str]:
    """Find the sides that are in another language, and that language's label.

    A side in a language that the identifier does not know is wrong only if it has the language of another
    side, which lacks it.
    """
    votes = {code: _votes(lines) for code, lines in samples.items()}
    lacking = {own for code in votes if (own := _label(code)) and _lacks(votes[code], own)}
    return {
        code: label
        for code in votes
        if (label := _prevailing(votes[code])) and (_label(code) or label) in lacking
    }


def _votes(lines: list[str]) -> Counter[str]:
    """Count the lines of each language. Names and short titles tell little, so they are left out."""
    telling = [line for line in lines if len("".join(filter(str.isalpha, line)).encode()) >= 20]
    return Counter(_identifier().classify(line[:HEAD])[0] for line in telling[:: 1 + len(telling) // SAMPLE])


def _lacks(votes: Counter[str], own: str) -> bool:
    home = sum(count for label, count in votes.items() if _alike(label, own))
    return votes.total() >= LEAST and home <= 0.2 * votes.total()


def _prevailing(votes: Counter[str]) -> str | None:
    if votes.total() < LEAST:
        return None
    label = votes.most_common(1)[0][0]
    share = sum(count for other, count in votes.items() if other != NO_LANGUAGE and _alike(other, label))
    return label if share >= 0.7 * votes.total() else None


def _samples(path: Path, parts: Sequence[int]) -> Iterator[list[str]]:
    """Sample distinct lines from all over each part."""
    text = line_files.read(path)
    for size in parts:
        chosen = line_files.choose(size, 10 * SAMPLE, seed=0)
        yield list(dict.fromkeys(compress(islice(text, size), chosen.tobytes())))


@cache
def _identifier() -> Any:
    """The identifier. Unpacking it takes longer than scoring a test set, so the cache keeps it unpacked."""
    import numpy as np
    from py3langid import __version__
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    kept = machine.cache() / f"py3langid-{__version__}-numpy-{np.__version__}.pickle"
    with suppress(OSError, EOFError, pickle.UnpicklingError), kept.open("rb") as file:
        return pickle.load(file)
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    with suppress(OSError):  # a shared cache may be read-only
        write_bytes(kept, pickle.dumps(identifier, protocol=5))
    return identifier


def _chances(line: str) -> dict[str, float]:
    """Each language's probability, the likeliest first."""
    return dict(_identifier().rank(line[:HEAD]))


@lru_cache(maxsize=1 << 16)  # a reference comes again with each candidate
def _likeliest(line: str, labels: frozenset[str | None]) -> str:
    best, _ = _identifier().classify(line[:HEAD])
    return str(best if best in labels else next(filter(labels.__contains__, _chances(line))))


def _label(code: str) -> str | None:
    """The identifier's name for a language. It knows most in their usual script only: not hi-Latn."""
    language = Language.parse(code)
    label = LABELS.get(language.base, language.base)
    usual = label in ("zh", "sr", "uz") or language.script == Language.parse(language.base).script
    return label if usual and label in _identifier().nb_classes else None


def _alike(found: str, own: str) -> bool:
    return found in (own, NO_LANGUAGE) or any(found in group and own in group for group in LOOKALIKES)


def _has_letters(line: str) -> bool:
    return any(map(str.isalpha, line))
