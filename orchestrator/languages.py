"""Language codes, and the defaults that follow from a language and its script."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, islice

from orchestrator.messages import UserError

CODE = re.compile(
    r"([A-Za-z]{2,3})(?:[-_]([A-Za-z]{4}))?(?:[-_]([A-Za-z]{2}|\d{3}))?(?:[-_][A-Za-z0-9]{1,8})*"
)

# Moses has abbreviation lists for these, and sacremoses keeps their words whole (unlike Catalan or Irish).
MOSES = {
    "Latn": {"cs", "de", "en", "es", "et", "fi", "fr", "hu", "is", "it"}
    | {"lt", "lv", "nl", "pl", "pt", "ro", "sk", "sl", "sv"},
    "Cyrl": {"ru"},
    "Grek": {"el"},
}
# ISO 15924 codes. Georgian has capitals in Unicode, but no sentence starts with one.
CASED = {"Latn", "Cyrl", "Grek", "Armn", "Adlm", "Copt", "Osge"}
CHINESE = {"Hans", "Hant", "Hani"}
UNSPACED = {"Khmr", "Thai", "Laoo", "Mymr", "Tibt", "Lana", "Talu", "Tale", "Java", "Bali", "Yiii", "Jpan"}
PRIVATE = re.compile("q[a-t][a-z]")  # ISO 639 leaves these codes free for any use


@dataclass(frozen=True)
class Language:
    code: str  # as the user typed it
    base: str  # the canonical language subtag: `de` for `deu` and for `de-AT`
    script: str  # ISO 15924; `Zzzz` if it cannot be told

    @staticmethod
    @cache
    def parse(code: str) -> Language:
        from babel.core import get_global

        if not (parts := CODE.fullmatch(code)):
            raise UserError(f"'{code}' is not a language code. Write one such as de, fil, pt-BR or zh_Hant.")
        typed, script, region = parts.groups(default="")
        base, *implied = get_global("language_aliases").get(typed.lower(), typed.lower()).split("_")
        likely = get_global("likely_subtags")
        usual = likely.get(f"{base}_{region.upper()}") or likely.get(base, "")
        scripts = [script.title(), *implied, *usual.split("_")]
        return Language(code, base, next((s for s in scripts if len(s) == 4), "Zzzz"))

    @staticmethod
    def checked(code: str) -> Language:
        """Parse a code that the user chose, and refuse one that is no language, such as a country's."""
        from babel.core import get_global

        language, likely = Language.parse(code), get_global("likely_subtags")
        typed = language.base
        if typed in likely or PRIVATE.fullmatch(typed):
            return language
        from iso639 import is_language

        country = get_global("territory_aliases").get(typed.upper(), [typed.upper()])[0]
        guesses = [likely[key].partition("_")[0] for key in [f"und_{country}"] if key in likely]
        alike = (c for c in likely if len(c) == 2 and Language.parse(c).name.lower().startswith(typed))
        advice = " or ".join(f"{c} ({Language.parse(c).name})" for c in guesses or islice(alike, 3))
        # A retired code may stay, as ajp does in FLORES, unless it reads as a slip: jap was Jaruára.
        if is_language(typed) or (_iso_names(typed) and not advice):
            return language
        raise UserError(
            f"'{code}' is not the code of a language. "
            + (f"Did you mean {advice}?" if advice else "Use its ISO 639 code, or qaa to qtz if it has none.")
        )

    def names(self, languages: Sequence[str]) -> set[str]:
        """What the language is called in English, in itself and in these other languages."""
        from babel.core import Locale, UnknownLocaleError

        names = {*_iso_names(self.base), *_iso_names(_subtags(self.code)[0])}
        for speaker in ("en", self.code, *languages):
            with suppress(UnknownLocaleError, ValueError, UserError):
                locale = Locale(Language.parse(speaker).base)
                names |= {locale.languages.get(key, "") for key in (self.base, self.code.replace("-", "_"))}
                names.add(Locale.parse(self.code.replace("-", "_")).get_display_name(locale) or "")
        return names - {""}

    def wider_or_narrower(self) -> set[str]:
        """The codes and names of its macrolanguage, as qu is for quy, or else of the languages within it.

        One that has two letters of its own or another script stands apart: id is not ms, nor yue zh.
        """
        from iso639 import Lang, is_language

        if not is_language(self.base, ("pt1", "pt3")):
            return set()
        own = Lang(self.base)
        kin = [own.macro()] if own.macro() and not own.pt1 else [x for x in own.individuals() if not x.pt1]
        codes = {code for x in kin if x for code in (x.pt1, x.pt3) if code}
        alike = (
            code
            for code in codes
            if self.script == "Zzzz" or Language.parse(code).script in (self.script, "Zzzz")
        )
        return {name for code in alike for name in (code, f"{code}_{self.script}", *_iso_names(code))}

    @property
    def name(self) -> str:
        """The English name, or the code if there is none."""
        from babel.core import Locale

        return str(Locale("en").languages.get(self.base, self.code))

    @property
    def cased(self) -> bool:
        """Whether sentences start with a capital, so that truecasing has something to do."""
        return self.script in CASED

    @property
    def tokenizer(self) -> str:
        """The default tokenizer. Moses cuts other languages' words at apostrophes and combining marks."""
        if self.base in MOSES.get(self.script, ()):
            return "moses"
        if self.base == "ja" and self.script == "Jpan":
            return "mecab"
        if self.base == "zh" and self.script in CHINESE:
            return "jieba"
        return "icu" if self.script in UNSPACED | CHINESE else "none"

    @property
    def metric(self) -> str:
        """The sacreBLEU tokenizer. 13a is the custom, but knows only ASCII punctuation; intl knows all."""
        if self.tokenizer == "mecab":
            return "ja-mecab"
        if self.base == "ko" and self.script in ("Kore", "Hang"):
            return "ko-mecab"
        if self.script in CHINESE:
            return "zh"
        if self.script in UNSPACED:
            return "char"
        return "13a" if self.script in ("Latn", "Cyrl", "Grek") else "intl"


def _iso_names(code: str) -> list[str]:
    """A language's names in ISO 639, which has more languages than CLDR."""
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    try:
        language = Lang(code)
    except DeprecatedLanguageValue as retired:
        return [retired.name]
    except InvalidLanguageValue:
        return []
    return [name.partition(" (")[0] for name in (language.name, *language.other_names())]


def same_language(a: str, b: str) -> bool:
    """Whether two labels name one language, whatever the region or script. Either may be any text."""
    if not (CODE.fullmatch(a) and CODE.fullmatch(b)):
        return a == b
    bases = {Language.parse(a).base, Language.parse(b).base}
    return len(bases) == 1 or bases == {"no", "nb"}


def find_label(language: str, labels: Iterable[str], among: Iterable[str] = ()) -> str | None:
    """Find the label for a language: its exact code, or else the first variant, as en-US is of en.

    No label serves two of the languages in `among`: beside pt-BR, pt does not take the label pt-BR.
    """
    return _find_label(language, tuple(labels), tuple(among))


@lru_cache(maxsize=1024)  # readers ask for every row
def _find_label(language: str, labels: tuple[str, ...], among: tuple[str, ...]) -> str | None:
    variants = [label for label in labels if is_variant(label, language)]
    exact = (label for label in variants if _subtags(label) == _subtags(language))
    equal = (label for label in variants if canonical(label) == canonical(language))
    free = (label for label in variants if not any(is_variant(label, x) for x in among if x != language))
    return next(chain(exact, equal, free), None)


def canonical(code: str) -> list[str]:
    """The subtags of a code, the same however it is spelled: deu_AT gives those of de-at."""
    return [Language.parse(code).base, *_subtags(code)[1:]]


def _subtags(code: str) -> list[str]:
    return re.split("[-_]", code.lower())


def is_variant(a: str, b: str) -> bool:
    """Whether two labels name one language in one script, and do not name two different regions."""
    if a == b or not same_language(a, b):
        return a == b
    regions = {parts[3].upper() for parts in map(CODE.fullmatch, (a, b)) if parts and parts[3]}
    return len(regions) < 2 and Language.parse(a).script == Language.parse(b).script
