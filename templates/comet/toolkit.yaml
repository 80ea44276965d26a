about: COMET 2.2.7, a metric that a neural model computes.
python: "3.12"   # the last for which the numpy 1 that it requires has wheels
install:
  # It imports pkg_resources, which later versions of setuptools lack.
  - [unbabel-comet==2.2.7, torch==2.14.1, "setuptools<80"]
requires: [unbabel-comet==2.2.7]
sees_gpu: import torch; torch.ones(2, device="cuda").sum().item()
metric: {title: COMET, decimals: 4, model: Unbabel/wmt22-comet-da, together: true}
failures:
  - pattern: RepositoryNotFoundError|GatedRepoError|LocalEntryNotFoundError|HfHubHTTPError
    advice: >-
      The model is no local file, and the Hugging Face hub did not give it. Check its name, and for a gated model
      set HF_TOKEN. Or give the folder of a checkpoint as `model`.
