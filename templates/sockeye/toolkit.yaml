about: Sockeye 3.1.34 on PyTorch.
install:
  - [torch==2.14.1, numpy==2.6.0, pyyaml==6.0.5, sacrebleu==2.6.0, packaging]
  # Its own requirements ask for a torch that predates current GPUs and Pythons.
  - [--no-deps, sockeye==3.1.34]
requires: [sockeye==3.1.34]
commands: [sockeye-prepare-data, sockeye-average, sockeye-translate, torchrun]
environment:
  # Otherwise glibc hands each batch's tensors back to the system, and faults them in again.
  MALLOC_TRIM_THRESHOLD_: "4000000000"
  MALLOC_MMAP_THRESHOLD_: "1000000000"
sees_gpu: import torch; torch.ones(2, device="cuda").sum().item()
ensembles: true
only_for_training: [params.last]
honours:
  network: any
  training: any
  decoding: any
  decoding.precision: [model]
progress: 'E=\d+ B=(\d+)'
failures:
  - pattern: out of memory|DefaultCPUAllocator|MemoryError
    advice: Out of memory. Lower training.batch_words, or decoding.batch_sentences for a translation.
  - pattern: Model optimization diverged
    advice: The training diverged. Lower training.learning_rate or raise training.warmup (or those of finetuning).
  - pattern: selected index k out of range
    advice: decoding.top_k is larger than the vocabulary. Lower it, or set decoding.sampling instead.
