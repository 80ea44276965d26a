"""Runs sockeye-translate on a GPU if there is one, and with a fixed limit on the length of outputs."""

import argparse
from functools import partial

from sockeye import arguments, inference, translate, utils


def parse(words, add_arguments):
    parser = arguments.ConfigArgumentParser()
    add_arguments(parser)
    args = parser.parse_args(words)
    args.use_cpu = not utils.get_num_gpus()
    return args


def allow_outputs_of(length):
    """Let each translation have up to this many subwords."""
    # Patch: Sockeye guesses a limit from the length ratios of the training data, and has no flag for it.
    # Test: test_outputs_may_be_as_long_as_max_length
    with_both_ends = length + 2
    inference.load_models = partial(inference.load_models, forced_max_output_len=with_both_ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-output-length", type=int, required=True)
    parser.add_argument("command", choices=["sockeye-translate"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    allow_outputs_of(options.max_output_length)
    translate.run_translate(parse(options.arguments, arguments.add_translate_cli_args))


if __name__ == "__main__":
    main()
