"""Runs sockeye-train, while history.py keeps its checkpoints and says when to stop."""

import shutil
import sys
from pathlib import Path

from sockeye import train  # isort: skip  # It starts a fork server, which must not inherit MXNet.

import decode
import history
from sockeye import arguments, constants, lr_scheduler, training

MODEL_FILES = ["config", "version", "vocab.src.0.json", "vocab.trg.0.json", "updates"]


class Trainer(training.EarlyStoppingTrainer):
    """Sockeye's trainer, made to hand each checkpoint to a `History` and to stop when that says so."""

    past: history.History
    before: int  # the updates of the schedule that the parents have used

    def fit(self, decoder, **settings):
        """Train from the last kept checkpoint."""
        # Patch: Sockeye would stop by its own rule, and decode the dev set in another process.
        # Test: test_a_plateau_in_dev_bleu_lowers_the_rate_and_ends_the_training
        self.decoder = decoder
        self.past.restore(self.training_state_dirname)
        return super().fit(**{**settings, "max_num_not_improved": -1})

    def _check_args(self, *settings):
        # Patch: Sockeye refuses to stop on BLEU without the decoder, which `fit` has held back.
        # Test: test_a_plateau_in_dev_bleu_lowers_the_rate_and_ends_the_training
        super()._check_args(*settings[:-1], self.decoder)

    def _step(self, model, batch, checkpoint_interval, *metrics):
        """Train on a batch, and make a checkpoint due after the last update."""
        # Patch: at the end, Sockeye drops all updates since its last checkpoint.
        # Test: test_a_child_with_fewer_updates_than_its_parent_or_a_checkpoint_is_still_trained
        super()._step(model, batch, checkpoint_interval, *metrics)
        if self.state.updates == self.past.options.max_updates:
            self.state.batches += -self.state.batches % (checkpoint_interval * self.update_interval)

    def _evaluate(self, batches, metric):
        """Score the dev set, with BLEU too if the training stops on it."""
        # Patch: Sockeye decodes in the background, and judges each checkpoint by the BLEU of the one before.
        # Test: test_a_plateau_in_dev_bleu_lowers_the_rate_and_ends_the_training
        super()._evaluate(batches, metric)
        if self.decoder:
            bleu = self.decoder.decode_and_evaluate(self.state.checkpoint)[constants.BLEU_VAL]
            scores = [*type(metric).get_name_value(metric), (constants.BLEU, bleu)]
            metric.get_name_value = lambda: scores

    def _load_training_state(self, batches):
        """Resume from a checkpoint, with the optimizer as it was."""
        # Patch: Sockeye makes a new optimizer, which has lost Adam's moments and repeats the warm-up.
        # Test: test_sockeye1_resumes_with_adams_moments, test_a_killed_training_resumes_where_it_was
        super()._load_training_state(batches)
        self.model.load_optimizer_states(str(self.past.last / constants.OPT_STATES_LAST))
        self.model.optimizer.begin_num_update = self.model.optimizer.num_update = self.state.updates

    def _save_training_state(self, batches):
        """Keep the checkpoint, and end the training if the recipe's rule says so."""
        # Patch: Sockeye has no callback for a checkpoint, and a kill can leave its own half written.
        # Test: test_a_killed_training_resumes_where_it_was
        super()._save_training_state(batches)
        state, run = self.state, Path(self.model.output_dir)
        if state.diverged:
            sys.exit(history.DIVERGED)
        if state.checkpoint:
            row = history.sockeye_row(state.updates, state.metrics[-1])
            (run / "updates").write_text(f"{self.before + state.updates}\n")
            files = [*Path(self.training_state_dirname).iterdir(), *(run / name for name in MODEL_FILES)]
            self.past.add(row, {path.name: path for path in files})
            state.converged = self.past.finished


def set_schedules(before):
    """Start the learning-rate schedules after `before` updates, with the curves of the other toolkits."""
    # Patch: Sockeye starts at 0, and its inverse root has no peak at the end of the warm-up.
    # Test: test_a_child_continues_the_schedule_or_starts_its_own
    plateau = lr_scheduler.LearningRateSchedulerPlateauReduce.__call__

    def inverse_sqrt(scheduler, updates):
        share = (before + updates) / scheduler.warmup
        return scheduler.base_lr * (share if share < 1 else share**-0.5)

    lr_scheduler.LearningRateSchedulerInvSqrtT.__call__ = inverse_sqrt
    lr_scheduler.LearningRateSchedulerPlateauReduce.__call__ = lambda self, t: plateau(self, before + t)


def main():
    parser = history.parser("sockeye-train")
    parser.add_argument("--continue-from", type=Path, help="the model whose learning-rate schedule goes on")
    options = parser.parse_args()
    history.refuse_stopping_flags(options, "--min-|--max-(?!seq-len)")
    args = decode.parse(options.arguments, arguments.add_train_cli_args)
    Trainer.past = history.History(options)
    Trainer.before = int((options.continue_from / "updates").read_text()) if options.continue_from else 0
    if not Trainer.past.finished:
        shutil.rmtree(args.output, ignore_errors=True)
        set_schedules(Trainer.before)
        decode.allow_outputs_of(args.max_seq_len[1])
        # Patch: Sockeye cannot be given another trainer.
        # Test: test_a_killed_training_resumes_where_it_was
        training.EarlyStoppingTrainer = Trainer
        train.train(args)
    Trainer.past.conclude()


if __name__ == "__main__":
    main()
