"""Fails unless a converted model scores each subword of some dev pairs as the original did.

Translations would be a worse test: where two subwords nearly tie, rounding changes the rest of a sentence.
"""

import json
import sys
from pathlib import Path

import ctranslate2
import numpy as np

TOLERANCE = 0.01  # in the log-probability of one subword

model, scores = sys.argv[1:]
pairs = json.loads(Path(scores).read_bytes())
results = ctranslate2.Translator(model, device="cpu", compute_type="float32").score_batch(
    [pair["source"] for pair in pairs], [pair["target"] for pair in pairs], max_batch_size=8
)
original = np.concatenate([pair["scores"] for pair in pairs])
converted = np.concatenate([result.log_probs for result in results])
gap = np.abs(original - converted).max()
finding = f"the log-probabilities of {len(original):,} dev subwords differ by up to {gap:.2g}"
if not gap <= TOLERANCE:  # a NaN fails too
    sys.exit(f"The converted model disagrees with the original: {finding}, and {TOLERANCE} is allowed.")
print(f"The converted model agrees with the original: {finding}.")
