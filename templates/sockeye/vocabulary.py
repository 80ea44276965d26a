"""Turns a list of subwords into a Sockeye vocabulary, whose first four entries are fixed."""

import json
import sys

pieces = ["<pad>", "<unk>", "<s>", "</s>", *sys.stdin.read().split()]
json.dump({piece: index for index, piece in enumerate(pieces)}, sys.stdout, ensure_ascii=False, indent=1)
