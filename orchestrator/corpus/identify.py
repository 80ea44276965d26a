"""Which language a text is in, as far as py3langid can tell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, islice
from math import fsum
from pathlib import Path
from typing import Any

from orchestrator.corpus import lines as line_files
from orchestrator.languages import Language
from orchestrator.messages import UserError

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


def off_target(lines: Iterable[str], language: str, among: Iterable[str]) -> float | None:
    """The share of the lines with letters that are in another of the languages; None for an unknown one."""
    if not (own := _label(language)):
        return None
    labels = {own, *filter(None, map(_label, among))}
    chances = map(_chances, filter(_has_letters, lines))
    astray = [max(chance[label] for label in labels) > chance[own] for chance in chances]
    return sum(astray) / max(len(astray), 1)


def foreign(lines: Iterable[str], language: str, among: Iterable[str]) -> Iterator[bool]:
    """For each line, whether it is hardly in its language. It takes less if it is in one of the others."""
    own, others = _label(language), set(map(_label, among))
    home = [label for label in set(_identifier().nb_classes) if own and _alike(label, own)]
    for line in lines:
        if own and _has_letters(line):
            chances = _chances(line)
            doubt = 10 * DOUBT if next(iter(chances)) in others else DOUBT
            yield fsum(chances[label] for label in home) < doubt
        else:
            yield False


def check(name: str, paths: dict[str, Path], among: Sequence[str], parts: Sequence[int] = ()) -> None:
    """Stop if most of a side is plainly in another language, in any of the parts with these lengths."""
    languages = {label: code for code in [*among, *paths] if (label := _label(code))}
    by_side = {code: _samples(path, parts or [line_files.count(path)]) for code, path in paths.items()}
    for number, samples in enumerate(zip(*by_side.values(), strict=True), 1):
        if wrong := _wrong(dict(zip(paths, samples, strict=True))):
            wrong = {code: languages.get(label, label) for code, label in wrong.items()}
            found = ", and ".join(
                f"its '{code}' side is in {Language.parse(other).name}" for code, other in wrong.items()
            )
            swapped = any(wrong.get(other) == code for code, other in wrong.items())
            raise UserError(
                f"{f'Part {number} of the' if len(parts) > 1 else 'The'} corpus '{name}' has "
                f"{'its sides swapped' if swapped else 'a wrong language'}: {found}. Check its files and "
                f"`columns:`. If they are right, set `data.{name}.check_language: false`."
            )


def _wrong(samples: dict[str, list[str]]) -> dict[str, str]:
    """The sides that are in another language, and its label.

    A side in a language that the identifier does not know is wrong only if it has the language of another
    side, which lacks it.
    """
    votes = {
        code: Counter(_identifier().classify(s[:HEAD])[0] for s in lines) for code, lines in samples.items()
    }
    lacking = {own for code in votes if (own := _label(code)) and _lacks(votes[code], own)}
    return {
        code: label
        for code in votes
        if (label := _prevailing(votes[code])) and (_label(code) or label) in lacking
    }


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
    """Lines from all over each part. Names and short titles tell little, so they are left out."""
    text = line_files.read(path)
    for size in parts:
        chosen = line_files.choose(size, 10 * SAMPLE, seed=0)
        lines = dict.fromkeys(compress(islice(text, size), chosen.tobytes()))
        telling = [line for line in lines if len("".join(filter(str.isalpha, line)).encode()) >= 20]
        yield telling[:: 1 + len(telling) // SAMPLE]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _chances(line: str) -> dict[str, float]:
    """Each language's probability, the likeliest first."""
    return dict(_identifier().rank(line[:HEAD]))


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
