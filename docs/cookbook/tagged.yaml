extends: sampling.yaml
corpora:
  marked: {translate: mono, model: reverse, from: y, into: [x], mark: true}
models:
  tagged:
    vocabulary: joint
    train: {pairs: [x -> y], marked: [x -> y]}
    validate: {dev: [x -> y]}
    evaluate: [x -> y]
