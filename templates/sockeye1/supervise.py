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
    past: history.History
    before: int  # the updates of the schedule that the parents have used

    def fit(self, decoder, **settings):
        self.decoder = decoder
        if self.past.rows:
            shutil.copytree(self.past.last, self.training_state_dirname)
        return super().fit(**{**settings, "max_num_not_improved": -1})

    def _check_args(self, *settings):
        super()._check_args(*settings[:-1], self.decoder)

    def _step(self, model, batch, checkpoint_interval, *metrics):
        """Sockeye would drop the updates since its last checkpoint, be they all. This makes another due."""
        super()._step(model, batch, checkpoint_interval, *metrics)
        if self.state.updates == self.past.options.max_updates:
            self.state.batches += -self.state.batches % (checkpoint_interval * self.update_interval)

    def _evaluate(self, batches, metric):
        """Sockeye decodes in the background, and so judges each checkpoint by the BLEU of the one before."""
        super()._evaluate(batches, metric)
        if self.decoder:
            bleu = self.decoder.decode_and_evaluate(self.state.checkpoint)[constants.BLEU_VAL]
            scores = [*type(metric).get_name_value(metric), (constants.BLEU, bleu)]
            metric.get_name_value = lambda: scores

    def _load_training_state(self, batches):
        """Sockeye ends this with a new optimizer, which has lost Adam's moments and repeats the warm-up."""
        super()._load_training_state(batches)
        self.model.load_optimizer_states(str(self.past.last / constants.OPT_STATES_LAST))
        self.model.optimizer.begin_num_update = self.model.optimizer.num_update = self.state.updates

    def _save_training_state(self, batches):
        super()._save_training_state(batches)
        state, run = self.state, Path(self.model.output_dir)
        if state.diverged:
            sys.exit(history.DIVERGED)
        if state.checkpoint:
            metrics = state.metrics[-1]
            row = {
                "updates": state.updates,
                "learning_rate": metrics["learning-rate"],
                "train_perplexity": metrics["perplexity-train"],
                "dev_perplexity": metrics["perplexity-val"],
                **({"dev_bleu": 100 * metrics["bleu-val"]} if self.decoder else {}),
            }
            (run / "updates").write_text(f"{self.before + state.updates}\n")
            files = [*Path(self.training_state_dirname).iterdir(), *(run / name for name in MODEL_FILES)]
            self.past.add(row, {path.name: path for path in files})
            state.converged = self.past.finished


def set_schedules(before):
    """Start them later, and replace Sockeye's inverse root, which has no peak at the end of the warm-up."""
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
        training.EarlyStoppingTrainer = Trainer
        train.train(args)
    Trainer.past.conclude()


if __name__ == "__main__":
    main()
