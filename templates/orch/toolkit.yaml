about: The plumbing of orch itself.
# Raise a revision exactly when the same command starts to write something else. Its steps then run again.
# A key is an operation of `orch corpus`, or a file of a built-in toolkit such as sockeye/supervise.py or, for
# its pins, sockeye/toolkit.yaml. What is not listed is at revision 1.
revisions:
  check-apart: 2
  check-language: 2
  clean: 2
  overlap: 2
  read: 2
  round-trip: 2
  score: 3
  split: 2
