about: mtdata 0.5.1, an index of public corpora.
install:
  - [mtdata==0.5.1]
requires: [mtdata==0.5.1]
