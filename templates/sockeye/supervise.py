"""Runs sockeye-train so that a kill at any moment loses no more than the work since the last checkpoint.

Sockeye's checkpoints are not atomic, it trains on after convergence when started again, and it exits with 0
after diverging. So each finished checkpoint is copied aside, and every start begins from the latest copy.
"""

import argparse
import contextlib
import os
import shutil
import sys
import threading
import time
from functools import partial
from pathlib import Path

LAUNCHER = os.getppid()  # before the slow imports, during which it may die
PRIMARY = os.environ.get("RANK", "0") == "0"

import history  # noqa: E402
import torch  # noqa: E402
from sockeye import arguments, constants, data_io, lr_scheduler, train, training, utils  # noqa: E402


def link_or_copy(source: str, target: str) -> None:
    """Link the large files that Sockeye never writes twice, and copy the others."""
    path = Path(source)
    if path.name.startswith("params.") or path.parent.name == constants.TRAINING_STATE_DIRNAME:
        with contextlib.suppress(OSError):  # some clusters' file systems cannot
            os.link(source, target)
    if not Path(target).exists():
        shutil.copy(source, target)


def copy_run(source: Path, target: Path) -> None:
    """Copy all of Sockeye's output folder that it needs for resuming."""
    unneeded = shutil.ignore_patterns("log", "decode.*")
    shutil.copytree(
        source, target, symlinks=True, ignore=unneeded, copy_function=link_or_copy, dirs_exist_ok=True
    )


def state_of(run: Path) -> training.TrainState:
    return training.TrainState.load(
        str(run / constants.TRAINING_STATE_DIRNAME / constants.TRAINING_STATE_NAME)
    )


def start_schedule_at(updates: int) -> None:
    """Start the learning-rate schedule after this many updates. Resuming keeps its position."""
    # Patch: Sockeye always starts its schedule at 0.
    # Test: test_a_child_continues_the_schedule_or_starts_its_own
    initialize = lr_scheduler.LearningRateScheduler.__init__

    def initialize_later(scheduler, *args, **kwargs):  # type: ignore[no-untyped-def]
        initialize(scheduler, *args, **kwargs)
        scheduler._t = updates

    lr_scheduler.LearningRateScheduler.__init__ = initialize_later


def resume_with_next_batch() -> None:
    """Make a resumed training see the same batches as an unbroken one."""
    # Patch: Sockeye repeats the last batch on resuming, so that a kill would change the model.
    # Test: test_kills_in_training_in_a_checkpoint_and_after_convergence
    load = data_io.ParallelSampleIter.load_state

    def load_and_advance(batches, path):  # type: ignore[no-untyped-def]
        load(batches, path)
        batches.curr_batch_index += 1

    data_io.ParallelSampleIter.load_state = load_and_advance


def start_scaling_anew() -> None:
    """Let a mixed-precision training move from the CPU, where no loss is scaled, to a GPU."""
    # Patch: torch refuses the empty state that its loss scaler saves on a CPU.
    # Test: test_a_loss_scaler_takes_the_state_that_was_saved_on_a_cpu
    load = torch.cuda.amp.GradScaler.load_state_dict
    torch.cuda.amp.GradScaler.load_state_dict = lambda scaler, state: state and load(scaler, state)


def multiply_with_onednn() -> None:
    """Multiply matrices with oneDNN, which on AMD processors is twice as fast as MKL.

    Processors that would really round to bfloat16 keep MKL. The fused attention kernel is slow with oneDNN.
    """
    # Patch: torch calls oneDNN only when it is allowed to round.
    # Test: test_onednn_is_used_only_where_it_does_not_round
    matmul, probe = getattr(torch.backends.mkldnn, "matmul", None), torch.rand(256, 256)
    if matmul is not None:
        before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
        if torch.allclose((probe @ probe).double(), probe.double() @ probe.double(), rtol=1e-5):
            torch.backends.cuda.enable_flash_sdp(False)
        else:
            matmul.fp32_precision = before


def end_with_launcher() -> None:
    """Exit when torchrun does. Its workers leave the step's process group, so nothing else stops them."""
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

    args.use_cpu = not torch.cuda.is_available()
    # Patch: Sockeye refuses to resume a training that has moved between CPU and GPU.
    # Test: test_kills_in_training_in_a_checkpoint_and_after_convergence
    constants.ARGS_MAY_DIFFER.append("use_cpu")
    if args.use_cpu:
        multiply_with_onednn()
    if args.amp:
        start_scaling_anew()
    before = int((options.continue_from / "updates").read_text()) if options.continue_from else 0
    start_schedule_at(before)
    resume_with_next_batch()
    past = history.Checkpoints(run.parent, options.metrics)

    def after_checkpoint(checkpoint: int) -> None:
        if utils.is_primary_worker():
            saved = state_of(run)
            past.keep(history.sockeye_row(saved.updates, saved.metrics[-1]), partial(copy_run, run))

    state = state_of(past.last) if past.rows else None
    if args.dist:
        threading.Thread(target=end_with_launcher, daemon=True).start()
        torch.distributed.init_process_group("gloo" if args.use_cpu else "nccl")
        # Patch: Sockeye would make the group again. The workers need it earlier, to wait for the restoring.
        # Test: test_two_workers_share_the_batch_and_end_with_their_step
        torch.distributed.init_process_group = lambda *_: None
    if PRIMARY:
        past.restore(run, copy_run)
    if args.dist:
        torch.distributed.barrier()
    if state is None or not (state.converged or state.diverged):
        try:
            state = train.train(args, checkpoint_callback=after_checkpoint)
        except OverflowError as error:  # in taking the perplexity of a huge loss
            sys.exit(f"{history.DIVERGED} ({error})")
    if args.dist:
        torch.distributed.destroy_process_group()
    if state.diverged:
        sys.exit(history.DIVERGED)
    if PRIMARY:
        (run / "updates").write_text(f"{before + state.updates}\n")


if __name__ == "__main__":
    main()
