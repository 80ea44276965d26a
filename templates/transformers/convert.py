"""Converts a model for CTranslate2, and writes down how the original scores some pairs, for check.py."""

import argparse
import json
import random
from itertools import islice
from pathlib import Path

import torch
import weights
from ctranslate2.converters.transformers import _MODEL_LOADERS
from lexicon import Lexicon


def convert(model, lexicon, output):
    """The library's converter would take the pieces from the tokenizer, which lacks those that were added."""
    loader = _MODEL_LOADERS[type(model.config).__name__]
    # Patch: for Marian it drops the last row as padding and starts from zeros. Fine-tuning changes both.
    # Test: test_a_family_has_the_ids_of_its_tokenizer_and_the_translations_of_generate
    loader._remove_pad_weights = lambda spec: None
    spec = loader.get_model_spec(model)
    spec.decoder.start_from_zero_embedding = False
    loader.set_vocabulary(spec, lexicon.pieces)
    spec.config.bos_token = spec.config.decoder_start_token = lexicon.pieces[
        model.config.decoder_start_token_id
    ]
    spec.validate()
    spec.optimize()
    lexicon.save(output)
    spec.save(str(output))


def dev_pairs(lexicon, source, target):
    with source.open() as sources, target.open() as targets:
        for line, translation in zip(sources, targets, strict=True):
            pieces, forced = lexicon.framed(line)
            yield pieces, forced + translation.split()


def random_pairs(lexicon):
    """A model that was not trained here has no dev set, and any pieces show whether two decoders agree."""
    chance, pieces = random.Random(1), sorted(lexicon.ordinary)
    for length in range(1, 25):
        yield [*chance.choices(pieces, k=length), "</s>"], chance.choices(pieces, k=length)


def scored(model, lexicon, source, target):
    labels = lexicon.numbers([*target, "</s>"])
    written = torch.tensor([[model.config.decoder_start_token_id, *labels[:-1]]])
    logits = model(input_ids=torch.tensor([lexicon.numbers(source)]), decoder_input_ids=written).logits[0]
    return {
        "source": source,
        "target": target,
        "scores": logits.log_softmax(-1)[range(len(labels)), labels].tolist(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--model", "--subwords", "--scores", "--output"):
        parser.add_argument(name, type=Path, required=True)
    for name in ("--lines", "--max-length"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--dev", type=Path, nargs=2)
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    model, lexicon = weights.load(options.model, options.max_length), Lexicon.load(options.subwords)
    pairs = dev_pairs(lexicon, *options.dev) if options.dev else random_pairs(lexicon)
    options.scores.write_text(
        json.dumps([scored(model, lexicon, *pair) for pair in islice(pairs, options.lines)])
    )
    convert(model, lexicon, options.output)


if __name__ == "__main__":
    main()
