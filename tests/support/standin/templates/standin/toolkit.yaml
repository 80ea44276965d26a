about: A quick stand-in for a toolkit, to inject faults into.
# Its machine has the GPUs 0 to 3.
sees_gpu: import os, sys; sys.exit(os.environ.get("CUDA_VISIBLE_DEVICES", "")[:1] not in list("0123"))
honours:
  network.encoder_layers: any
  network.decoder_layers: any
  network.size: any
  network.heads: any
  network.feed_forward: any
  network.max_length: any
  training.batch_words: any
  training.checkpoint_every: any
  training.max_updates: any
  training.gpus: any
progress: 'update (\d+)'
failures:
  - pattern: out of memory
    advice: Out of memory. Lower training.batch_words.
