"""Joins each line's pieces into text, turning runs of bytes back into their characters."""

import re
import sys

import sentencepiece

# A model may spell any byte, even that of a line break.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

processor = sentencepiece.SentencePieceProcessor(sys.argv[1])
for line in sys.stdin:
    print(*CONTROL.sub(" ", processor.decode_pieces(line.split()) or "").split())
