"""What differs between the families of pretrained models. The first row that fits a model counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    name: str
    model_types: tuple[str, ...]  # as in config.json
    marker: str  # a piece that tells it from other families of the type
    prompt: str  # what stands before a source sentence
    forced: str = ""  # what a translation must begin with
    code: str = ""  # the pattern of the pieces that name languages; without one, they are named in words
    spellings: tuple[str, ...] = ("{name}",)  # of a language: patterns, of which the last makes a new code
    rate: float = 1e-4  # for fine-tuning at a width of 512; wider models get less
    float16: bool = True  # whether it can compute in that without overflowing


# fmt: off
FAMILIES = [
    Family("MADLAD", ("t5",), "<2en>", "▁ {target}", code=r"<2[a-z]{2,3}(_\w+)?>", rate=1e-3, float16=False,
           spellings=("<2{base}_{region}>", "<2{base}_{script}>", "<2{short}>", "<2{three}>", "<2{unique}>")),
    Family("T5", ("t5", "mt5"), "</s>", "translate {source} to {target}:", rate=1e-3, float16=False),
    Family("Marian", ("marian",), "</s>", "{target}", code=r">>\w+<<",
           spellings=(">>{base}_{region}<<", ">>{three}_{script}<<", ">>{member}_{script}<<", ">>{short}<<",
                      ">>{three}<<", ">>{member}<<", ">>{unique}<<")),
    Family("M2M-100", ("m2m_100",), "__en__", "{source}", "{target}", code=r"__[a-z]{2,3}__",
           spellings=("__{short}__", "__{unique}__")),
    Family("NLLB", ("m2m_100",), "eng_Latn", "{source}", "{target}", code=r"[a-z]{3}_[A-Z][a-z]{3}",
           spellings=("{member}_{script}", "{three}_{script}")),
    Family("mBART-50", ("mbart",), "af_ZA", "{source}", "{target}", code=r"[a-z]{2}_[A-Z]{2}",
           spellings=("{short}_[A-Z][A-Z]", "{unique}_XX")),
]
# fmt: on

# Where the models' makers chose another code than the standard one, or one language of a macrolanguage.
SHORT = {"fil": "tl", "nb": "no", "nso": "ns"}
MEMBERS = {
    **{"ar": "arb", "ay": "ayr", "az": "azj", "din": "dik", "fa": "pes", "ff": "fuv", "fil": "tgl"},
    **{"gn": "grn", "kr": "knc", "ku": "kmr", "lv": "lvs", "mg": "plt", "mn": "khk", "ms": "zsm"},
    **{"ne": "npi", "no": "nob", "om": "gaz", "or": "ory", "ps": "pbt", "qu": "quy", "sq": "als"},
    **{"sw": "swh", "uz": "uzn", "yi": "ydd", "zh": "cmn"},
}
SCRIPTS = {"Kore": "Hang"}
