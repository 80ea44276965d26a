about: Pretrained models through Transformers 5.27.1, decoded by CTranslate2 4.9.6.
install:
  - &pins [torch==2.14.1, transformers==5.27.1, peft==0.22.0, accelerate==1.16.0, ctranslate2==4.9.6, numpy==2.6.0,
           huggingface_hub==2.10.0, tokenizers==0.23.3, sentencepiece==0.2.3, protobuf==7.37.1, sacrebleu==2.6.0]
install_gpu:
  - *pins
  # CTranslate2 loads cuBLAS 12, whichever CUDA torch has, and does not ask for it.
  - [nvidia-cublas-cu12==12.8.4.1]
requires: [transformers==5.27.1, ctranslate2==4.9.6]
borrows: [shared/history.py, ctranslate2/check.py, ctranslate2/translate.py]
environment:
  # Otherwise glibc hands each batch's tensors back to the system, and faults them in again.
  MALLOC_TRIM_THRESHOLD_: "4000000000"
  MALLOC_MMAP_THRESHOLD_: "1000000000"
  HF_HUB_DISABLE_PROGRESS_BARS: "1"
sees_gpu: import torch; torch.ones(2, device="cuda").sum().item()
converts: [transformers]
honours:
  network: any
  training: any
  decoding: any
progress: 'updates=(\d+)'
failures:
  - pattern: out of memory|DefaultCPUAllocator|bad_alloc|MemoryError
    advice: >-
      Out of memory. Set training.lora or text.cut_vocabulary, give training.flags a lower --words-at-once,
      or for a translation lower decoding.batch_sentences.
  - pattern: SafetensorError|UnpicklingError
    advice: The model's weights are damaged. If its folder is a Git clone, run `git lfs pull` in it.
  - pattern: Model optimization diverged
    advice: The training diverged. Lower training.learning_rate or raise training.warmup (or those of finetuning).
  - pattern: libcublas\S* is not found or cannot be loaded
    advice: CTranslate2 sees a GPU but has no cuBLAS 12. Run `orch toolkit install transformers --gpu`.
