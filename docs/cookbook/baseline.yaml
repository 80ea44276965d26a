extends: tiny.yaml
languages: {x: en, y: de}
inputs:
  pairs: {sides: [x, y]}
  dev:   {sides: [x, y], use: dev}
  test:  {sides: [x, y], use: test}
data:
  pairs: {phrases: 60, seed: 1}
  dev:   {phrases: 50, seed: 2}
  test:  {phrases: 100, seed: 3}
text: {tag_position: none}   # a model with one target language needs no tag
vocabularies:
  joint: {learn: {pairs: [x, y]}, merges: 600}
models:
  baseline: {vocabulary: joint, train: {pairs: [x -> y]}, validate: {dev: [x -> y]}, evaluate: [x -> y]}
