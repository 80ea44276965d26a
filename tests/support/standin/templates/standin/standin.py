"""A model is a chain of digests of its data, so that a lost, repeated or stale update shows in every output.

STANDIN_FAULTS names a folder. A file `hold.STEP` there keeps a step waiting halfway, `fail.STEP` makes it die
with the file's text, and each start and end is added to `trace`.
"""

import hashlib
import json
import os
import sys
import time
from pathlib import Path

FAULTS = Path(os.environ["STANDIN_FAULTS"])
PAUSE = float(os.environ.get("STANDIN_PAUSE", 0))


def trace(event, step, **more):
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
    with (FAULTS / "trace").open("a") as file:
        file.write(json.dumps({"event": event, "step": step, "pid": os.getpid(), "gpus": gpus} | more) + "\n")


def halfway(step):
    if (FAULTS / f"fail.{step}").exists():
        sys.exit((FAULTS / f"fail.{step}").read_text())
    if (FAULTS / f"hold.{step}").exists():
        trace("held", step)
    while (FAULTS / f"hold.{step}").exists():
        time.sleep(0.02)


def train(out, work, updates, every, seed, *files):
    step, checkpoint, every = Path(out).stem, Path(work, "checkpoint"), int(every)
    data = b"".join(Path(file).read_bytes() for file in files)
    done, weights = json.loads(checkpoint.read_text()) if checkpoint.exists() else (0, seed)
    trace("start", step, update=done)
    for update in range(done + every, int(updates) + 1, every):
        print("update", update)
        time.sleep(PAUSE)
        weights = hashlib.sha256(weights.encode() + data).hexdigest()
        Path(work, "draft").write_text(json.dumps([update, weights]))
        Path(work, "draft").replace(checkpoint)
        write_metrics(out, update, every)
        if update == 2 * every:
            halfway(step)
    write_metrics(out, int(updates), every)
    Path(out, "model").mkdir()
    write_slowly(Path(out, "model", "weights"), [weights] * 2)
    trace("end", step)


def write_metrics(out, updates, every):
    rows = [{"updates": n, "dev_perplexity": 100 / n} for n in range(every, updates + 1, every)]
    Path(out, "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_slowly(path, lines, between=lambda: None):
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines[: len(lines) // 2])
        file.flush()
        time.sleep(PAUSE)
        between()
        file.writelines(f"{line}\n" for line in lines[len(lines) // 2 :])


def translate(model, source, target):
    step, weights = Path(target).parent.stem, Path(model, "weights").read_text()
    trace("start", step)
    lines = [[*line.split()[1:], weights[:6]] for line in Path(source).read_text().splitlines()]
    write_slowly(Path(target), [" ".join(line) for line in lines], lambda: halfway(step))
    trace("end", step)


if __name__ == "__main__":
    {"train": train, "translate": translate}[sys.argv[1]](*sys.argv[2:])
