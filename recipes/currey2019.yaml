# Anna Currey and Kenneth Heafield, 2019. Section numbers are the paper's.
# docs/currey2019.md lists what was chosen where the paper is silent.
title: Zero-resource neural machine translation with monolingual pivot data (Currey and Heafield 2019)

languages: {x: de, y: ru, pivot: en}
stages: [initial, backtranslate, baselines, proposed, iterate]
vars: {subset_lines: 1000000, mono_lines: 1000000}   # 4.1

inputs:
  x_pivot: {sides: [x, pivot]}
  y_pivot: {sides: [y, pivot]}
  mono:    {sides: [pivot], lines: "{{ mono_lines }}"}
  dev:     {sides: [x, y], also: [pivot], use: dev, optional: true}
  test:    {sides: [x, y], also: [pivot], use: test, optional: true}
  # Without a three-way dev set: one for each parallel corpus, given or split off.
  x_dev:   {sides: [x, pivot], use: dev, prefer: dev, default: {split: x_pivot, lines: 1000}}
  y_dev:   {sides: [y, pivot], use: dev, prefer: dev, default: {split: y_pivot, lines: 1000}}

text:   # 4.1
  truecase: [x_pivot, y_pivot]
  tag_position: both

vocabularies:
  joint: {learn: {x_pivot: [x, pivot], y_pivot: [y, pivot]}, merges: 50000}

corpora:
  x_subset: {sample: x_pivot, lines: "{{ subset_lines }}"}
  y_subset: {sample: y_pivot, lines: "{{ subset_lines }}"}

  # BT-pivot (3.2), BT-parallel (3.3), and the direct translations of Lakew et al. (4.3).
  bt_pivot: {stage: backtranslate, translate: mono,     model: multilingual, from: pivot, into: [x, y]}
  bt_x:     {stage: backtranslate, translate: x_subset, model: multilingual, from: pivot, into: [y]}
  bt_y:     {stage: backtranslate, translate: y_subset, model: multilingual, from: pivot, into: [x]}
  direct_x: {stage: backtranslate, translate: x_subset, model: multilingual, from: x,     into: [y]}
  direct_y: {stage: backtranslate, translate: y_subset, model: multilingual, from: y,     into: [x]}

  # Without an x-y dev set, the x<->y models validate on synthetic sources with real targets.
  dev_into_x: {stage: backtranslate, prefer: dev, translate: x_dev, model: multilingual, from: pivot, into: [y]}
  dev_into_y: {stage: backtranslate, prefer: dev, translate: y_dev, model: multilingual, from: pivot, into: [x]}

  # The second iteration (6): each proposed model back-translates for its successor.
  bt_pivot_scratch:  {stage: iterate, translate: mono,     model: pivot-scratch,  from: pivot, into: [x, y]}
  bt_pivot_finetune: {stage: iterate, translate: mono,     model: pivot-finetune, from: pivot, into: [x, y]}
  bt_pivot_combined: {stage: iterate, translate: mono,     model: combined,       from: pivot, into: [x, y]}
  bt_x_combined:     {stage: iterate, translate: x_subset, model: combined,       from: pivot, into: [y]}
  bt_y_combined:     {stage: iterate, translate: y_subset, model: combined,       from: pivot, into: [x]}

models:
  multilingual:   # 3.1
    stage: initial
    vocabulary: joint
    train: &parallel {x_pivot: [x <-> pivot], y_pivot: [y <-> pivot]}
    validate: &pivot_dev {x_dev: [x <-> pivot], y_dev: [y <-> pivot]}
    evaluate: [x <-> y]
    through: pivot

  lakew:   # 4.3
    stage: baselines
    parent: multilingual
    train:
      <<: &subsets {x_subset: [x <-> pivot], y_subset: [y <-> pivot]}
      direct_x: [y -> x]
      direct_y: [x -> y]
    validate: &direct_dev {dev_into_x: [y -> x], dev_into_y: [x -> y]}
    evaluate: [x <-> y]

  firat:   # 4.3
    stage: baselines
    parent: multilingual
    train: {<<: *subsets, bt_x: [y -> x], bt_y: [x -> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  copied:   # 4.3
    stage: baselines
    vocabulary: joint
    train: {<<: *parallel, mono: [pivot -> pivot]}
    validate: *pivot_dev
    evaluate: [x <-> y]
    through: pivot

  back-translation:   # 4.3
    stage: baselines
    parent: multilingual
    train: {<<: *subsets, bt_pivot: [x -> pivot, y -> pivot]}
    validate: *pivot_dev
    evaluate: [x <-> y]
    through: pivot

  pivot-scratch:   # 3.3
    stage: proposed
    vocabulary: joint
    train: {<<: *subsets, bt_pivot: [x <-> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  pivot-finetune:   # 3.3
    stage: proposed
    parent: multilingual
    train: {<<: *subsets, bt_pivot: [x <-> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  combined:   # 3.3
    stage: proposed
    parent: multilingual
    train: {<<: *subsets, bt_pivot: [x <-> y], bt_x: [y -> x], bt_y: [x -> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  pivot-scratch-iter2:   # 6
    stage: iterate
    vocabulary: joint
    train: {<<: *subsets, bt_pivot_scratch: [x <-> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  pivot-finetune-iter2:   # 6
    stage: iterate
    parent: pivot-finetune
    train: {<<: *subsets, bt_pivot_finetune: [x <-> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

  combined-iter2:   # 6
    stage: iterate
    parent: combined
    train: {<<: *subsets, bt_pivot_combined: [x <-> y], bt_x_combined: [y -> x], bt_y_combined: [x -> y]}
    validate: *direct_dev
    evaluate: [x <-> y]

comparisons:
  pivoting:
    mark: "*"
    systems: &proposed [pivot-scratch, pivot-finetune, combined,
                        pivot-scratch-iter2, pivot-finetune-iter2, combined-iter2]
    against: [multilingual (pivot), copied (pivot), back-translation (pivot)]
  firat: {mark: "+", systems: *proposed, against: [firat]}

tables:
  Table 3: [multilingual, multilingual (pivot), lakew, firat,
            copied, copied (pivot), back-translation, back-translation (pivot),
            pivot-scratch, pivot-finetune, combined]
  Table 4: [pivot-scratch, pivot-scratch-iter2, pivot-finetune, pivot-finetune-iter2, combined, combined-iter2]

decoding: {beam: 5, length_penalty: 1.0}   # 4.2

# With `pretrained: NAME`, these are laid over the profile. The toolkit chooses a rate that suits the model.
with_pretrained:
  training: {schedule: inverse-sqrt, warmup: 100}

profiles:
  paper:
    about: WMT16 German-Russian through English, with the defaults of Sockeye 1.18. GPU-weeks.
    needs_gpu: true
    network: {encoder_layers: 6, decoder_layers: 6, size: 512, heads: 8, feed_forward: 2048,
              tied_embeddings: none, max_length: 99}
    training: {batch_words: 4096, bucket_width: 10, dropout: 0.1, label_smoothing: 0.1,
               learning_rate: 0.0002, schedule: plateau, plateau_factor: 0.7, plateau_patience: 8,
               adam_betas: [0.9, 0.999], adam_epsilon: 1e-8,
               checkpoint_every: 4000, stop_on: perplexity, patience: 32}
    with_pretrained: {training: {warmup: 1000, checkpoint_every: 1000, patience: 8}}
    seeds: [13]
    shards: 16
    data:
      x_pivot:
        - url: https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
          de: {member: training/europarl-v7.de-en.de}
          en: {member: training/europarl-v7.de-en.en}
        - url: &commoncrawl https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
          de: {member: commoncrawl.de-en.de}
          en: {member: commoncrawl.de-en.en}
        - url: &commentary https://data.statmt.org/wmt16/translation-task/training-parallel-nc-v11.tgz
          de: {member: training-parallel-nc-v11/news-commentary-v11.de-en.de}
          en: {member: training-parallel-nc-v11/news-commentary-v11.de-en.en}
      y_pivot:
        - url: *commoncrawl
          ru: {member: commoncrawl.ru-en.ru}
          en: {member: commoncrawl.ru-en.en}
        - url: *commentary
          ru: {member: training-parallel-nc-v11/news-commentary-v11.ru-en.ru}
          en: {member: training-parallel-nc-v11/news-commentary-v11.ru-en.en}
        - path: 1mcorpus.zip
          manual: https://translate.yandex.ru/corpus?lang=en
          ru: {member: corpus.en_ru.1m.ru}
          en: {member: corpus.en_ru.1m.en}
        - {url: "https://www.statmt.org/wmt15/wiki-titles.tgz", member: wiki/ru-en/wiki.ru-en,
           format: bars, columns: [ru, en]}
      mono:
        en: https://data.statmt.org/wmt16/translation-task/news.2015.en.shuffled.gz
      dev:
        url: https://statmt.org/wmt14/test-full.tgz
        checksum: md5:a8cd784e006feb32ac6f3d9ec7eb389a
        on: en
        join:
          - {de: {member: test-full/newstest2014-deen-src.de.sgm}, en: {member: test-full/newstest2014-deen-ref.en.sgm}}
          - {ru: {member: test-full/newstest2014-ruen-src.ru.sgm}, en: {member: test-full/newstest2014-ruen-ref.en.sgm}}
      test:
        url: https://statmt.org/wmt15/test.tgz
        checksum: md5:67e3beca15e69fe3d36de149da0a96df
        on: en
        join:
          - {de: {member: test/newstest2015-deen-src.de.sgm}, en: {member: test/newstest2015-deen-ref.en.sgm}}
          - {ru: {member: test/newstest2015-ruen-src.ru.sgm}, en: {member: test/newstest2015-ruen-ref.en.sgm}}
      test_heldout:
        url: https://data.statmt.org/wmt16/translation-task/test.tgz
        checksum: md5:3d809cd0c2c86adb2c67034d15c4e446
        on: en
        join:
          - {de: {member: test/newstest2016-deen-src.de.sgm}, en: {member: test/newstest2016-deen-ref.en.sgm}}
          - {ru: {member: test/newstest2016-ruen-src.ru.sgm}, en: {member: test/newstest2016-ruen-ref.en.sgm}}
    published:
      note: The paper does not name its BLEU implementation, so its figures compare only roughly.
      columns: [test ru-de, test_heldout ru-de, test de-ru, test_heldout de-ru]
      bleu:
        multilingual:             [15.2, 14.5,  3.4,  2.7]
        multilingual (pivot):     [21.7, 20.2, 21.3, 19.3]
        lakew:                    [14.4, 13.2, 19.4, 17.0]
        firat:                    [21.0, 18.3, 22.6, 20.7]
        copied:                   [10.2,  9.5,  3.7,  3.1]
        copied (pivot):           [21.1, 19.9, 20.9, 18.9]
        back-translation:         [14.8, 14.1,  3.7,  2.9]
        back-translation (pivot): [22.4, 20.9, 22.3, 20.4]
        pivot-scratch:            [22.3, 21.5, 23.0, 20.6]
        pivot-finetune:           [22.4, 21.5, 23.0, 20.3]
        combined:                 [22.5, 21.6, 23.6, 21.1]
        pivot-scratch-iter2:      [22.7, null, 23.0, null]
        pivot-finetune-iter2:     [22.8, null, 23.3, null]
        combined-iter2:           [21.2, null, 22.7, null]

  small:
    about: Multi30k German-French through English, on a laptop CPU.
    languages: {y: fr}
    vars: {subset_lines: 14000, mono_lines: 14000}
    vocabularies: {joint: {merges: 10000}}
    bulk_decoder: ctranslate2
    network: {encoder_layers: 1, decoder_layers: 3, size: 128, heads: 4, feed_forward: 256,
              tied_embeddings: all, max_length: 64}
    training: {batch_words: 1024, bucket_width: 4, dropout: 0.0, learning_rate: 0.004, schedule: inverse-sqrt,
               warmup: 500, adam_betas: [0.9, 0.98], checkpoint_every: 250, max_updates: 4500, average_last: 6,
               threads: 1}
    finetuning: {learning_rate: 0.005, max_updates: 3000}
    with_pretrained:   # for about an hour with google-t5/t5-small, up to `combined`
      text: {cut_vocabulary: true}
      training: {batch_words: 512, bucket_width: 2, checkpoint_every: 300, max_updates: 1200, average_last: 2}
      finetuning: {warmup: 200, max_updates: 2100, average_last: 3}
      mixing: {weights: {x_subset: 0.25, y_subset: 0.25}}
      bulk_decoding: {beam: 1, precision: int8, batch_sentences: 64}
    mirrors: {multi30k: "https://github.com/multi30k/dataset/raw/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/"}
    data:
      # Half of the lines are German-English and the others French-English, so that no sentence is in both.
      # They go in twos, since Multi30k alternates short and long captions.
      x_pivot:
        - &german {every: 4, de: multi30k/task1/raw/train.de.gz, en: multi30k/task1/raw/train.en.gz}
        - {<<: *german, offset: 1}
      y_pivot:
        exclude: [x_pivot]
        fr: multi30k/task1/raw/train.fr.gz
        en: multi30k/task1/raw/train.en.gz
      mono:
        exclude: [x_pivot, y_pivot]
        en: [multi30k/task2/raw/train.2.en.gz, multi30k/task2/raw/train.3.en.gz, multi30k/task2/raw/train.4.en.gz]
      dev:
        de: multi30k/task1/raw/val.de.gz
        fr: multi30k/task1/raw/val.fr.gz
        en: multi30k/task1/raw/val.en.gz
      test:
        de: multi30k/task1/raw/test_2016_flickr.de.gz
        fr: multi30k/task1/raw/test_2016_flickr.fr.gz
        en: multi30k/task1/raw/test_2016_flickr.en.gz

  demo:
    about: Generated phrases and tiny models. The scores show the method at work and are no benchmark.
    vars: {subset_lines: 1000, mono_lines: 1500}
    vocabularies: {joint: {merges: 1500}}
    bulk_decoder: ctranslate2
    network: {encoder_layers: 2, decoder_layers: 1, size: 64, heads: 4, feed_forward: 256,
              tied_embeddings: all, max_length: 48}
    training: {batch_words: 512, bucket_width: 4, dropout: 0.0, learning_rate: 0.01, schedule: inverse-sqrt,
               warmup: 100, adam_betas: [0.9, 0.98], checkpoint_every: 250, max_updates: 1000, threads: 1}
    finetuning: {learning_rate: 0.004, warmup: 30, checkpoint_every: 150, max_updates: 300}
    with_pretrained:
      text: {cut_vocabulary: true}
      training: {batch_words: 256, warmup: 20, checkpoint_every: 100, max_updates: 200}
      bulk_decoding: {beam: 1, precision: int8}
    data:
      x_pivot: {phrases: 4000, seed: 1}
      y_pivot: {phrases: 4000, seed: 2}
      mono:    {phrases: 2000, seed: 3}
      dev:     {phrases: 100, seed: 4}
      test:    {phrases: 200, seed: 5}
