"""Links a COMET checkpoint into a folder, and fetches all that loading it needs, so that it loads offline."""

import shutil
import sys
from pathlib import Path

import yaml
from huggingface_hub import snapshot_download
from transformers import AutoConfig, AutoTokenizer

name, folder = sys.argv[1], Path(sys.argv[2])
given = Path(name if Path(name).is_absolute() else snapshot_download(name))
checkpoint = given / "checkpoints" / "model.ckpt" if given.is_dir() else given
settings = checkpoint.parents[1] / "hparams.yaml"
for file in (checkpoint, settings):
    if not file.is_file():
        sys.exit(f"error: there is no {file}. A COMET model has hparams.yaml and checkpoints/model.ckpt.")

# A checkpoint has its encoder's weights, but only names the encoder's tokenizer and sizes.
encoder = yaml.load(settings.read_text(), yaml.BaseLoader)["pretrained_model"]
AutoConfig.from_pretrained(encoder)
AutoTokenizer.from_pretrained(encoder)

(folder / "checkpoints").mkdir(parents=True)
(folder / "checkpoints" / "model.ckpt").symlink_to(checkpoint.resolve())
shutil.copyfile(settings, folder / settings.name)
