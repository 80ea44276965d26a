about: TER, the metric that counts edits, as sacreBLEU computes it.
metric: {title: TER, higher_is_better: false, averaged: false}
