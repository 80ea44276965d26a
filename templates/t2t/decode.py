"""Runs t2t-decoder with a length limit and a length penalty's offset, which it has no flags for."""

import argparse
import os
from types import SimpleNamespace

import pieces  # noqa: F401  # registers the problem
import tensorflow as tf
from tensor2tensor.bin import t2t_decoder
from tensor2tensor.utils import beam_search, decoding

FLAGS = tf.flags.FLAGS
OWN_OFFSET = 5


def parse(options):
    """Set tensor2tensor's flags, and return the words that are not among them."""
    rest = FLAGS([options.command, *options.arguments], known_only=True)
    if not (tf.test.is_built_with_cuda() and os.environ.get("CUDA_VISIBLE_DEVICES") != ""):
        FLAGS.intra_op_parallelism_threads = int(os.environ.get("OMP_NUM_THREADS", 0))
        FLAGS.inter_op_parallelism_threads = 1
    return rest


def allow_outputs_of_max_length():
    """Let each translation be as long as the hyperparameter `max_length`."""
    # Patch: tensor2tensor stops at twice the input plus 50, whatever `extra_length` says.
    # Test: test_outputs_may_be_as_long_as_max_length
    make_features = decoding._decode_input_tensor_to_features_dict

    def with_limit(example, hparams):
        features = make_features(example, hparams)
        return {**features, "decode_length": hparams.max_length - tf.shape(features["inputs"])[1]}

    decoding._decode_input_tensor_to_features_dict = with_limit


def set_length_penalty_offset(offset):
    """Make the length penalty ((offset + length) / (offset + 1)) ** alpha."""

    def penalty(base, alpha):
        length = (OWN_OFFSET + 1) * base - OWN_OFFSET
        return tf.pow((offset + length) / (offset + 1), alpha)

    # Patch: tensor2tensor's offset is always 5. These penalties are the only powers in its beam search.
    # Test: test_t2t_takes_another_offset_for_its_length_penalty
    if offset != OWN_OFFSET:
        beam_search.tf = SimpleNamespace(**{**vars(tf), "pow": penalty})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length-penalty-offset", type=float, required=True)
    parser.add_argument("command", choices=["t2t-decoder"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    allow_outputs_of_max_length()
    set_length_penalty_offset(options.length_penalty_offset)
    t2t_decoder.main(parse(options))


if __name__ == "__main__":
    main()
