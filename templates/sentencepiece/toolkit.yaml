about: Byte-pair encoding with SentencePiece 0.2.3, which needs no spaces between words.
install:
  - [--no-deps, sentencepiece==0.2.3]
by_word: true
requires: [sentencepiece==0.2.3]
