"""Writes out a Sockeye model's weights, and the log-probability it gives each subword of some dev pairs.

This is all that needs torch. It runs on the CPU, where float32 is never rounded to tf32.
"""

import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from sockeye import constants, data_io, layers
from sockeye.model import SockeyeModel, load_model


def sentences(path: Path, count: int, max_length: int) -> "list[list[str]]":
    with path.open(encoding="utf-8") as file:
        return [line.split()[:max_length] for line in islice(file, count)]


def log_probabilities(model: SockeyeModel, source: "list[int]", target: "list[int]") -> "list[float]":
    """Return the log-probability of each target subword, and then of the sentence's end."""
    read = torch.tensor([*source, constants.EOS_ID]).view(1, -1, 1)
    written = torch.tensor([constants.BOS_ID, *target]).view(1, -1, 1)
    # A source's length comes with the number of its prepended tokens.
    outputs = model(read, torch.tensor([[read.numel(), 0]]), written, torch.tensor([written.numel()]))
    steps = outputs[constants.LOGITS_NAME][0].log_softmax(-1)
    return [float(step[label]) for step, label in zip(steps, [*target, constants.EOS_ID])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--model", "--source", "--target", "--weights", "--scores"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--lines", type=int, required=True)
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    model, (source_ids,), (target_ids,) = load_model(str(options.model))

    pairs = []
    for source, target in zip(
        sentences(options.source, options.lines, model.max_supported_len_source - 1),
        sentences(options.target, options.lines, model.max_supported_len_target - 1),
    ):
        ids = data_io.tokens2ids(source, source_ids), data_io.tokens2ids(target, target_ids)
        pairs.append({"source": source, "target": target, "scores": log_probabilities(model, *ids)})
    options.scores.write_text(json.dumps(pairs))

    # Patch: for decoding, Sockeye interleaves the rows of keys and values head by head. CTranslate2 does not.
    # Test: test_a_barely_trained_model_passes_the_check_by_far
    model.apply(layers.separate_kv)
    np.savez(options.weights, **{name: tensor.numpy() for name, tensor in model.state_dict().items()})


if __name__ == "__main__":
    main()
