"""Splits each line of its input with a SentencePiece model. Its package has no spm_encode."""

import sys

import sentencepiece

processor = sentencepiece.SentencePieceProcessor(sys.argv[1])
for line in sys.stdin:
    print(*processor.encode(line.rstrip("\n"), out_type=str))
