"""Translates tagged lines of pieces with CTranslate2, if the model knows their languages."""

import argparse
import re
import sys
from itertools import tee
from pathlib import Path

sys.modules.update(torch=None, transformers=None)  # CTranslate2 would spend seconds importing them to convert

import ctranslate2  # noqa: E402
from lexicon import TAGS, Lexicon  # noqa: E402
from translate import THREADS, load  # noqa: E402

BYTES = re.compile(r"<0x[0-9A-F]{2}>(?: <0x[0-9A-F]{2}>)*")


def check_languages(lexicon, path, insist):
    """Stop at a language that the model never learned. It would copy its input or write another language."""
    with path.open() as file:
        directions = sorted({TAGS.match(line).groups() for line in file})
    unknown = {f"read {source}": None for source, _ in directions if source not in lexicon.reads}
    unknown |= {f"write {target}": None for _, target in directions if target not in lexicon.writes}
    finding = f"this {lexicon.family['name']} model is not known to {' or '.join(unknown)}"
    if unknown and not insist:
        sys.exit(
            f"error: {finding}. Fine-tune it on that language or, if it does know it, "
            "give the model's own name for it under `languages` in `pretrained`."
        )
    if unknown:
        print(f"note: {finding}, so expect no translation there", file=sys.stderr)


def text(pieces, reserved):
    """A line of pieces, with those that are no text as tags, and with bytes as their characters."""
    line = " ".join(f"<{p}>" if p in reserved and p[0] != "<" else p for p in pieces)
    spelled = lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace")  # noqa: E731
    return BYTES.sub(lambda run: "▁".join(re.split(r"\s", spelled(run))), line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    for name in ("--model", "--compute-type"):
        parser.add_argument(name, required=True)
    for name in ("--length-penalty", "--length-penalty-offset"):
        parser.add_argument(name, type=float, required=True)
    for name in ("--max-output-length", "--batch-size"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--beam-size", type=int, default=1)
    parser.add_argument("--sample", type=int, default=1, help="among this many pieces; 0 is all")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--insist", action="store_true", help="Try even the languages that it does not know.")
    options = parser.parse_args()
    lexicon = Lexicon.load(options.model)
    check_languages(lexicon, options.source, options.insist)
    if options.seed is not None:
        ctranslate2.set_random_seed(options.seed)
    threads = THREADS if options.seed is None else 1  # several would draw for the batches in any order

    def penalized(hypothesis):
        """CTranslate2's own penalty has no offset. It too only ranks the finished hypotheses."""
        pieces, score = hypothesis
        return score / (options.length_penalty_offset + len(pieces) + 1) ** options.length_penalty

    overflows = options.compute_type == "float16" and not lexicon.family["float16"]
    compute_type = "float32" if overflows else options.compute_type
    forced, reserved = len(lexicon.family["forced"].split()), set(lexicon.reserved)
    with options.source.open() as file:
        sources, prefixes = tee(map(lexicon.framed, file))
        for result in load(options.model, compute_type, threads).translate_iterable(
            (source for source, _ in sources),
            (prefix for _, prefix in prefixes) if forced else None,
            max_batch_size=options.batch_size,
            beam_size=options.beam_size,
            num_hypotheses=options.beam_size,
            return_scores=options.beam_size > 1,
            length_penalty=0,
            sampling_topk=options.sample,
            max_input_length=0,  # never cut a sentence short
            min_decoding_length=0,
            max_decoding_length=options.max_output_length + forced,
            suppress_sequences=[["<pad>"]] if "<pad>" in lexicon.ids else None,  # MADLAD has none
        ):
            pieces, _ = max(zip(result.hypotheses, result.scores or [0], strict=True), key=penalized)
            print(text(pieces[forced:], reserved))


if __name__ == "__main__":
    main()
