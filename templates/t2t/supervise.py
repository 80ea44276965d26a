"""Runs t2t-trainer and scores each checkpoint, while history.py keeps them and says when to stop."""

import math
import random
import shutil
import sys
from pathlib import Path

import decode
import history
import tensorflow as tf
from tensor2tensor.bin import t2t_trainer
from tensor2tensor.utils import bleu_hook, decoding, optimize, trainer_lib

FLAGS = tf.flags.FLAGS
CHECKPOINT = "model.ckpt"


class Supervisor(tf.train.CheckpointSaverListener):
    """Trains, and after each checkpoint scores it, keeps it and sets the learning rate."""

    def __init__(self, past):
        self.past, self.options = past, past.options
        self.run = Path(FLAGS.output_dir)
        parent = self.options.continue_from
        self.before = int(tf.train.load_variable(str(parent / CHECKPOINT), "global_step")) if parent else 0
        # Patch: tensor2tensor has no plateau schedule, and reports neither its rate nor a mean loss.
        # Test: test_a_plateau_in_dev_bleu_lowers_the_rate_and_ends_the_training
        self.minimize, optimize.optimize = optimize.optimize, self.watched_minimize

    def watched_minimize(self, loss, rate, *args, **kwargs):
        """Put a factor on the learning rate, and keep the mean loss."""
        self.factor = tf.Variable(
            self.reduction(), trainable=False, collections=[tf.GraphKeys.LOCAL_VARIABLES]
        )
        self.rate = self.factor * rate
        self.loss, add_loss = tf.metrics.mean(loss, name="mean_loss")
        self.forget_loss = tf.variables_initializer(tf.local_variables("mean_loss"))
        return tf.group(self.minimize(loss, self.rate, *args, **kwargs), add_loss)

    def reduction(self):
        """Return the factor by which plateaus have lowered the learning rate, by the rule of Sockeye."""
        factor, best, waited = 1.0, -math.inf, 0
        for row, score in zip(self.past.rows, self.past.scores):
            best, waited = (score, 0) if score > best else (best, waited + 1)
            warm = row["updates"] >= self.hparams.learning_rate_warmup_steps
            if warm and waited >= self.options.plateau_patience:
                factor, waited = factor * self.options.plateau_factor, 0
        return factor

    def train(self, experiment):
        """Train from the last kept checkpoint, from the parent, or from random weights."""
        self.hparams, estimator = experiment._hparams, experiment.estimator
        self.dev_batches = experiment._eval_spec.input_fn
        FLAGS.worker_gpu = 1  # it cannot decode on more
        config = t2t_trainer.create_run_config(self.hparams)
        self.judge = trainer_lib.create_estimator(FLAGS.model, self.hparams, config)
        network = ["problem", "model", "hparams_set", "hparams"]
        (self.run / "flags").write_text("".join(f"--{name}={FLAGS[name].value}\n" for name in network))

        # TensorFlow rewrites and deletes the checkpoint that it starts from, so it gets a copy.
        start = self.past.last if self.past.rows else self.options.continue_from
        if start:
            shutil.copytree(start, self.run / "start")
            tf.train.update_checkpoint_state(str(self.run), str((self.run / "start" / CHECKPOINT).absolute()))
        elif self.options.weights_from:
            # Patch: tensor2tensor 1.6.6 cannot start from another model's weights alone.
            # Test: test_children_begin_from_their_parent
            estimator._warm_start_settings = tf.estimator.WarmStartSettings(self.options.weights_from)
        # It begins at a random place in the data, which must be another on resuming.
        random.seed(FLAGS.random_seed + self.past.updates)
        steps = min(self.before + self.options.max_updates, sys.maxsize)
        estimator.train(experiment._train_spec.input_fn, max_steps=steps, saving_listeners=[self])

    def after_save(self, session, step):
        """Score and keep the checkpoint that was just saved, and return whether to stop."""
        if step - self.before == self.past.updates:  # the checkpoint that it started from
            return False
        checkpoint = self.run / f"{CHECKPOINT}-{step}"
        rate, loss = map(float, session.run([self.rate, self.loss]))
        row = {"updates": int(step - self.before), "learning_rate": rate, "train_perplexity": exp(loss)}
        row["dev_perplexity"] = self.perplexity(checkpoint)
        if self.options.stop_on == "bleu":
            row["dev_bleu"] = self.bleu(checkpoint)
        files = {CHECKPOINT + path.suffix: path for path in self.run.glob(f"{checkpoint.name}.[di]*")}
        self.past.add(row, {**files, "flags": self.run / "flags"})
        session.run(self.forget_loss)
        self.factor.load(self.reduction(), session)
        return self.past.finished

    def perplexity(self, checkpoint):
        scores = self.judge.evaluate(self.dev_batches, checkpoint_path=str(checkpoint))
        perplexity = exp(-scores[f"metrics-{FLAGS.problem}/targets/neg_log_perplexity"])
        chance = self.hparams.problem_hparams.vocabulary["targets"].vocab_size
        if self.past.rows and perplexity > max(2 * chance, self.past.rows[0]["dev_perplexity"]):
            sys.exit(history.DIVERGED)
        return perplexity

    def bleu(self, checkpoint):
        source, output = self.options.dev / "source.txt", self.run / "dev.txt"
        settings = decoding.decode_hparams("log_results=False")
        decoding.decode_from_file(
            self.judge, str(source), self.hparams, settings, str(output), str(checkpoint)
        )
        references, translations = (
            [line.split() for line in path.read_text().splitlines()]
            for path in (self.options.dev / "target.txt", output)
        )
        return 100 * float(bleu_hook.compute_bleu(references, translations)) if any(translations) else 0.0


def exp(loss):
    return math.inf if loss > 700 else math.exp(loss)


def main():
    parser = history.parser("t2t-trainer")
    parser.add_argument("--dev", type=Path, required=True)
    parser.add_argument(
        "--continue-from", type=Path, help="a checkpoint's folder, with its step and optimizer"
    )
    parser.add_argument("--weights-from", help="a checkpoint, for its weights alone")
    parser.add_argument("--plateau-factor", type=float, default=1)
    parser.add_argument("--plateau-patience", type=int, default=1)
    options = parser.parse_args()
    rest = decode.parse(options)
    # It would only warn of an unknown flag, and a second --hparams would drop the settings in the first.
    unknown = [word for word in rest[1::2] if not word.startswith("--hp_")]
    if unknown or FLAGS["hparams"].present > 1:
        flag = unknown[0] if unknown else "--hparams"
        sys.exit(f"training.flags cannot hold {flag}. A hyperparameter is set with --hp_NAME VALUE.")
    history.refuse_stopping_flags(options, "--train_steps|--eval_early_stopping")
    past = history.History(options)
    if not past.finished:
        shutil.rmtree(FLAGS.output_dir, ignore_errors=True)
        decode.allow_outputs_of_max_length()
        supervisor = Supervisor(past)
        # Patch: tensor2tensor's schedule `train` takes no listener for checkpoints.
        # Test: test_a_killed_training_resumes_where_it_was
        trainer_lib.T2TExperiment.train = lambda experiment: supervisor.train(experiment)
        t2t_trainer.main(rest)
    past.conclude()


if __name__ == "__main__":
    main()
