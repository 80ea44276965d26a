about: spBLEU, the metric BLEU on the subwords of FLORES-200, as sacreBLEU computes it.
metric:
  title: spBLEU
  averaged: false
  model: https://tinyurl.com/flores200sacrebleuspm  # the address from which sacreBLEU takes it
