about: tensor2tensor 1.6.6 on TensorFlow 1.13.2, with its own subwords.
python: "3.7"
install:
  - [--no-deps, tensorflow==1.13.2]
  # All that it imports. What only its servers need is left out.
  - &rest [--no-deps, tensor2tensor==1.6.6, tensorflow-estimator==1.13.0, tensorboard==1.13.1, numpy==1.16.6,
           absl-py==2.1.0, astor==0.8.1, bz2file==0.98, cachetools==5.5.2, certifi==2026.10.19.post1,
           charset-normalizer==3.5.3, future==1.0.0, gast==0.7.0, google-api-core==2.29.0,
           google-api-python-client==2.198.0, google-auth==2.45.0, google-auth-httplib2==0.3.0,
           googleapis-common-protos==1.73.0, grpcio==1.62.3, gym==0.10.5, h5py==2.10.0, httplib2==0.31.2,
           idna==3.10, importlib-metadata==6.7.0, keras-applications==1.0.8, keras-preprocessing==1.1.2,
           mock==5.2.0, mpmath==1.3.0, oauth2client==4.1.3, packaging==24.0, protobuf==3.20.3, pyasn1==0.5.1,
           pyasn1-modules==0.3.0, pyparsing==3.1.4, requests==2.31.0, rsa==4.9.1, scipy==1.7.3, six==1.17.0,
           sympy==1.10.1, termcolor==2.3.0, tqdm==4.68.2, typing-extensions==4.7.1, uritemplate==4.1.1,
           urllib3==2.0.7, zipp==3.15.0]
install_gpu:
  - [--no-deps, tensorflow-gpu==1.13.2]
  - *rest
requires: [tensor2tensor==1.6.6]
commands: [t2t-datagen]
borrows: [shared/history.py]
environment:
  PYTHONWARNINGS: ignore
  # Otherwise glibc hands each batch's tensors back to the system, and faults them in again.
  MALLOC_TRIM_THRESHOLD_: "4000000000"
  MALLOC_MMAP_THRESHOLD_: "1000000000"
sees_gpu: import sys, tensorflow; sys.exit(not tensorflow.test.is_gpu_available())
subwords: t2t
by_word: true
honours:
  network: any
  training: any
  training.precision: [null, float32]
  decoding: any
  decoding.precision: [model]
  decoding.sampling: [false]
  decoding.top_k: [null]
failures:
  - pattern: ResourceExhaustedError|bad_alloc|MemoryError
    advice: Out of memory. Lower training.batch_words, or decoding.batch_sentences for a translation.
  - pattern: Model optimization diverged|Model diverged
    advice: The training diverged. Lower training.learning_rate or raise training.warmup (or those of finetuning).
  - pattern: 'libcu\w+\.so'
    advice: The GPU build of TensorFlow 1.13 needs CUDA 10.0 and cuDNN 7. Without them, use --gpus none.
