"""The kinds of step, and how the planner and the executors treat each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    threads: int = 1  # 0: as many as are free, since the result does not depend on it
    cost: float = 1  # a guess at its duration, to start the longest chain first
    slow: bool = False  # its start is worth a line of the display
    trains: bool = False  # it waits for all checks, resumes from checkpoints, and is never deleted unasked
    checks: bool = False  # no training starts until it has passed
    comes_along: bool = False  # it runs whenever the steps that it reads do, though nothing needs it
    aside: bool = False  # only the user reads it, so it takes no core or place that another step could use
    online: bool = False  # it runs on the login node, since compute nodes are often offline
    opaque: bool = False  # its outputs are known by its inputs, since toolkits write absolute paths into them
    judges_input: bool = False  # its exit status 2 means that the user's data is at fault


KINDS = {
    "download": Kind(slow=True, online=True),
    "read": Kind(judges_input=True),
    "split": Kind(threads=0, judges_input=True),
    "clean": Kind(threads=0, judges_input=True),
    "check": Kind(checks=True, comes_along=True, judges_input=True),
    "sample": Kind(threads=0),
    "pick": Kind(),
    "run": Kind(threads=0, slow=True, judges_input=True),
    "tokenize": Kind(threads=0),
    "detokenize": Kind(threads=0),
    "truecaser": Kind(threads=0),
    "truecase": Kind(threads=0),
    "spacing": Kind(),
    "vocabulary": Kind(cost=5),
    "segment": Kind(threads=0),
    "coverage": Kind(threads=0, comes_along=True),  # segmenting only to count the unknown pieces
    "mix": Kind(threads=0),
    "binarize": Kind(cost=3, opaque=True),
    "train": Kind(slow=True, trains=True),
    "convert": Kind(cost=3),
    "feed": Kind(threads=0),
    "translate": Kind(cost=5, slow=True),
    "collect": Kind(),
    "readable": Kind(comes_along=True, aside=True),
    "tune": Kind(),
    "score": Kind(cost=2),
    "measure": Kind(cost=3, comes_along=True),
    "compare": Kind(comes_along=True),  # in format 1 only
}
