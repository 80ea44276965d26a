"""Scores a model on the dev set while it trains. Each process takes its share of the batches."""

import math

import torch
from accelerate.utils import gather_object
from sacrebleu import corpus_bleu
from torch.nn.functional import cross_entropy


def greedy(model, batch, forced, max_length):
    """Each translation and its reference, as the numbers of their pieces without the forced ones."""
    outputs = model.generate(
        input_ids=batch["input_ids"],
        attention_mask=batch["attention_mask"],
        decoder_input_ids=batch["decoder_input_ids"][:, : 1 + forced],
        max_new_tokens=min(max_length, 2 * batch["labels"].shape[1]),
    )

    def text(numbers):
        numbers = [*numbers.tolist(), model.config.eos_token_id]
        return " ".join(map(str, numbers[: numbers.index(model.config.eos_token_id)]))

    return [
        (text(output[1 + forced :]), text(labels[forced:]))
        for output, labels in zip(outputs, batch["labels"], strict=True)
    ]


@torch.no_grad()
def validate(model, pairs, groups, bleu, max_length):
    """The dev perplexity and, if asked for, BLEU on pieces."""
    model.eval()
    losses, translations = [], []
    for group in groups:
        batch = {name: tensor.to(model.device) for name, tensor in pairs.batch(group).items()}
        logits = model(**{name: batch[name] for name in batch if name != "labels"}, use_cache=False).logits
        losses.append(
            cross_entropy(logits.float().flatten(0, 1), batch["labels"].flatten(), reduction="sum").item()
        )
        if bleu:
            translations += greedy(model, batch, pairs.forced[group[0]], max_length)
    model.train()
    scores = {"dev_perplexity": perplexity(sum(gather_object(losses)) / pairs.lengths[1].sum())}
    if bleu:
        hypotheses, references = zip(*gather_object(translations), strict=True)
        scores["dev_bleu"] = corpus_bleu(hypotheses, [references], tokenize="none", force=True).score
    return scores


def perplexity(loss):
    return math.inf if loss > 700 else math.exp(loss)
