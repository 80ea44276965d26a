about: How many words a translation has more or fewer than its reference.
metric: {title: Length gap, higher_is_better: false, decimals: 2}
