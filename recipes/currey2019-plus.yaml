# What Currey and Heafield leave as future work: selecting among the back-translations, and monolingual
# text in x and y. Each model here trains `combined` on, for the same number of updates.
extends: currey2019
title: Selected back-translations and monolingual text in the end languages, beyond Currey and Heafield 2019

stages: [initial, backtranslate, baselines, proposed, iterate, plus]

inputs:
  x_mono: {sides: [x], lines: "{{ mono_lines }}"}
  y_mono: {sides: [y], lines: "{{ mono_lines }}"}

corpora:
  # The whole of each parallel corpus, where the paper takes a subset.
  bt_x_all:  {stage: plus, translate: x_pivot, model: multilingual, from: pivot, into: [y]}
  bt_y_all:  {stage: plus, translate: y_pivot, model: multilingual, from: pivot, into: [x]}
  bt_x_mono: {stage: plus, translate: x_mono,  model: combined,     from: x,     into: [y]}
  bt_y_mono: {stage: plus, translate: y_mono,  model: combined,     from: y,     into: [x]}

  best_pivot:
    <<: &select {stage: plus, filter: {language: true, copies: true, duplicates: true, max_ratio: 1.6}}
    sample: bt_pivot
  best_x:      {<<: *select, sample: bt_x_all}
  best_y:      {<<: *select, sample: bt_y_all}
  best_x_mono: {<<: *select, sample: bt_x_mono}
  best_y_mono: {<<: *select, sample: bt_y_mono}

models:
  # The control: what more updates alone are worth.
  combined-longer:
    <<: &further
      stage: plus
      parent: combined
      validate: {dev_into_x: [y -> x], dev_into_y: [x -> y]}
      evaluate: [x <-> y]
    train: {x_subset: [x <-> pivot], y_subset: [y <-> pivot], bt_pivot: [x <-> y], bt_x: [y -> x], bt_y: [x -> y]}

  # The inputs of `combined`, with every update spent on x <-> y, and real text as a source too.
  plus:
    <<: *further
    train: &selected {best_pivot: [x <-> y], best_x: [x <-> y], best_y: [x <-> y]}
    training: &averaged {average_last: 4}

  plus-mono:
    <<: *further
    train: {<<: *selected, best_x_mono: [y -> x], best_y_mono: [x -> y]}
    training: *averaged

comparisons:
  combined: {mark: "†", systems: [combined-longer, plus], against: [combined]}
  control:  {mark: "‡", systems: [plus], against: [combined-longer]}
  mono:     {mark: "§", systems: [plus-mono], against: [plus]}

tables:
  The same inputs: [combined, combined-longer, plus]
  With monolingual text in x and y: [plus, plus-mono]

profiles:
  paper:
    data:
      x_mono: {de: "https://data.statmt.org/wmt16/translation-task/news.2015.de.shuffled.gz"}
      y_mono: {ru: "https://data.statmt.org/wmt16/translation-task/news.2015.ru.shuffled.gz"}

  small:
    models:
      plus:      {training: &like_the_rest {average_last: 6}}
      plus-mono: {training: *like_the_rest}
    data:
      # Multi30k's only other German and French translate the sentences of the other parallel corpus, so
      # they may help more than unrelated text would.
      x_mono: {exclude: [x_pivot], de: multi30k/task1/raw/train.de.gz}
      y_mono: {exclude: [y_pivot], fr: multi30k/task1/raw/train.fr.gz}

  demo:
    models:
      plus:      {training: &often {checkpoint_every: 50}}
      plus-mono: {training: *often}
    data:
      x_mono: {phrases: 1500, seed: 6}
      y_mono: {phrases: 1500, seed: 7}
