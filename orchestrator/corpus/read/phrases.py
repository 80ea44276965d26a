"""A multi-parallel corpus that needs no download: dates, measures and names from Unicode's CLDR.

The inventory is small and closed, so that a tiny model learns it in a minute.
"""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import product
from random import Random

from babel import Locale, UnknownLocaleError
from babel.dates import format_skeleton, format_timedelta
from babel.lists import format_list
from babel.numbers import get_currency_name
from babel.units import format_unit

from orchestrator.corpus.read.input_file import MissingSide, Row
from orchestrator.languages import Language

NUMBERS = range(2, 10)
DATES = [date(2001, month, day) for month in range(1, 13) for day in NUMBERS]
UNITS = ["length-meter", "length-kilometer", "length-mile", "mass-gram", "mass-kilogram", "volume-liter"]
SPANS = [timedelta(hours=1), timedelta(days=1), timedelta(days=30), timedelta(days=365)]
COUNTRIES = ["DE", "FR", "RU", "JP", "CN", "IN", "BR", "ES", "IT", "PL", "SE", "EG"]
LANGUAGES = ["de", "fr", "ru", "ja", "en", "es", "it", "pl", "sv", "tr"]
CURRENCIES = ["EUR", "JPY", "CHF", "INR", "MXN"]


def inventory(locale: Locale) -> list[list[str]]:
    """The phrases of each kind. A phrase has the same place in every language's inventory."""

    def pairs(names: list[str]) -> list[str]:
        return [format_list([a, b], locale=locale) for a, b in product(names, names) if a != b]

    def relative(span: timedelta) -> str:
        return format_timedelta(span, threshold=1, add_direction=True, locale=locale)

    def money(currency: str, amount: int) -> str:
        return f"{amount} {get_currency_name(currency, amount, locale)}"

    kinds = [
        [format_skeleton("MMMMd", day, locale=locale) for day in DATES],
        pairs([locale.territories.get(code, code) for code in COUNTRIES]),
        [format_unit(n, unit, locale=locale) for unit, n in product(UNITS, NUMBERS)],
        pairs([locale.languages.get(code, code) for code in LANGUAGES]),
        [relative(sign * n * span) for sign, n, span in product((1, -1), NUMBERS, SPANS)],
        [money(currency, n) for currency, n in product(CURRENCIES, NUMBERS)],
    ]
    return [[" ".join(phrase.split()) for phrase in kind] for kind in kinds]


def locale_of(code: str) -> Locale:
    language = Language.parse(code)
    for name in (code.replace("-", "_"), f"{language.base}_{language.script}"):
        try:
            return Locale.parse(name)
        except UnknownLocaleError, ValueError:
            continue
    raise MissingSide(
        code,
        f"Phrases cannot be generated in '{code}', which CLDR does not cover. Give real text under `data:`.",
    )


def generate(count: int, seed: int, languages: Sequence[str]) -> Iterator[Row]:
    """Lines of two or three phrases. What a line means depends on the seed and its number alone."""
    inventories = [inventory(locale_of(code)) for code in languages]
    sizes = [len(kind) for kind in inventories[0]]
    for number in range(count):
        random = Random(f"{seed} {number}")
        kinds = sorted(random.sample(range(len(sizes)), random.choice((2, 3, 3))))
        meaning = [(kind, random.randrange(sizes[kind])) for kind in kinds]
        yield tuple(", ".join(phrases[kind][i] for kind, i in meaning) + "." for phrases in inventories)
