"""Translates lines of subwords with CTranslate2, searching as much like sockeye-translate as it can."""

import argparse
import ctypes
import os
import sys
import sysconfig
from pathlib import Path

import ctranslate2
import numpy as np

# CTranslate2 stops once beam size times this many hypotheses have ended; Sockeye, once its whole beam has.
# With 1, translations come out shorter than Sockeye's. With this they are as long, and more often equal.
PATIENCE = 1.4


def load(model: str, compute_type: str) -> ctranslate2.Translator:
    if ctranslate2.get_cuda_device_count():
        # pip puts cuBLAS where the linker does not look, but a library that is loaded already is found.
        for library in Path(sysconfig.get_path("purelib")).glob("nvidia/cublas/lib/libcublas.so.12"):
            ctypes.CDLL(str(library))
        return ctranslate2.Translator(model, "cuda", compute_type=compute_type)
    if "X86_V4" in np.show_config("dicts")["SIMD Extensions"].get("found", []):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")  # unasked, CTranslate2 stops at AVX2
    # Each thread takes whole batches, so the number of threads cannot change the rounding.
    threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
    return ctranslate2.Translator(
        model, "cpu", compute_type=compute_type, inter_threads=threads, intra_threads=1
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--compute-type", required=True)
    parser.add_argument("--length-penalty", type=float, required=True)
    for name in ("--beam-size", "--max-output-length", "--batch-size"):
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()

    results = load(options.model, options.compute_type).translate_iterable(
        map(str.split, sys.stdin),
        max_batch_size=options.batch_size,
        beam_size=options.beam_size,
        patience=PATIENCE,
        length_penalty=options.length_penalty,
        max_input_length=0,  # never cut a sentence short
        min_decoding_length=0,
        max_decoding_length=options.max_output_length,
        suppress_sequences=[["<pad>"], ["<s>"]],
    )
    for result in results:
        print(" ".join(result.hypotheses[0]), flush=True)


if __name__ == "__main__":
    main()
