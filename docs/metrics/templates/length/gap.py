import sys
from pathlib import Path

hypotheses, references = (Path(name).read_bytes().splitlines() for name in sys.argv[1:])
for hypothesis, reference in zip(hypotheses, references, strict=True):
    print(abs(len(hypothesis.split()) - len(reference.split())))
