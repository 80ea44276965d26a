extends: baseline.yaml
corpora:
  distilled: {translate: pairs, model: baseline, from: x, into: [y]}   # in place of the real y side
models:
  student:
    vocabulary: joint
    network: {encoder_layers: 1, size: 48, feed_forward: 96}
    decoding: {beam: 1}
    train: {distilled: [x -> y]}
    validate: {dev: [x -> y]}
    evaluate: [x -> y]
