"""Language codes, and the defaults that follow from a language and its script."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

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


@dataclass(frozen=True)
class Language:
    code: str  # as the user typed it
    base: str  # the canonical language subtag: `de` for `deu` and for `de-AT`
    script: str  # ISO 15924; `Zzzz` if it cannot be told

    @staticmethod
    @cache
    def parse(code: str) -> "Language":
        from babel.core import get_global

        if not (parts := CODE.fullmatch(code)):
            raise UserError(f"'{code}' is not a language code. Write one such as de, fil, pt-BR or zh_Hant.")
        typed, script, region = parts.groups(default="")
        base, *implied = get_global("language_aliases").get(typed.lower(), typed.lower()).split("_")
        likely = get_global("likely_subtags")
        usual = likely.get(f"{base}_{region.upper()}") or likely.get(base, "")
        scripts = [script.title(), *implied, *usual.split("_")]
        return Language(code, base, next((s for s in scripts if len(s) == 4), "Zzzz"))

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
        if self.script in CHINESE:
            return "zh"
        if self.script in UNSPACED:
            return "char"
        return "13a" if self.script in ("Latn", "Cyrl", "Grek") else "intl"


def same_language(a: str, b: str) -> bool:
    """Whether two labels name one language, whatever the region or script. Either may be any text."""
    if not (CODE.fullmatch(a) and CODE.fullmatch(b)):
        return a == b
    bases = {Language.parse(a).base, Language.parse(b).base}
    return len(bases) == 1 or bases == {"no", "nb"}


def find_label(language: str, labels: Iterable[str]) -> str | None:
    """The label that stands for a language: its very code, or else the first variant, as en-US is of en."""
    variants = [label for label in labels if is_variant(label, language)]
    exact = (label for label in variants if _spelling(label) == _spelling(language))
    return next(exact, variants[0] if variants else None)


def _spelling(code: str) -> str:
    return code.lower().replace("_", "-")


def is_variant(a: str, b: str) -> bool:
    """One language in one script, and not from two different regions."""
    if a == b or not same_language(a, b):
        return a == b
    regions = {parts[3].upper() for parts in map(CODE.fullmatch, (a, b)) if parts and parts[3]}
    return len(regions) < 2 and Language.parse(a).script == Language.parse(b).script
