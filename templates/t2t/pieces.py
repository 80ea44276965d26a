"""The problem `pieces`: text that is already split into subwords, with a vocabulary file for each side."""

import copy
from itertools import zip_longest
from pathlib import Path

from tensor2tensor.data_generators import generator_utils, text_encoder, text_problems
from tensor2tensor.layers import modalities
from tensor2tensor.utils import metrics, registry


@registry.register_problem
class Pieces(text_problems.Text2TextProblem):
    def feature_encoders(self, data_dir):
        def encoder(side):
            pieces = ["<unk>", *Path(data_dir, f"vocab.{side}").read_text().split()]
            return text_encoder.TokenTextEncoder(None, vocab_list=pieces, replace_oov="<unk>")

        return {"inputs": encoder("source"), "targets": encoder("target")}

    def generate_data(self, data_dir, tmp_dir, task_id=-1):
        """Write each set, which is shuffled already, as one shard. Several are read in no fixed order."""
        encoders = self.feature_encoders(data_dir)
        for split, paths in (("train", self.training_filepaths), ("dev", self.dev_filepaths)):
            examples = text_problems.text2text_generate_encoded(
                pairs(Path(tmp_dir, split)), encoders["inputs"], encoders["targets"]
            )
            generator_utils.generate_files(examples, paths(data_dir, 1, shuffled=True))

    def eval_metrics(self):
        return [metrics.Metrics.NEG_LOG_PERPLEXITY]


def pairs(folder):
    """Read sentence pairs, and fail on files of unequal length, which tensor2tensor would cut short."""
    with (folder / "source.txt").open() as sources, (folder / "target.txt").open() as targets:
        for source, target in zip_longest(sources, targets):
            if source is None or target is None:
                raise ValueError(f"Different number of lines in {sources.name} and {targets.name}.")
            yield {"inputs": source, "targets": target}


@registry.register_symbol_modality("tied")
class Tied(modalities.SymbolModality):
    """Ties the target embeddings alone to the output layer. tensor2tensor itself ties all three or none."""

    def __init__(self, hparams, vocab_size):
        hparams = copy.copy(hparams)
        hparams.shared_embedding_and_softmax_weights = True
        super().__init__(hparams, vocab_size)
