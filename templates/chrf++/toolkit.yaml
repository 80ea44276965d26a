about: chrF++, the metric chrF with word unigrams and bigrams, as sacreBLEU computes it.
metric: {title: chrF++, averaged: false}
