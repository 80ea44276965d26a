"""Loads a model, and gives its embeddings a row for each piece of another lexicon."""

import re
import sys
import unicodedata

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GenerationConfig

TOKEN_IDS = ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id")
ROOM = 32  # positions for a prompt and the end of a sentence


def load(folder, max_length, **changes):
    """Load a model in float32, with those of the `changes` to its configuration that it has a key for."""
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    config.update({name: value for name, value in changes.items() if hasattr(config, name)})
    if getattr(config, "decoder_start_token_id", None) is None:
        config.decoder_start_token_id = config.pad_token_id
    if max_length > (most := getattr(config, "max_position_embeddings", sys.maxsize) - ROOM):
        sys.exit(f"error: this model has too few positions. Set network.max_length to {most} or less.")
    model, report = AutoModelForSeq2SeqLM.from_pretrained(
        folder, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        sys.exit(f"error: this model lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model


def relatives(piece, old):
    """The rows that a new piece starts near: a character's base letter, or the codes of other languages."""
    if len(piece) == 1:
        return [old.ids[c] for c in unicodedata.normalize("NFKD", piece)[:1] if c in old.ids]
    return [old.ids[p] for p in old.reserved if p in old.ids and re.fullmatch(old.family["code"], p)]


def rearranged(matrix, old, new):
    """A matrix with the rows of `new`. New rows get noise on the scale of the old, to tell them apart."""
    mean, spread = matrix.mean(0), matrix.std(0)
    rows = matrix[[old.ids.get(piece, 0) for piece in new.pieces]]
    for number, piece in enumerate(new.pieces):
        if piece not in old.ids:
            near = relatives(piece, old)
            noise = torch.randn_like(mean) * spread
            rows[number] = 0.8 * matrix[near].mean(0) + 0.2 * mean + 0.6 * noise if near else mean + noise
    return rows


def embeddings(model):
    """The layers that have a row for each piece."""
    layers = [model.get_encoder().embed_tokens, model.get_decoder().embed_tokens]
    return [model.get_input_embeddings(), *layers, model.get_output_embeddings()]


def adapt(model, old, new):
    """Change a model's rows in place. The library's own resizing would tie an untied output layer."""
    config = model.config
    for weight in dict.fromkeys(layer.weight for layer in embeddings(model)):
        weight.data = rearranged(weight.data, old, new)
    if hasattr(model, "final_logits_bias"):
        bias = model.final_logits_bias[0].tolist()
        model.final_logits_bias = torch.tensor(
            [[bias[old.ids[p]] if p in old.ids else 0.0 for p in new.pieces]]
        )
    ids = {name: getattr(config, name, None) for name in TOKEN_IDS}
    ids = {name: new.ids.get(old.pieces[number]) for name, number in ids.items() if number is not None}
    sizes = {name: len(new.pieces) for name in ("vocab_size", "decoder_vocab_size") if hasattr(config, name)}
    config.update(ids | sizes)
    model.generation_config = GenerationConfig(**ids)  # the checkpoint's own has a beam and limits of its own
    for layer in embeddings(model):
        if getattr(layer, "padding_idx", None) is not None:
            layer.padding_idx = config.pad_token_id
