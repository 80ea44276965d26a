extends: tiny.yaml
languages: {x: de, y: fr, pivot: en}
inputs:
  first:  {sides: [x, pivot]}
  second: {sides: [pivot, y]}
  dev:    {sides: [x, y, pivot], use: dev}
  test:   {sides: [x, y], use: test}
data:
  first:  {phrases: 3000, seed: 4}
  second: {phrases: 3000, seed: 5}
  dev:    {phrases: 50, seed: 2}
  test:   {phrases: 100, seed: 3}
text: {tag_position: none}
vocabularies:
  inward:  {learn: {first: [x, pivot]}, merges: 600}
  outward: {learn: {second: [pivot, y]}, merges: 600}
models:
  into-pivot: {vocabulary: inward, train: {first: [x -> pivot]}, validate: {dev: [x -> pivot]}}
  from-pivot:
    vocabulary: outward
    text: {truecase: [second]}   # each model may have its own tokens
    train: {second: [pivot -> y]}
    validate: {dev: [pivot -> y]}
  cascade: {chain: [into-pivot, from-pivot], through: pivot, evaluate: [x -> y]}
