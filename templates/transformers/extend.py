"""Writes the lexicon of a model that is to be fine-tuned: its parent's, with what the training text needs."""

import argparse
import sys
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

from lexicon import Lexicon


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--parent", "--counts", "--output"):
        parser.add_argument(name, type=Path, required=True)
    for name in ("--reads", "--writes", "--tags"):
        parser.add_argument(name, nargs="*", default=[])
    parser.add_argument("--cut", action="store_true", help="Drop the pieces that the text does not have.")
    options = parser.parse_args()

    parent = Lexicon.load(options.parent)
    with options.counts.open() as file:
        words = [line.rpartition(" ")[0] for line in file]
    characters = {character for word in words for character in word} - {"▁"}
    tokenize = parent.tokenizer("target")
    replaced = {c for c in characters if "".join(tokenize(c)).lstrip("▁") != c} - set(parent.protected)
    lexicon = replace(parent, protected=parent.protected + sorted(replaced))

    for one, other in combinations(options.writes, 2):
        if lexicon.frame(options.reads[0], one) == lexicon.frame(options.reads[0], other):
            sys.exit(
                f"error: the model would be asked for {one} and {other} in the same words. In `pretrained`, "
                "give each its own name under `languages`, and keep {target} in any `prompt`."
            )

    used = set(options.tags)
    for side in ("source", "target"):
        segment = lexicon.segmenter(side)
        used.update(piece for word in words for piece in segment(word))
    for direction in product(options.reads, options.writes):
        used.update(*lexicon.frame(*direction))
    added = sorted((used | characters) - set(parent.pieces))
    kept = parent.pieces
    if options.cut:
        used.update(
            parent.reserved, *(p for d in product(parent.languages, repeat=2) for p in parent.frame(*d))
        )
        kept = [piece for piece in kept if piece in used or len(piece) == 1]
        print(f"note: kept {len(kept):,} of the model's {len(parent.pieces):,} pieces", file=sys.stderr)
    if added:
        shown = " ".join(sorted(added, key=len, reverse=True)[:20]) + " ..." * (len(added) > 20)
        print(f"note: added {len(added):,} pieces that the model lacked: {shown}", file=sys.stderr)
    replace(
        lexicon,
        pieces=kept + added,
        reserved=parent.reserved + [piece for piece in added if len(piece) > 1],
        reads=sorted({*parent.reads, *options.reads}),
        writes=sorted({*parent.writes, *options.writes}),
    ).publish(options.output)


if __name__ == "__main__":
    main()
