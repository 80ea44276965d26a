about: CTranslate2 4.9.6, a faster decoder for the models of Sockeye 3.
install:
  - [ctranslate2==4.9.6, numpy==2.6.0, pyyaml==6.0.5]
requires: [ctranslate2==4.9.6]
install_gpu:
  # The wheel loads cuBLAS 12, whichever CUDA the machine has, and does not ask for it.
  - [ctranslate2==4.9.6, numpy==2.6.0, pyyaml==6.0.5, nvidia-cublas-cu12==12.8.4.1]
environment:
  # Otherwise glibc hands each step's tensors back to the system, and faults them in again.
  MALLOC_TRIM_THRESHOLD_: "4000000000"
  MALLOC_MMAP_THRESHOLD_: "1000000000"
# Only the wheel for x86-64 has CUDA. Elsewhere it translates on the CPU, beside trainings on GPUs.
sees_gpu: >-
  import platform, sys, ctranslate2;
  sys.exit(platform.machine() == "x86_64" and not ctranslate2.get_cuda_device_count())
converts: [sockeye]
honours:
  network: any
  decoding: any
  decoding.length_penalty_offset: [0]
failures:
  - pattern: libcublas\S* is not found or cannot be loaded
    advice: >-
      CTranslate2 sees a GPU but has no cuBLAS 12. Run `orch toolkit install ctranslate2 --gpu`.
      If the environment is your own, install nvidia-cublas-cu12 into it.
  - pattern: Requested int8 compute type|CUBLAS_STATUS_NOT_SUPPORTED
    advice: If this device cannot compute in int8, set precision to `model` in decoding and bulk_decoding.
  - pattern: out of memory|bad_alloc|MemoryError
    advice: Out of memory. Lower decoding.batch_sentences.
  - pattern: The converted model disagrees
    advice: CTranslate2 cannot stand in for this model. Set bulk_decoder and test_decoder to `toolkit`.
  - pattern: sampling_topk option .* is greater
    advice: decoding.top_k is larger than the vocabulary. Lower it, or set decoding.sampling instead.
