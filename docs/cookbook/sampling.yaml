extends: baseline.yaml
inputs: {mono: {sides: [y]}}
data: {mono: {phrases: 1200, seed: 4}}
corpora:
  sampled: {translate: mono, model: reverse, from: y, into: [x], decoding: {sampling: true}}
models:
  reverse: {vocabulary: joint, train: {pairs: [y -> x]}, validate: {dev: [y -> x]}}
  sampling:
    vocabulary: joint
    train: {pairs: [x -> y], sampled: [x -> y]}
    mixing: {weights: {pairs: 20}}   # as many real pairs as synthetic ones
    validate: {dev: [x -> y]}
    evaluate: [x -> y]
comparisons:
  gain: {mark: "*", systems: [sampling], against: [baseline]}
