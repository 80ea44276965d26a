# Raj Dabre, Atsushi Fujita and Chenhui Chu, 2019. Section numbers are the paper's.
# docs/dabre2019.md lists where this departs from it.
title: Multistage fine-tuning for low-resource neural machine translation (Dabre, Fujita and Chu 2019)

languages:
  source: en
  targets: [bn, tl, id, ja, km, ms, vi]   # the paper's YY
  helpers: [zh, ja]                       # the paper's XX
stages: [baseline, pre, mix, pure]
vars: {small_vocabulary: 8192, large_vocabulary: 32768}   # 4.2

# An entry with `each` stands for one entry a value: parallel.bn, parallel.tl and so on. A name that it uses
# means the entry with the same values, and all entries where it has no value of its own.
inputs:
  parallel:   {each: &target {target: targets}, sides: [source, target]}
  dev:        {each: *target, sides: [source, target], use: dev,  default: {split: parallel, lines: 1000}}
  test:       {each: *target, sides: [source, target], use: test, default: {split: parallel, lines: 1106}}
  helper:     {each: &helper {helper: helpers}, sides: [source, helper]}
  helper_dev: {each: *helper, sides: [source, helper], use: dev,  default: {split: helper, lines: 1000}}

text: {tag_position: start}   # 3
mixing: {temperature: .inf}   # 3: every corpus is oversampled to the size of the largest

vocabularies:   # 4.2
  source_alone: {each: *target, learn: {parallel: [source]}, size: "{{ small_vocabulary }}"}
  target_alone: {each: *target, learn: {parallel: [target]}, size: "{{ small_vocabulary }}"}
  source_all:   {each: *helper, learn: {helper: [source], parallel: [source]}, size: "{{ large_vocabulary }}"}
  target_all:   {each: *helper, learn: {helper: [helper], parallel: [target]}, size: "{{ large_vocabulary }}"}
  target_one:
    each: &both {helper: helpers, target: targets}
    learn: {helper: [helper], parallel: [target]}
    size: "{{ large_vocabulary }}"

models:
  # Pre-training and mixed training, first with one target (N = 1) and then with all of them.
  pre-one:
    <<: &pre {stage: pre, train: {helper: [source -> helper]}, validate: {helper_dev: [source -> helper]}}
    each: *both
    vocabulary: &one {source: source_all, target: target_one}
  mix-one:
    <<: &mix
      stage: mix
      train: {helper: [source -> helper], parallel: [source -> target]}
      validate: {helper_dev: [source -> helper], dev: [source -> target]}
    each: *both
    vocabulary: *one
  pre-mix-one: {<<: *mix, each: *both, parent: pre-one}

  pre-all:     {<<: *pre, each: *helper, vocabulary: &all {source: source_all, target: target_all}}
  mix-all:     {<<: *mix, each: *helper, vocabulary: *all}
  pre-mix-all: {<<: *mix, each: *helper, parent: pre-all}

  # Table 1. Every configuration ends in pure training on one target.
  config1:
    <<: &pure
      stage: pure
      train: {parallel: [source -> target]}
      validate: {dev: [source -> target]}
      evaluate: [source -> target]
    stage: baseline
    each: *target
    vocabulary: {source: source_alone, target: target_alone}
    system: config1
  config2: {<<: *pure, each: *both, parent: pre-one,     system: "config2.{{ helper }}"}
  config3: {<<: *pure, each: *both, parent: mix-one,     system: "config3.{{ helper }}"}
  config4: {<<: *pure, each: *both, parent: pre-mix-one, system: "config4.{{ helper }}"}
  config5: {<<: *pure, each: *both, parent: pre-all,     system: "config5.{{ helper }}"}
  config6: {<<: *pure, each: *both, parent: mix-all,     system: "config6.{{ helper }}"}
  config7: {<<: *pure, each: *both, parent: pre-mix-all, system: "config7.{{ helper }}"}

comparisons:
  baseline:   {mark: "*", systems: [config2, config3, config4, config5, config6, config7], against: [config1]}
  one-target: {mark: "+", systems: [config5, config6, config7], against: [config2, config3, config4]}
  two-stages: {mark: "†", systems: [config7], against: [config5, config6]}

tables:
  Table 1: [config1, config2, config3, config4, config5, config6, config7]

# 4.2: stop when dev BLEU has gained at most 0.1 in 10 checkpoints, and decode with the average of the last 10.
training: {schedule: inverse-sqrt, stop_on: bleu, patience: 10, min_improvement: 0.1, average_last: 10}
finetuning: {continue_schedule: true}
decoding: {beam: 4, length_penalty: 0.6, length_penalty_offset: 5}

profiles:
  paper:
    about: ALT with IWSLT and KFTT as helpers, and transformer_base_single_gpu of tensor2tensor 1.6. GPU-weeks.
    needs_gpu: true
    network: {encoder_layers: 6, decoder_layers: 6, size: 512, heads: 8, feed_forward: 2048,
              tied_embeddings: none, max_length: 256}
    training: {batch_words: 2048, bucket_width: 8, dropout: 0.1, label_smoothing: 0.1,
               learning_rate: 0.000698771, warmup: 16000, adam_betas: [0.9, 0.997], adam_epsilon: 1e-9,
               checkpoint_every: 1000, min_updates: 20000, max_updates: 250000}
    finetuning: {min_updates: 10000}
    # Each `with_pretrained` holds with `pretrained: NAME`. The toolkit chooses a rate that suits the model.
    with_pretrained: {training: {warmup: 1000, checkpoint_every: 500, min_updates: 5000}}
    data:
      parallel:
        url: https://www2.nict.go.jp/astrec-att/member/mutiyama/ALT/ALT-Parallel-Corpus-20191206.zip
        checksum: sha256:05f7b31b517d4c4e074bb7fb57277758c0e3e15d1ad9cfc5727e9bce79b07bbd
        format: keyed
        en: {member: ALT-Parallel-Corpus-20191206/data_en.txt}
        bn: {member: ALT-Parallel-Corpus-20191206/data_bg.txt}
        tl: {member: ALT-Parallel-Corpus-20191206/data_fil.txt}
        id: {member: ALT-Parallel-Corpus-20191206/data_id.txt}
        ja: {member: ALT-Parallel-Corpus-20191206/data_ja.txt}
        km: {member: ALT-Parallel-Corpus-20191206/data_khm.txt}
        ms: {member: ALT-Parallel-Corpus-20191206/data_ms.txt}
        vi: {member: ALT-Parallel-Corpus-20191206/data_vi.txt}
      dev:  {split: parallel, lines: 1000}
      test: {split: parallel, leave: 18000}
      helper.zh:
        <<: &iwslt {path: 2015-01.tgz, manual: "https://wit3.fbk.eu/2015-01"}
        en: {member: [&zh 2015-01/texts/en/zh/en-zh.tgz, en-zh/train.tags.en-zh.en]}
        zh: {member: [*zh, en-zh/train.tags.en-zh.zh]}
      helper_dev.zh:
        <<: *iwslt
        en: {member: [*zh, en-zh/IWSLT15.TED.dev2010.en-zh.en.xml]}
        zh: {member: [*zh, en-zh/IWSLT15.TED.dev2010.en-zh.zh.xml]}
      helper.ja:
        url: &kftt https://www.phontron.com/kftt/download/kftt-data-1.0.tar.gz
        en: {member: kftt-data-1.0/data/orig/kyoto-train.en}
        ja: {member: kftt-data-1.0/data/orig/kyoto-train.ja}
      helper_dev.ja:
        url: *kftt
        en: {member: kftt-data-1.0/data/orig/kyoto-dev.en}
        ja: {member: kftt-data-1.0/data/orig/kyoto-dev.ja}
    published:
      note: The paper's split and its BLEU tokenization differ from these, so its figures compare only roughly.
      columns: [test en-bn, test en-tl, test en-id, test en-ja, test en-km, test en-ms, test en-vi]
      bleu:
        config1:    [ 3.99, 24.04, 24.10, 11.03, 22.53, 29.85, 27.39]
        config2.zh: [ 8.86, 27.54, 27.10, 19.07, 28.41, 32.52, 34.63]
        config3.zh: [ 4.90, 23.07, 23.37, 13.97, 26.13, 29.24, 29.82]
        config4.zh: [ 7.99, 26.61, 25.62, 18.39, 27.49, 31.63, 34.22]
        config5.zh: [ 8.54, 26.88, 26.02, 18.99, 27.07, 32.39, 33.32]
        config6.zh: [ 9.43, 25.86, 26.33, 19.34, 26.86, 32.39, 33.28]
        config7.zh: [10.30, 28.22, 27.24, 20.08, 28.66, 33.19, 35.34]
        config2.ja: [ 9.16, 28.06, 26.53, 21.55, 27.98, 33.68, 33.93]
        config3.ja: [ 4.37, 22.91, 23.37, 16.47, 23.36, 29.28, 29.10]
        config4.ja: [ 8.77, 26.64, 25.88, 21.61, 27.55, 32.45, 34.29]
        config5.ja: [ 9.43, 27.45, 26.70, 21.79, 27.87, 32.92, 34.28]
        config6.ja: [ 9.96, 28.39, 27.22, 21.03, 28.91, 33.75, 36.00]
        config7.ja: [10.77, 28.62, 28.89, 22.60, 30.03, 34.75, 37.06]

  small:
    about: MASSIVE in the paper's seven languages, with German as the helper, on a laptop CPU.
    languages: {helpers: [de]}
    # In merges, since the characters of Chinese or Japanese alone could fill so small a size.
    vars: {small_vocabulary: 1000, large_vocabulary: 3000}
    vocabularies:
      source_alone: &few {size: null, merges: "{{ small_vocabulary }}"}
      target_alone: *few
      source_all: &many {size: null, merges: "{{ large_vocabulary }}"}
      # As many for each target, and for the helper, as it would have alone.
      target_all: {size: null, merges: "{{ (targets | length + 1) * small_vocabulary }}"}
      target_one: *many
    network: {encoder_layers: 2, decoder_layers: 1, size: 128, heads: 4, feed_forward: 256,
              tied_embeddings: target, max_length: 64}
    # Fixed numbers of updates stand in for the stopping rule, whose decoding would cost more than the training.
    training: {batch_words: 512, bucket_width: 4, dropout: 0.1, learning_rate: 0.004, warmup: 200,
               adam_betas: [0.9, 0.98], checkpoint_every: 50, max_updates: 400, average_last: 4,
               stop_on: perplexity, patience: null, threads: 1}
    bulk_decoder: ctranslate2
    with_pretrained: {text: {cut_vocabulary: true}}
    models:
      pre-all:     {training: &pre_training {<<: &large {batch_words: 1024, checkpoint_every: 100},
                                             max_updates: 1200}}
      mix-all:     {training: &mix_all {<<: *large, max_updates: 5000}}
      pre-mix-all: {training: *mix_all}
      config1:     {training: {dropout: 0.2, checkpoint_every: 100, max_updates: 1200}}
      config5:     {training: &new_language {max_updates: 1200}}
      # Configurations 2 to 4 need three more models for each target, so they get only the first.
      pre-one:     {each: &first {target: "targets[:1]"}, training: *pre_training}
      mix-one:     {each: *first, training: &mix_one {<<: *large, max_updates: 1300}}
      pre-mix-one: {each: *first, training: *mix_one}
      config2:     {each: *first, training: *new_language}
      config3:     {each: *first}
      config4:     {each: *first}
    data:
      # Every fifth training utterance is multi-parallel; the helper has the others.
      parallel:
        <<: &massive
          path: massive/*massive*1.0*.tar.gz
          url: https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.0.tar.gz
          field: utt
          key: id
          en: {member: 1.0/data/en-US.jsonl}
          bn: {member: 1.0/data/bn-BD.jsonl}
          tl: {member: 1.0/data/tl-PH.jsonl}
          id: {member: 1.0/data/id-ID.jsonl}
          ja: {member: 1.0/data/ja-JP.jsonl}
          km: {member: 1.0/data/km-KH.jsonl}
          ms: {member: 1.0/data/ms-MY.jsonl}
          vi: {member: 1.0/data/vi-VN.jsonl}
          zh: {member: 1.0/data/zh-CN.jsonl}
          de: {member: 1.0/data/de-DE.jsonl}
          ru: {member: 1.0/data/ru-RU.jsonl}
        where: {partition: train}
        every: 5
      helper:     {<<: *massive, where: {partition: train}, exclude: [parallel]}
      dev:        {<<: *massive, where: {partition: dev}, every: 4}
      helper_dev: {<<: *massive, where: {partition: dev}, every: 4}
      test:       {<<: *massive, where: {partition: test}}

  demo:
    about: Generated phrases and tiny models. The scores show the method at work and are no benchmark.
    languages: {targets: [id, bn], helpers: [zh]}
    vars: {small_vocabulary: 600, large_vocabulary: 1500}
    bulk_decoder: ctranslate2
    network: {encoder_layers: 2, decoder_layers: 1, size: 64, heads: 4, feed_forward: 256,
              tied_embeddings: target, max_length: 48}
    training: {batch_words: 512, bucket_width: 4, dropout: 0.0, learning_rate: 0.01, warmup: 100,
               adam_betas: [0.9, 0.98], checkpoint_every: 150, max_updates: 600, patience: 2, average_last: 2,
               threads: 1}
    finetuning: {checkpoint_every: 100, max_updates: 300}
    with_pretrained:
      text: {cut_vocabulary: true}
      training: {batch_words: 256, warmup: 50, checkpoint_every: 50, max_updates: 150, stop_on: perplexity}
      decoding: {precision: int8}
    data:
      parallel:   {phrases: 80, seed: 1}
      helper:     {phrases: 4000, seed: 2}
      dev:        {phrases: 50, seed: 3}
      helper_dev: {phrases: 50, seed: 3}
      test:       {phrases: 200, seed: 4}
