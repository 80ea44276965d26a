"""Writes the lexicon of a pretrained model: its family, its pieces, and its names for languages."""

import argparse
import json
import re
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from families import FAMILIES, MEMBERS, SCRIPTS, SHORT
from lexicon import Lexicon
from transformers import AutoTokenizer


def pieces_of(tokenizer, rows):
    """A distinct name without spaces for each row of the model, which may have more than its tokenizer."""
    named = {number: piece for piece, number in tokenizer.get_vocab().items() if piece.split() == [piece]}
    named |= {number: piece for piece, number in getattr(tokenizer, "lang_token_to_id", {}).items()}
    return [named.get(number, f"<unused:{number}>") for number in range(rows)]


def spelled(language, family, codes):
    """The model's code for a language, or else the one that fine-tuning would add."""
    base, script = language["base"], SCRIPTS.get(language["script"], language["script"])
    facts = language | {
        "script": script,
        "short": SHORT.get(language["unique"], language["unique"]),
        "member": MEMBERS.get(base, language["three"]),
    }
    patterns = [spelling.format(**facts) for spelling in family.spellings]
    return next((code for p in patterns for code in codes if re.fullmatch(p, code)), patterns[-1])


def stated(config, tokenizer):
    """The languages that a model says it was trained to read, and to write."""
    tasks = re.findall(r"translation_(\w+)_to_(\w+)", " ".join(config.get("task_specific_params") or ()))
    own = [tokenizer.init_kwargs.get(key) or "" for key in ("source_lang", "target_lang")]
    return [{code for pair in [*tasks, own] for code in pair[side].split("+")} for side in (0, 1)]


def name_languages(languages, family, codes, config, tokenizer):
    """The model's name for each language, and the languages that it reads and writes."""
    sources, targets = stated(config, tokenizer)
    names, reads, writes = {}, [], []
    for code, language in languages.items():
        own, labels = language["own"], {language["base"], language["three"], SHORT.get(language["base"])}
        name = usual = spelled(language, family, codes)
        if own:  # a code may be written without the marks around it, as `fr` for `__fr__`
            name = next((known for known in codes if known.strip("<>_2") == own), own)
        # A model that is not told its source reads any language, unless it says otherwise.
        unnamed = "{source}" not in family.prompt
        if own and codes and not re.fullmatch(family.code, name):
            if not unnamed or sources == {""}:
                sys.exit(f"error: '{own}' is no code of {family.name}'s, which would call {code} {usual}.")
            name = usual  # it only says that the model reads this language
        known = name in codes if family.code else bool(own)
        if labels & sources or ((own or sources == {""}) if unnamed else known):
            reads.append(code)
        if family.code and not codes and (labels & targets or own in targets):
            name = ""  # its only target needs no code
        if known or not name or (labels & targets and not family.code):
            writes.append(code)
        names[code] = name
    for code, name in names.items():  # pt and pt-BR, say
        if list(names.values()).count(name) > 1:
            print(
                f"note: {code} shares its name in the model, '{name}', with another language.",
                file=sys.stderr,
            )
    return names, reads, writes


def save_tokenizer(tokenizer, folder):
    """Keep a tokenizer in a form that loads without Transformers, which takes seconds to import."""
    if hasattr(tokenizer, "backend_tokenizer"):
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    else:
        files = getattr(tokenizer, "spm_files", None) or [tokenizer.spm_file] * 2
        for side, file in zip(("source", "target"), files, strict=True):
            shutil.copyfile(file, folder / f"{side}.spm")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--model", "--output"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--languages", type=json.loads, required=True)
    parser.add_argument("--prompt")
    options = parser.parse_args()

    config = json.loads((options.model / "config.json").read_bytes())
    unknown = f"error: this model is of none of the families {', '.join(each.name for each in FAMILIES)}."
    if not (fitting := [each for each in FAMILIES if config.get("model_type") in each.model_types]):
        sys.exit(unknown)
    tokenizer = AutoTokenizer.from_pretrained(options.model, trust_remote_code=False)
    if getattr(tokenizer, "separate_vocabs", False):
        sys.exit("error: this model has a vocabulary for each side, and only a shared one is supported.")
    pieces = pieces_of(tokenizer, config["vocab_size"])
    if sum(piece.startswith("▁") for piece in pieces) < 2:  # Transformers makes up an empty one
        sys.exit("error: this model came without its tokenizer. Save that into the same folder.")
    family = next((each for each in fitting if each.marker in pieces), None) or sys.exit(unknown)
    codes = [piece for piece in pieces if family.code and re.fullmatch(family.code, piece)]
    names, reads, writes = name_languages(options.languages, family, codes, config, tokenizer)
    with TemporaryDirectory() as scratch:
        save_tokenizer(tokenizer, Path(scratch))
        shutil.copy(options.model / "pretrained.txt", scratch)
        row = asdict(family) | ({} if options.prompt is None else {"prompt": options.prompt})
        reserved = sorted({*tokenizer.all_special_tokens, *codes})
        lexicon = Lexicon(Path(scratch), row, pieces, reserved, [], names, reads, writes)
        lexicon.publish(options.output)


if __name__ == "__main__":
    main()
