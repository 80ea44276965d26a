extends: baseline.yaml
seeds: [1, 2]
models:
  both: {ensemble: baseline, evaluate: [x -> y]}
