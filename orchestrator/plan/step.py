"""A step: one shell script, with what it reads and makes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    name: str
    kind: str
    stage: str
    about: str
    dir: str
    body: str
    needs: list[str]
    makes: list[str]
    toolkits: list[str]  # their folders in the work directory
    threads: int  # 0: as many as are free, since the result does not depend on it
    gpus: int
    cost: float  # a guess at its duration, to start the longest chain first
    files: dict[str, str]  # the local files that it reads, with their digests

    @property
    def hash(self) -> str:
        return self.dir[-12:]
