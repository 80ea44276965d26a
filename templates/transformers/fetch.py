"""Copies a pretrained model from the hub or from a folder, without any of its code, and says which it was."""

import argparse
import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import constants, errors, snapshot_download

SMALL = ["*config.json", "*vocab.json", "tokenizer.json", "*tokens*.json", "*.model", "*.spm"]
WEIGHTS = [["model*.safetensors", "model.safetensors.index.json"], ["pytorch_model*.bin", "*.bin.index.json"]]
ADVICE = {
    errors.GatedRepoError: "it is gated. Accept its terms on its page, and log in with `hf auth login`.",
    errors.RevisionNotFoundError: "it has no such revision.",
    errors.RepositoryNotFoundError: "there is no such model or folder. For a private one, set HF_TOKEN.",
    errors.HFValidationError: "that is no folder, and no name of a model on the hub.",
    OSError: "the hub cannot be reached or refuses, and the model is not in its cache. "
    "Run this where there is a network, or name a folder that holds the model.",
}


def matching(folder, patterns):
    return [path for path in folder.iterdir() if any(fnmatch(path.name, pattern) for pattern in patterns)]


def download(name, revision):
    """Fetch a model into the hub's cache, with its weights in one format, and return the commit's folder."""
    # Patch: the client overflows on a timeout of years, which some mirrors tell their users to set.
    # Test: test_a_timeout_that_stands_for_never_is_accepted
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)
    try:
        for weights in WEIGHTS:
            patterns = {"allow_patterns": SMALL + weights, "ignore_patterns": "*/*"}
            folder = Path(snapshot_download(name, revision=revision, **patterns))
            revision = folder.name
            if matching(folder, weights):
                break
    except tuple(ADVICE) as error:
        advice = next(text for kind, text in ADVICE.items() if isinstance(error, kind))
        sys.exit(f"{error}\nerror: cannot fetch {name}: {advice}")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--folder", "--commits", "--output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--name", help="NAME or NAME@REVISION, on the hub")
    options = parser.parse_args()

    folder, origin = options.folder, "a local folder"
    if not folder:
        # A branch moves on. A work directory keeps to the commit that it first got, even after `orch gc`.
        name, _, revision = options.name.partition("@")
        pin = options.commits / options.name.replace("/", "--")
        folder = download(name, pin.read_text().strip() if pin.exists() else revision or None)
        pin.parent.mkdir(exist_ok=True)
        pin.write_text(f"{folder.name}\n")
        origin = f"{name}@{folder.name}"
        print(f"note: the pretrained model is {origin}", file=sys.stderr)
    weights = next(filter(None, (matching(folder, patterns) for patterns in WEIGHTS)), None)
    if not weights or not (folder / "config.json").exists():
        sys.exit(
            f"error: {options.name or folder} is no model of Transformers: it lacks weights or config.json."
        )
    options.output.mkdir()
    for path in matching(folder, SMALL) + weights:
        shutil.copyfile(path, options.output / path.name)
    (options.output / "pretrained.txt").write_text(f"{origin}\n")


if __name__ == "__main__":
    main()
