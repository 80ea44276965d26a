"""Learns, applies and undoes tensor2tensor's subwords, on the words of text that is already tokenized.

Its encoder ends a word with `_`. Pieces are printed as those of subword-nmt are, `low@@ er` for `low er_`, so
that orch sees where a long line can be cut.
"""

import argparse
import sys
from pathlib import Path

from tensor2tensor.data_generators import text_encoder

Encoder = text_encoder.SubwordTextEncoder


def printed(piece):
    if not piece.endswith("_"):
        return piece + "@@"
    return piece if piece == "_" or piece.endswith("@@_") else piece[:-1]


def learn(file, merges, size):
    counts = {word: int(count) for word, count in map(str.split, sys.stdin)}
    reserved = text_encoder.RESERVED_TOKENS
    # Patch: the encoder does not tell its alphabet before it has learned, so a private name is read.
    # Test: test_merges_come_on_top_of_the_alphabet_and_size_is_the_whole
    alphabet = set("".join([*counts, *reserved])) | text_encoder._ESCAPE_CHARS
    merges = merges or max(0, size - len(alphabet) - len(reserved))
    # It searches for the count that a piece needs. Its usual bound of 1,000 is too low for a large corpus.
    bound = max(1000, sum(count * len(word) for word, count in counts.items()) // max(1, merges))
    encoder = Encoder.build_to_target_size(
        len(reserved) + len(alphabet) + merges, counts, 1, bound, max_subtoken_length=200
    )
    # The search only comes near. The most frequent pieces are first.
    pieces = encoder.all_subtoken_strings[len(reserved) :]
    surplus = set([piece for piece in pieces if piece not in alphabet][merges:])
    pieces = [piece for piece in pieces if piece not in surplus]
    file.write_text("".join(f"'{piece}'\n" for piece in [*reserved, *pieces]))
    print(*map(printed, pieces), sep="\n")


def segment(file):
    encoder = Encoder(str(file))
    for line in sys.stdin:
        numbers = [number for word in line.split() for number in encoder.encode_without_tokenizing(word)]
        print(*map(printed, encoder.decode_list(numbers)))


def desegment():
    # A model can spell any character by its number, a line break or half a surrogate pair too.
    sys.stdout.reconfigure(errors="replace")
    for line in sys.stdin:
        escaped = "".join(piece[:-2] if piece.endswith("@@") else piece + "_" for piece in line.split())
        # Patch: the encoder's own `decode` also undoes its tokenizer, so a private function is called.
        # Test: test_text_is_split_into_known_pieces_and_comes_back
        print(*" ".join(map(text_encoder._unescape_token, escaped.split("_"))).split())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["learn", "segment", "desegment"])
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--merges", type=int)
    parser.add_argument("--size", type=int)
    options = parser.parse_args()
    if options.operation == "learn":
        learn(options.file, options.merges, options.size)
    elif options.operation == "segment":
        segment(options.file)
    else:
        desegment()
