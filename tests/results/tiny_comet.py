"""Run in COMET's environment: saves a tiny random model, and beside it the scores that COMET itself gives."""

import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet.cli.score import score_command
from comet.models import RegressionMetric
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

folder, source, hypothesis, reference = Path(sys.argv[1]).absolute(), *sys.argv[2:]
words = {word for file in sys.argv[2:] for word in Path(file).read_text().split()}
pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(words)]
tokenizer = Tokenizer(models.WordLevel({piece: n for n, piece in enumerate(pieces)}, "<unk>"))
tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
encoder = str(folder / "encoder")
XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(encoder)
sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
XLMRobertaConfig(vocab_size=len(pieces), **sizes).save_pretrained(encoder)

torch.manual_seed(1)
model = RegressionMetric(pretrained_model=encoder, load_pretrained_weights=False, hidden_sizes=[8])
checkpoint, settings = folder / "checkpoints" / "model.ckpt", dict(model.hparams)
checkpoint.parent.mkdir()
saved = {"state_dict": model.state_dict(), "hyper_parameters": settings}
torch.save(saved | {"pytorch-lightning_version": pytorch_lightning.__version__}, checkpoint)
(folder / "hparams.yaml").write_text(yaml.safe_dump(settings))

lines = zip(*(Path(file).read_text().splitlines() for file in sys.argv[2:]), strict=True)
samples = [dict(zip(("src", "mt", "ref"), line, strict=True)) for line in lines]
(folder.parent / "predicted").write_text(str(model.predict(samples, gpus=0).system_score))

sys.argv[1:] = ["-s", source, "-t", hypothesis, "-r", reference, "--model", str(checkpoint), "--gpus", "0"]
sys.argv += ["--to_json", str(folder.parent / "comet.json"), "--quiet"]
score_command()
