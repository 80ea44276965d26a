"""Translates lines of subwords with CTranslate2, searching as much like sockeye-translate as it can."""

import argparse
import ctypes
import os
import random
import sys
import sysconfig
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import ctranslate2
import numpy as np

# CTranslate2 stops once beam size times this many hypotheses have ended; Sockeye, once its whole beam has.
# With 1, translations come out shorter than Sockeye's. With this they are as long, and more often equal.
PATIENCE = 1.4
PART = 1000  # lines that are sampled with one seed
GPU = ctranslate2.get_cuda_device_count() > 0
THREADS = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


@lru_cache(maxsize=1)
def load(model: str, compute_type: str, threads: int) -> ctranslate2.Translator:
    """Load the model, on a GPU if there is one. A device that lacks float16 computes in float32."""
    if compute_type == "float16" and not (
        GPU and "float16" in ctranslate2.get_supported_compute_types("cuda")
    ):
        compute_type = "float32"
    if GPU:
        # pip puts cuBLAS where the linker does not look, but a library that is loaded already is found.
        for library in Path(sysconfig.get_path("purelib")).glob("nvidia/cublas/lib/libcublas.so.12"):
            ctypes.CDLL(str(library))
        return ctranslate2.Translator(model, "cuda", compute_type=compute_type)
    if "X86_V4" in np.show_config("dicts")["SIMD Extensions"].get("found", []):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")  # unasked, CTranslate2 stops at AVX2
    # Each thread takes whole batches, so the number of threads cannot change the rounding.
    return ctranslate2.Translator(
        model, "cpu", compute_type=compute_type, inter_threads=threads, intra_threads=1
    )


def sample_part(options, search, lines, seed):
    ctranslate2.set_random_seed(seed)
    results = load(options.model, options.compute_type, 1).translate_batch(lines, **search)
    return [result.hypotheses[0] for result in results]


def sample_in_parts(options, search, lines):
    """Sample each part of the lines with a seed of its own, so that any number of threads gives one text."""
    # Patch: all threads of a process draw the same numbers, and take batches in no fixed order.
    # Test: test_the_seed_alone_decides_a_sample, test_samples_follow_the_models_distribution
    chance, parts = random.Random(options.seed), iter(lambda: list(islice(lines, PART)), [])
    with ProcessPoolExecutor(THREADS) as processes:
        for some in iter(lambda: list(islice(parts, THREADS)), []):
            seeds = [chance.getrandbits(31) for _ in some]
            for translations in processes.map(partial(sample_part, options, search), some, seeds):
                yield from translations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--compute-type", required=True)
    parser.add_argument("--beam-size", type=int, default=1)
    parser.add_argument("--length-penalty", type=float, default=0)
    parser.add_argument("--sample", type=int, default=1, help="among this many subwords, or with 0 among all")
    parser.add_argument("--seed", type=int, default=0)
    for name in ("--max-output-length", "--batch-size"):
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()

    lines = map(str.split, sys.stdin)
    search = {
        "max_batch_size": options.batch_size,
        "beam_size": options.beam_size,
        "patience": PATIENCE,
        "length_penalty": options.length_penalty,
        "sampling_topk": options.sample,
        "max_input_length": 0,  # never cut a sentence short
        "min_decoding_length": 0,
        "max_decoding_length": options.max_output_length,
        "suppress_sequences": [["<pad>"], ["<s>"]],
    }
    if GPU or options.sample == 1:
        ctranslate2.set_random_seed(options.seed)  # a GPU has one thread
        results = load(options.model, options.compute_type, THREADS).translate_iterable(lines, **search)
        translations = (result.hypotheses[0] for result in results)
    else:
        translations = sample_in_parts(options, search, lines)
    for subwords in translations:
        print(" ".join(subwords), flush=True)


if __name__ == "__main__":
    main()
