"""Fine-tunes a model with the Trainer of Transformers, whole or with LoRA, under the recipe's stopping rule.

history.py keeps the checkpoints in place of the Trainer, so that they are chosen, averaged and resumed from
as on the other toolkits.
"""

import argparse
import math
import os
import shutil
from itertools import islice
from pathlib import Path

import history
import torch
import weights
from batches import IGNORED, Pairs
from lexicon import Lexicon
from torch.nn.functional import cross_entropy
from transformers import AutoTokenizer, Trainer, TrainerCallback, TrainingArguments, set_seed
from validate import perplexity, validate

RANK, PROCESSES = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
DROPOUTS = ["dropout", "dropout_rate", "attention_dropout", "activation_dropout"]
LORA_RATE = 1e-3  # adapters start from nothing, whatever the family


def parse(arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("data", "parent", "parent-subwords", "subwords", "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in ("batch-words", "bucket-width", "warmup", "checkpoint-every", "max-length", "seed"):
        parser.add_argument(f"--{name}", type=int, required=True)
    for name in ("dropout", "label-smoothing", "adam-epsilon", "learning-rate", "plateau-factor"):
        parser.add_argument(f"--{name}", type=float)
    for name in ("plateau-patience", "lora"):
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--adam-betas", type=float, nargs=2, required=True)
    parser.add_argument("--schedule", required=True)
    parser.add_argument("--continue-schedule", action="store_true")
    parser.add_argument("--float32", action="store_true")
    # These are for training.flags.
    parser.add_argument(
        "--words-at-once", type=int, default=1024, help="on one device; the rest is accumulated"
    )
    parser.add_argument("--activation-checkpointing", action="store_true")
    return parser.parse_args(arguments)


def mixed_precision(family):
    """The Trainer's arguments for the 16-bit type that the hardware computes in, if it has one."""
    if not torch.cuda.is_available():
        return {"bf16": torch.cpu._is_avx512_bf16_supported()}
    return {"bf16": True} if torch.cuda.is_bf16_supported(False) else {"fp16": family["float16"]}


def with_lora(model, rank, new_rows):
    """Freeze all but adapters on the linear layers, and the embeddings of the pieces that were added."""
    from peft import LoraConfig, get_peft_model

    adapted = get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))
    for weight in dict.fromkeys(layer.weight for layer in weights.embeddings(model) if any(new_rows)):
        mask = torch.tensor(new_rows)[:, None]
        weight.requires_grad_().register_hook(lambda gradient, mask=mask: gradient * mask.to(gradient.device))
    return adapted


def schedule(settings, update, scores):
    """The share of the highest rate at an update, given the dev scores so far."""
    share = min(1, update / max(1, settings.warmup))
    if settings.schedule == "inverse-sqrt":
        return min(share, math.sqrt(settings.warmup / update))
    best, stalled = -math.inf, 0
    for score in scores if settings.schedule == "plateau" else ():
        best, stalled = max(best, score), 0 if score > best else stalled + 1
        if stalled == settings.plateau_patience:
            share, stalled = share * settings.plateau_factor, 0
    return share


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, batches):
        self.batches = batches

    def __iter__(self):
        return self.batches


class BatchedTrainer(Trainer):
    """A Trainer whose data comes in batches already, and is already divided among the processes."""

    def get_train_dataloader(self):
        return torch.utils.data.DataLoader(self.train_dataset, batch_size=None, generator=torch.Generator())


class Training(TrainerCallback):
    def __init__(self, options, settings):
        self.options, self.settings, self.history = options, settings, history.History(options)
        set_seed(settings.seed)
        old, self.lexicon = Lexicon.load(settings.parent_subwords), Lexicon.load(settings.subwords)
        dropouts = dict.fromkeys(DROPOUTS, settings.dropout)
        self.model = weights.load(
            settings.parent, settings.max_length, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **dropouts
        )
        self.earlier = 0  # the updates of its ancestors, if it continues their schedule
        if settings.continue_schedule and (settings.parent / "updates").exists():
            self.earlier = int((settings.parent / "updates").read_text())
            if (last := settings.parent / "last.pt").exists():
                self.model.load_state_dict(torch.load(last))
        weights.adapt(self.model, old, self.lexicon)
        self.same_pieces = old.pieces == self.lexicon.pieces
        new_rows = [piece not in old.ids for piece in self.lexicon.pieces]
        self.adapted = settings.lora and with_lora(self.model, settings.lora, new_rows)
        self.trained = {
            name: weight for name, weight in self.model.named_parameters() if weight.requires_grad
        }
        suited = LORA_RATE if settings.lora else self.lexicon.family["rate"] * 512 / self.model.config.d_model
        self.peak = settings.learning_rate or suited
        if self.peak > 3 * suited and not RANK:
            print(
                f"note: the learning rate {self.peak:g} may undo the pretraining, where {suited:g} is usual"
            )
        self.updates, self.loss, self.words = self.history.updates, 0, 0

    def run(self):
        settings, config = self.settings, self.model.config
        parts = math.ceil(settings.batch_words / PROCESSES / settings.words_at_once)
        words = math.ceil(settings.batch_words / PROCESSES / parts)
        train, self.dev = (Pairs(settings.data / name, self.lexicon, config) for name in ("train", "dev"))
        self.dev_groups = self.dev.groups(words, 1)[RANK::PROCESSES]
        groups = train.stream(words, settings.bucket_width, settings.seed)
        groups = islice(groups, self.updates * parts * PROCESSES + RANK, None, PROCESSES)
        arguments = TrainingArguments(
            output_dir=self.options.work / "trainer",
            max_steps=2**31,  # the callback ends it
            gradient_accumulation_steps=parts,
            activation_checkpointing=settings.activation_checkpointing,
            use_cpu=not torch.cuda.is_available(),
            ddp_backend="gloo" if PROCESSES > 1 and not torch.cuda.is_available() else None,
            ddp_find_unused_parameters=False,
            save_strategy="no",
            logging_strategy="no",
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to="none",
            seed=settings.seed,
            **{} if settings.float32 else mixed_precision(self.lexicon.family),
        )
        self.model.to(arguments.device)
        self.optimizer = torch.optim.Adam(
            self.trained.values(), self.peak, tuple(settings.adam_betas), settings.adam_epsilon, fused=True
        )
        if self.history.rows:
            self.restore([self.history.last])
            self.optimizer.load_state_dict(torch.load(self.history.last / "optimizer.pt", "cpu"))
        unscheduled = torch.optim.lr_scheduler.LambdaLR(self.optimizer, lambda _: 1)  # on_step_begin sets it
        BatchedTrainer(
            self.model,
            arguments,
            train_dataset=Stream({**train.batch(group), "use_cache": False} for group in groups),
            compute_loss_func=self.compute_loss,
            optimizers=(self.optimizer, unscheduled),
            callbacks=[self],
        ).train()

    def compute_loss(self, outputs, labels, num_items_in_batch):
        logits, smoothing = outputs.logits.float().flatten(0, 1), self.settings.label_smoothing
        loss = cross_entropy(logits, labels.flatten(), reduction="sum", label_smoothing=smoothing)
        self.loss, self.words = self.loss + loss.detach(), self.words + (labels != IGNORED).sum()
        return loss / num_items_in_batch

    def on_step_begin(self, args, state, control, **_):
        self.updates += 1
        torch.manual_seed(hash((self.settings.seed, self.updates, RANK)))  # resuming changes no dropout
        self.rate = self.peak * schedule(self.settings, self.earlier + self.updates, self.history.scores)
        self.optimizer.param_groups[0]["lr"] = self.rate

    def on_step_end(self, args, state, control, **_):
        if self.updates % 50 == 0 and not RANK:
            print(f"updates={self.updates}")
        if self.updates % self.settings.checkpoint_every == 0 or self.updates == self.options.max_updates:
            self.checkpoint()
            control.should_training_stop = self.history.finished

    def checkpoint(self):
        bleu = self.options.stop_on == "bleu"
        row = {"updates": self.updates, "learning_rate": self.rate}
        row["train_perplexity"] = perplexity(float(self.loss / self.words))
        row |= validate(self.model, self.dev, self.dev_groups, bleu, self.settings.max_length)
        self.loss, self.words = 0, 0
        if RANK:
            self.history.rows.append(row)
            return
        files = {name: self.options.work / name for name in ("weights.pt", "optimizer.pt")}
        torch.save({name: weight.detach() for name, weight in self.trained.items()}, files["weights.pt"])
        torch.save(self.optimizer.state_dict(), files["optimizer.pt"])
        self.history.add(row, files)
        for older in set(self.history.chosen) - {self.history.last}:
            (older / "optimizer.pt").unlink(missing_ok=True)
        print(f"Checkpoint {row}")

    @torch.no_grad()
    def restore(self, checkpoints):
        """Set the weights to the mean of some checkpoints."""
        saved = [torch.load(folder / "weights.pt", "cpu", mmap=True) for folder in checkpoints]
        for name, weight in self.trained.items():
            weight.copy_(sum(each[name] for each in saved) / len(saved))

    def save(self):
        """Write the model, and the last checkpoint for a child to continue from. Adapters are merged in."""
        output, parent = self.settings.output, self.settings.parent
        output.mkdir(exist_ok=True)
        if not self.adapted and self.history.chosen != [self.history.last]:
            self.restore([self.history.last])
            torch.save(self.model.cpu().state_dict(), output / "last.pt")
        self.restore(self.history.chosen)
        (self.adapted.merge_and_unload() if self.adapted else self.model).save_pretrained(output)
        shutil.copy(self.settings.subwords / "pretrained.txt", output)
        if self.same_pieces and (parent / "tokenizer_config.json").exists():  # else it would give wrong ids
            AutoTokenizer.from_pretrained(parent, trust_remote_code=False).save_pretrained(output)
        (output / "updates").write_text(f"{self.earlier + self.updates}\n")


def main():
    options = history.parser("fine-tune").parse_args()
    training = Training(options, parse(options.arguments))
    if not training.history.finished:
        training.run()
    if not RANK:
        training.history.conclude()
        training.save()


if __name__ == "__main__":
    main()
