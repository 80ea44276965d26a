# The smallest recipe with every shape of step: a parent, a sharded back-translation and a fine-tuned child.
title: A tiny experiment
languages: {x: de, y: en}
stages: [initial, tuned]
toolkit: standin
shards: 2

inputs:
  pairs: {sides: [x, y]}
  mono: {sides: [y]}
  dev: {sides: [x, y], use: dev}
  test: {sides: [x, y], use: test}
data:
  pairs: {de: pairs.de, en: pairs.en, check_language: false}
  mono: {en: mono.en, check_language: false}
  dev: {de: dev.de, en: dev.en, check_language: false}
  test: {de: test.de, en: test.en, check_language: false}
text: {tokenizers: {de: none, en: none}}
vocabularies:
  joint: {learn: {pairs: [x, y]}, merges: 30}

corpora:
  back: {stage: tuned, translate: mono, model: base, from: y, into: [x]}
models:
  base:
    stage: initial
    vocabulary: joint
    train: {pairs: [x <-> y]}
    validate: {dev: [x -> y]}
  child:
    stage: tuned
    parent: base
    train: {back: [x -> y]}
    validate: {dev: [x -> y]}
    evaluate: [x -> y]
tables:
  Scores: [child]

network: {encoder_layers: 1, decoder_layers: 1, size: 16, heads: 2, feed_forward: 16, max_length: 40}
training: {batch_words: 200, checkpoint_every: 10, max_updates: 50, threads: 1}
