"""How much arithmetic a training or a translation takes, from which its time is forecast."""

from collections.abc import Iterable

from orchestrator.plan.step import Effort
from orchestrator.recipe.recipe import Corpus, Leg, Model, models_of


def weights(model: Model) -> tuple[int, int, int]:
    """Count the weights of a transformer's encoder, of its decoder with the output layer, and in all."""
    if model.pretrained:
        return 0, 0, 0  # not known when planning
    network, vocabularies = model.network, model.vocabularies
    source, target = (network.size * (v.size or v.merges or 0) for v in vocabularies)
    attention, feed_forward = 4 * network.size**2, 2 * network.size * network.feed_forward
    encoder = network.encoder_layers * (attention + feed_forward)
    decoder = network.decoder_layers * (2 * attention + feed_forward) + target
    embeddings = {"none": source + target, "target": source, "all": 0}[network.tied_embeddings]
    return encoder, decoder, encoder + decoder + embeddings


def of_training(model: Model, targets: Iterable[str]) -> Effort:
    """Each weight takes two operations for a subword, and four more for the gradients."""
    training, (encoder, decoder, total) = model.training, weights(model)
    most, patience = training.max_updates, (training.patience or 0) * training.checkpoint_every
    least = max(training.min_updates, patience + training.checkpoint_every) if patience else most or 0
    return {
        "operations": 6 * (encoder + decoder) * training.batch_words,
        "weights": total,
        "least": min(least, most or least),
        "most": most,
        "patience": patience,
        "stop_on": training.stop_on,
        "min_improvement": training.min_improvement,
        "targets": list(targets),
    }


def of_translation(leg: Leg, corpora: Iterable[Corpus], shards: int) -> Effort:
    """The decoder runs once for each hypothesis in the beam."""
    beam, sizes = 1 if leg.decoding.samples else leg.decoding.beam, map(weights, models_of(leg.system))
    return {
        "operations": sum(2 * (encoder + beam * decoder) for encoder, decoder, _ in sizes),
        "corpora": [corpus.name for corpus in corpora],
        "shards": shards,
    }
