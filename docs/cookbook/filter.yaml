extends: baseline.yaml
corpora:
  kept:
    on: pairs
    run: awk -F '\t' '$1 ~ /[0-9]/'   # only the pairs with a number
models:
  filtered: {vocabulary: joint, train: {kept: [x -> y]}, validate: {dev: [x -> y]}, evaluate: [x -> y]}
