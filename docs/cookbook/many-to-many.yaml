extends: tiny.yaml
languages: {all: [en, de, fr, es, ru]}
inputs:
  rows: {sides: [all]}
  dev:  {sides: [all], use: dev}
  test: {sides: [all], use: test}
data:
  rows: {phrases: 1000, seed: 1}
  dev:  {phrases: 10, seed: 2}
  test: {phrases: 30, seed: 3}
test_decoder: ctranslate2
vocabularies:
  joint: {learn: {rows: [all]}, merges: 1500}
models:
  universal:
    vocabulary: joint
    train: {rows: [all <-> all]}
    validate: {dev: [all <-> all]}
    evaluate: [all -> de]
    through: en
