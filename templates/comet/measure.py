"""Writes COMET's score for each sentence of several translations, loading the model once.

A sentence with several references gets the mean over those that are not blank.
"""

import argparse
import os
from pathlib import Path
from statistics import fmean

from comet import load_from_checkpoint

parser = argparse.ArgumentParser()
parser.add_argument("model", type=Path)
parser.add_argument(
    "--test", type=Path, nargs="+", action="append", help="OUTPUT SOURCE HYPOTHESIS REFERENCE..."
)
options = parser.parse_args()

model = load_from_checkpoint(options.model / "checkpoints" / "model.ckpt")
model.set_embedding_cache()  # all systems have the same sources and references
for output, *files in options.test:
    lines = (file.read_bytes().decode().split("\n")[:-1] for file in files)
    rows = [
        [{"src": source, "mt": own.strip(), "ref": reference} for reference in references if reference]
        for source, own, *references in zip(*lines, strict=True)
    ]
    samples = [sample for row in rows for sample in row]
    scores = iter(model.predict(samples, gpus=int(os.environ.get("ORCH_GPUS", 0)), progress_bar=False).scores)
    output.write_text("".join(f"{fmean(next(scores) for _ in row)}\n" for row in rows))
