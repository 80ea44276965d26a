"""Corpus plumbing against the stock tools.

Each function builds its input in a folder, and gives our command and the stock one.
"""

import gzip
import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import click
from measure import Comparison, measure

LANGUAGES = ("en", "de", "ru")


def sentences(data: Path, language: str) -> list[str]:
    """The distinct lines of newstest and Multi30k in one language."""
    found = []
    for path in sorted(data.glob(f"newstest/*.{language}.sgm")):
        found += re.findall(r"<seg[^>]*>(.*)</seg>", path.read_text(encoding="utf-8"))
    for path in sorted(data.glob(f"multi30k/*/raw/*.{language}.gz")):
        found += gzip.decompress(path.read_bytes()).decode().split("\n")
    if not found:
        raise click.UsageError(f"{data} has no text in '{language}' under newstest/ or multi30k/.")
    return list(dict.fromkeys(" ".join(line.split()) for line in found if line.strip()))


def write_pairs(data: Path, folder: Path, sizes: dict[str, int]) -> None:
    """Write NAME.de and NAME.en. Real text is too scarce, so each line is a new pair of sentences."""
    for language in ("de", "en"):
        real = sentences(data, language)
        made = (f"{line} {real[i - shift]}\n" for shift in count(1) for i, line in enumerate(real))
        for name, size in sizes.items():
            with (folder / f"{name}.{language}").open("w", encoding="utf-8") as file:
                file.writelines(islice(made, size))


def preparing(data: Path, folder: Path) -> Iterator[Comparison]:
    """Tokenize, truecase and apply BPE. Learning the models is not timed."""
    for language in LANGUAGES:
        text = "".join(f"{line}\n" for line in sentences(data, language))
        (folder / f"raw.{language}").write_text(text, encoding="utf-8")

    def each(command: str) -> str:
        return f"for L in {' '.join(LANGUAGES)}; do {command}; done"

    learn = [
        each("orch corpus tokenize --lang $L --tokenizer moses < raw.$L > tokens.$L"),
        each("orch corpus learn-truecaser --output ours.$L tokens.$L"),
        each("sacremoses -q train-truecase -m stock.$L < tokens.$L > /dev/null"),
        each("orch corpus truecase --model ours.$L < tokens.$L > cased.$L"),
        "orch corpus count-words --output counts cased.*",
        "subword-nmt learn-bpe --dict-input -s 8000 < counts > codes 2> /dev/null",
        "sed '1d; s/ //; s/$/@@/; s,</w>@@,,' codes"
        " | orch corpus vocabulary --output vocabulary --counts counts --continued '{}@@'",
    ]
    measure("\n".join(learn), folder)
    ours = each(
        "orch corpus tokenize --lang $L --tokenizer moses < raw.$L | orch corpus truecase --model ours.$L"
        " | orch corpus segment --vocabulary vocabulary --by-word -- subword-nmt apply-bpe -c codes > out.$L"
    )
    stock = each(
        "sacremoses -q -l $L tokenize < raw.$L | sacremoses -q truecase -m stock.$L"
        " | subword-nmt apply-bpe -c codes > stock-out.$L"
    )
    yield Comparison("Tokenize, truecase, apply BPE: one core", ours, stock, folder, cores=1)
    yield Comparison("Tokenize, truecase, apply BPE: two cores", ours, stock, folder, cores=2)


def mixing(data: Path, folder: Path, pairs: int) -> Comparison:
    """Two corpora, the smaller doubled to the size of the larger, make `pairs` pairs."""
    write_pairs(data, folder, {"large": pairs // 4 * 2, "small": pairs // 4})
    ours = (
        "orch corpus mix --output ours --seed 1 --max-length 400 --tag-position start --temperature inf"
        " --part large '<2de>' large.en large.de --part small '<2en>' small.de small.en 2> /dev/null"
    )
    stock = """
        paste <(sed 's/^/<2de> /' large.en; cat small.de small.de | sed 's/^/<2en> /') \\
              <(cat large.de small.en small.en) | shuf > both
        cut -f1 both > source & cut -f2 both > target; wait
    """
    return Comparison(f"Tag, oversample, concatenate and shuffle {pairs:,} pairs", ours, stock, folder)


def sampling(data: Path, folder: Path, pairs: int) -> Comparison:
    """A fifth of `pairs` pairs."""
    write_pairs(data, folder, {"all": pairs})
    ours = f"orch corpus clean --output ours --side de all.de --side en all.en --lines {pairs // 5} --seed 1"
    stock = f"""
        paste all.de all.en | shuf -n {pairs // 5} > both
        cut -f1 both > sample.de & cut -f2 both > sample.en; wait
    """
    return Comparison(f"Sample {pairs // 5:,} of {pairs:,} pairs", ours, stock, folder)
