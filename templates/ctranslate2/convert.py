"""Builds a CTranslate2 model from the exported weights of a Sockeye transformer.

Tied embeddings need no case of their own: they are exported under each name, and stored once again here.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

LAYER_NORM_EPSILON = 1e-6


class Weights:
    """Fills in each part of CTranslate2's specification from the Sockeye module of a given name."""

    def __init__(self, path: Path) -> None:
        self.arrays = np.load(path)

    def linear(self, spec: Any, name: str) -> None:
        spec.weight = self.arrays[f"{name}.weight"]
        if f"{name}.bias" in self.arrays:
            spec.bias = self.arrays[f"{name}.bias"]

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma = self.arrays[f"{name}.layer_norm.weight"]
        spec.beta = self.arrays[f"{name}.layer_norm.bias"]

    def attention(self, spec: Any, layer: str, name: str, projections: "list[str]") -> None:
        self.norm(spec.layer_norm, f"{layer}.pre_{name}")
        for linear, projection in zip(spec.linear, projections):
            self.linear(linear, f"{layer}.{name}.{projection}")

    def stack(self, spec: Any, name: str, self_attention: str) -> None:
        """Fill in what an encoder and a decoder have in common."""
        spec.position_encodings.encodings = self.arrays[f"{name}.pos_embedding.weight"]
        self.norm(spec.layer_norm, f"{name}.final_process")
        for number, block in enumerate(spec.layer):
            layer = f"{name}.layers.{number}"
            self.attention(block.self_attention, layer, self_attention, ["ff_in", "ff_out"])
            self.norm(block.ffn.layer_norm, f"{layer}.pre_ff")
            self.linear(block.ffn.linear_0, f"{layer}.ff.ff1")
            self.linear(block.ffn.linear_1, f"{layer}.ff.ff2")

    def encoder(self, spec: Any) -> None:
        spec.embeddings[0].weight = self.arrays["embedding_source.embedding.weight"]
        self.stack(spec, "encoder", "self_attention")

    def decoder(self, spec: Any) -> None:
        spec.embeddings.weight = self.arrays["embedding_target.embedding.weight"]
        self.stack(spec, "decoder", "autoregr_layer")
        for number, block in enumerate(spec.layer):
            self.attention(
                block.attention, f"decoder.layers.{number}", "enc_attention", ["ff_q", "ff_kv", "ff_out"]
            )
        self.linear(spec.projection, "output_layer")


def vocabulary(path: Path) -> "list[str]":
    ids = json.loads(path.read_bytes())
    return sorted(ids, key=ids.get)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--model", "--weights", "--output"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--layers", type=int, nargs=2, required=True, metavar=("ENCODER", "DECODER"))
    parser.add_argument("--heads", type=int, required=True)
    options = parser.parse_args()

    spec = TransformerSpec.from_config(options.layers, options.heads, pre_norm=True)
    spec.config.layer_norm_epsilon = LAYER_NORM_EPSILON
    spec.config.add_source_eos = True
    spec.register_source_vocabulary(vocabulary(options.model / "vocab.src.0.json"))
    spec.register_target_vocabulary(vocabulary(options.model / "vocab.trg.0.json"))
    weights = Weights(options.weights)
    weights.encoder(spec.encoder)
    weights.decoder(spec.decoder)
    spec.validate()
    spec.optimize()
    options.output.mkdir(exist_ok=True)
    spec.save(str(options.output))


if __name__ == "__main__":
    main()
