"""Runs sockeye-train so that a kill at any moment loses no more than the work since the last checkpoint.

Sockeye's checkpoints are not atomic, it trains on after convergence when started again, and it exits with 0
after diverging. So each finished checkpoint is copied aside, and every start begins from the latest copy.
"""

import argparse
import contextlib
import json
import os
import shutil
import sys
import threading
import time
from pathlib import Path

LAUNCHER = os.getppid()  # before the slow imports, during which it may die
PRIMARY = os.environ.get("RANK", "0") == "0"
DIVERGED = "Model optimization diverged."

import torch  # noqa: E402
from sockeye import arguments, constants, data_io, lr_scheduler, train, training, utils  # noqa: E402


def share(source: str, target: str) -> None:
    """Link the large files that Sockeye never writes twice, and copy the others."""
    path = Path(source)
    if path.name.startswith("params.") or path.parent.name == constants.TRAINING_STATE_DIRNAME:
        with contextlib.suppress(OSError):  # some clusters' file systems cannot
            os.link(source, target)
    if not Path(target).exists():
        shutil.copy(source, target)
    with Path(target).open("rb") as file:
        os.fsync(file.fileno())


def copies(run: Path) -> "list[Path]":
    return sorted(run.parent.glob("checkpoint.[0-9]*"))


def keep(run: Path, checkpoint: int) -> None:
    draft, older = run.with_name("checkpoint.draft"), copies(run)
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(
        run, draft, symlinks=True, copy_function=share, ignore=shutil.ignore_patterns("log", "decode.*")
    )
    draft.rename(run.with_name(f"checkpoint.{checkpoint:09d}"))
    for copy in older:
        shutil.rmtree(copy)


def restore(run: Path) -> None:
    shutil.rmtree(run, ignore_errors=True)
    for copy in copies(run)[-1:]:
        shutil.copytree(copy, run, symlinks=True, copy_function=share)


def state_of(run: Path) -> training.TrainState:
    return training.TrainState.load(
        str(run / constants.TRAINING_STATE_DIRNAME / constants.TRAINING_STATE_NAME)
    )


def write_metrics(state: training.TrainState, interval: int, path: Path) -> None:
    rows = [
        {
            "updates": min(number * interval, state.updates),
            "learning_rate": row["learning-rate"],
            "train_perplexity": row["perplexity-train"],
            "dev_perplexity": row["perplexity-val"],
            **({"dev_bleu": 100 * row["bleu-val"]} if "bleu-val" in row else {}),
        }
        for number, row in enumerate(state.metrics, 1)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def start_schedule_at(updates: int) -> None:
    """Sockeye has no flag for this. Its saved state holds the position, so resuming keeps it."""
    initialize = lr_scheduler.LearningRateScheduler.__init__

    def initialize_later(scheduler, *args, **kwargs):  # type: ignore[no-untyped-def]
        initialize(scheduler, *args, **kwargs)
        scheduler._t = updates

    lr_scheduler.LearningRateScheduler.__init__ = initialize_later


def resume_with_next_batch() -> None:
    """Sockeye repeats the last batch on resuming, so that a kill would change the model."""
    load = data_io.ParallelSampleIter.load_state

    def load_and_advance(batches, path):  # type: ignore[no-untyped-def]
        load(batches, path)
        batches.curr_batch_index += 1

    data_io.ParallelSampleIter.load_state = load_and_advance


def multiply_with_onednn() -> None:
    """On AMD processors oneDNN is twice as fast as MKL, and torch calls it only when allowed to round.

    Processors that would really round keep MKL. The fused attention kernel is slow with oneDNN.
    """
    matmul, probe = getattr(torch.backends.mkldnn, "matmul", None), torch.rand(256, 256)
    if matmul is not None:
        before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
        if torch.allclose((probe @ probe).double(), probe.double() @ probe.double(), rtol=1e-5):
            torch.backends.cuda.enable_flash_sdp(False)
        else:
            matmul.fp32_precision = before


def end_with_launcher() -> None:
    """torchrun's workers leave the step's process group and lock behind, so nothing else would stop them."""
    while os.getppid() == LAUNCHER:
        time.sleep(0.05)
    os._exit(1)


def main() -> None:
    own = argparse.ArgumentParser(description=__doc__)
    own.add_argument("--metrics", type=Path, required=True)
    own.add_argument("--continue-from", type=Path, help="the model whose learning-rate schedule goes on")
    own.add_argument("command", choices=["sockeye-train"])
    own.add_argument("arguments", nargs=argparse.REMAINDER)
    options = own.parse_args()
    parser = arguments.ConfigArgumentParser(prog=options.command)
    arguments.add_train_cli_args(parser)
    args = parser.parse_args(options.arguments)
    run = Path(args.output)

    # A training may move between CPU and GPU, and between one place for the environment and another.
    args.use_cpu = not torch.cuda.is_available()
    constants.ARGS_MAY_DIFFER.append("use_cpu")
    if args.use_cpu:
        multiply_with_onednn()
    before = int((options.continue_from / "updates").read_text()) if options.continue_from else 0
    start_schedule_at(before)
    resume_with_next_batch()

    def after_checkpoint(checkpoint: int) -> None:
        if utils.is_primary_worker():
            keep(run, checkpoint)
            write_metrics(state_of(run), args.checkpoint_interval, options.metrics)

    state = state_of(copies(run)[-1]) if copies(run) else None
    if args.dist:
        threading.Thread(target=end_with_launcher, daemon=True).start()
        # All workers must see the restored folder, so they meet here and Sockeye finds the group made.
        torch.distributed.init_process_group("gloo" if args.use_cpu else "nccl")
        torch.distributed.init_process_group = lambda *_: None
    if PRIMARY:
        restore(run)
        if state:
            write_metrics(state, args.checkpoint_interval, options.metrics)
    if args.dist:
        torch.distributed.barrier()
    if state is None or not (state.converged or state.diverged):
        try:
            state = train.train(args, checkpoint_callback=after_checkpoint)
        except OverflowError as error:  # in taking the perplexity of a huge loss
            sys.exit(f"{DIVERGED} ({error})")
    if args.dist:
        torch.distributed.destroy_process_group()
    if state.diverged:
        sys.exit(DIVERGED)
    if PRIMARY:
        write_metrics(state, args.checkpoint_interval, options.metrics)
        (run / "updates").write_text(f"{before + state.updates}\n")


if __name__ == "__main__":
    main()
