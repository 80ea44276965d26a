about: Sockeye 1.18.106 on MXNet 1.4.1.
python: "3.7"
install:
  - [--no-deps, mxnet-mkl==1.4.1]
  # With a later numpy, Sockeye cannot load its own training state.
  - &rest [--no-deps, sockeye==1.18.106, numpy==1.14.6, certifi==2026.10.19.post1, charset-normalizer==3.5.3,
           graphviz==0.8.4, idna==3.10, portalocker==2.7.0, pyyaml==6.0.1, requests==2.31.0, sacrebleu==1.3.6,
           urllib3==2.0.7]
install_gpu:
  - [--no-deps, mxnet-cu100mkl==1.4.1]
  - *rest
requires: [sockeye==1.18.106]
commands: [sockeye-prepare-data, sockeye-average]
borrows: [shared/history.py, sockeye/vocabulary.py]
sees_gpu: import sys, mxnet; sys.exit(not mxnet.context.num_gpus())
ensembles: true
only_for_training: [params.last]
honours:
  network: any
  training: any
  training.precision: [null, float32]
  decoding: any
  decoding.precision: [model]
  decoding.sampling: [false]
  decoding.top_k: [null]
progress: 'Batch \[(\d+)\]'
failures:
  - pattern: out of memory|bad_alloc|MemoryError
    advice: Out of memory. Lower training.batch_words, or decoding.batch_sentences for a translation.
  - pattern: Model optimization diverged
    advice: The training diverged. Lower training.learning_rate or raise training.warmup (or those of finetuning).
  - pattern: 'libcu\w+\.so'
    advice: The GPU build of MXNet 1.4 needs CUDA 10.0. Without it, use --gpus none.
