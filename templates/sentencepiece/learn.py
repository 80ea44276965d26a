"""Learns a SentencePiece model from counted words, and prints its pieces. Its package has no spm_train."""

import argparse
from pathlib import Path

import sentencepiece

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", type=Path)
parser.add_argument("model", type=Path)
parser.add_argument("--merges", type=int)
parser.add_argument("--size", type=int)
parser.add_argument("--byte-fallback", action="store_true")
options = parser.parse_args()

with options.counts.open() as counts:
    alphabet = {"▁", "<unk>", *(character for line in counts for character in line.split("\t")[0])}
    alphabet.update(range(256) if options.byte_fallback else ())
with options.model.open("wb") as model:
    sentencepiece.SentencePieceTrainer.train(
        input=options.counts,
        input_format="tsv",
        model_writer=model,
        model_type="bpe",  # from counted words, its unigram trainer misses even the most frequent ones
        vocab_size=len(alphabet) + options.merges if options.merges else max(options.size, len(alphabet)),
        hard_vocab_limit=False,  # a small corpus has fewer pieces
        byte_fallback=options.byte_fallback,
        # The rarest characters are spelled in bytes, so that the model meets some in training.
        character_coverage=0.9999 if options.byte_fallback else 1.0,
        normalization_rule_name="identity",  # so that text comes back as it was
        max_sentence_length=1 << 20,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,  # their number changes the result
    )
processor = sentencepiece.SentencePieceProcessor(str(options.model))
print(*map(processor.id_to_piece, range(len(processor))), sep="\n")
