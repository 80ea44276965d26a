extends: tiny.yaml
languages: {source: en, parent: nl, child: de}
inputs:
  large:     {sides: [source, parent]}
  large_dev: {sides: [source, parent], use: dev}
  small:     {sides: [source, child]}
  dev:       {sides: [source, child], use: dev}
  test:      {sides: [source, child], use: test}
data:
  large:     {phrases: 4000, seed: 4}
  large_dev: {phrases: 50, seed: 2}
  small:     {phrases: 60, seed: 1}
  dev:       {phrases: 50, seed: 2}
  test:      {phrases: 100, seed: 3}
text: {tag_position: none}
vocabularies:
  shared: {learn: {large: [source, parent], small: [source, child]}, merges: 900}
finetuning: {learning_rate: 0.004, warmup: 30, max_updates: 300}
models:
  parent: {vocabulary: shared, train: {large: [source -> parent]}, validate: {large_dev: [source -> parent]}}
  child:
    parent: parent
    train: {small: [source -> child]}
    validate: {dev: [source -> child]}
    evaluate: [source -> child]
