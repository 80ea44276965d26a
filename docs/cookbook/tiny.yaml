network: {encoder_layers: 2, decoder_layers: 1, size: 64, heads: 4, feed_forward: 256, max_length: 48}
training: {batch_words: 512, bucket_width: 4, learning_rate: 0.01, schedule: inverse-sqrt, warmup: 100,
           adam_betas: [0.9, 0.98], dropout: 0, checkpoint_every: 200, max_updates: 600, threads: 1}
bulk_decoder: ctranslate2
