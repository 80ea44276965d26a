about: Byte-pair encoding with subword-nmt 0.3.8, which is installed with orch.
by_word: true
failures:
  - {pattern: "no pair has frequency|max\\(\\) (iterable argument|arg) is",
     advice: "There may be too little text to learn subwords from."}
