"""Whole commands: the demo against a stock script, and planning against a bare start of Python."""

import shlex
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from measure import Comparison, measure
from plumbing import sentences

from orchestrator.recipe.load import load
from orchestrator.recipe.settings import Network, Training
from orchestrator.run.environments.environment import Environment

DEMO = "orch recipe currey2019 --profile demo --gpus none"
BARE = "python -c 'import click, jinja2'"


def stock_flags(network: Network, training: Training) -> str:
    """The same model and schedule as the recipe's, and Sockeye's defaults for all else."""
    flags = {
        "num-layers": f"{network.encoder_layers}:{network.decoder_layers}",
        "transformer-model-size": network.size,
        "transformer-attention-heads": network.heads,
        "transformer-feed-forward-num-hidden": network.feed_forward,
        **{f"transformer-dropout-{part}": training.dropout for part in ("attention", "act", "prepost")},
        "max-seq-len": network.max_length,
        "batch-size": training.batch_words,
        "bucket-width": training.bucket_width,
        "optimizer-betas": ":".join(map(str, training.adam_betas)),
        "learning-rate-scheduler-type": "inv-sqrt-decay",
        "learning-rate-warmup": training.warmup,
        "initial-learning-rate": training.learning_rate * training.warmup**0.5,
        "decode-and-evaluate": 0,
        "checkpoint-interval": training.checkpoint_every,
        "max-updates": training.max_updates,
    }
    return " ".join(f"--{name} {value}" for name, value in flags.items())


def demo(folder: Path) -> Iterator[Comparison]:
    """The stock script is given its corpora; ours generates and checks them within the time."""
    recipe = load("currey2019", "demo")
    network = recipe.settings.network
    measure(
        f"orch toolkit install sockeye; orch toolkit install ctranslate2; {DEMO} --stage data --workdir data",
        folder,
    )
    measure("mkdir stock; cp -rL data/corpora stock", folder)
    sizes = {
        "merges": recipe.vocabularies["joint"].merges,
        "subset_lines": recipe.settings.vars["subset_lines"],
        "scratch": stock_flags(network, recipe.models["multilingual"].training),
        "tuning": stock_flags(network, recipe.models["combined"].training),
    }
    sockeye = Path(Environment.named("sockeye").command("sockeye-train")[0]).parent
    script = Path(__file__).absolute().with_name("stock_demo.sh")
    call = shlex.join(["env", *(f"{name}={value}" for name, value in sizes.items()), "bash", str(script)])
    stock = f"cd stock; PATH=$PATH:{shlex.quote(str(sockeye))} {call} &> log"
    yield Comparison("All of currey2019, demo profile", f"{DEMO} --workdir ours &> log", stock, folder)
    yield Comparison("A rerun with nothing to do", f"{DEMO} --workdir ours &> log", BARE, folder)


def planning(folder: Path) -> Iterator[Comparison]:
    yield Comparison("Dry run of 139 trainings", "orch recipe dabre2019 --dry-run > script", BARE, folder)
    yield Comparison("orch --help", "orch --help > help", BARE, folder)


def scale(data: Path, folder: Path, pairs: int) -> None:
    """The data and preparation stages. Real sentences come round again and again, each with a number."""
    sizes = {"x": pairs * 9 // 14, "y": pairs * 5 // 14, "mono": pairs // 7, "dev": 1000}
    for language in ("de", "ru", "en"):
        real = sentences(data, language)
        for name in {"de": ["x", "dev"], "ru": ["y", "dev"], "en": sizes}[language]:
            numbered = (f"{line} {name}{n % 100_003}\n" for n, line in enumerate(cycle(real)))
            with (folder / f"{name}.{language}").open("w", encoding="utf-8") as file:
                file.writelines(islice(numbered, sizes[name]))
    (folder / "large.yaml").write_text(
        f"extends: currey2019\nprofile: small\nlanguages: {{y: ru}}\n"
        f"vars: {{subset_lines: {sizes['mono']}, mono_lines: {sizes['mono']}}}\n"
        "data: {x_pivot: {de: x.de, en: x.en}, y_pivot: {ru: y.ru, en: y.en}, mono: mono.en,\n"
        "       dev: {de: dev.de, ru: dev.ru, en: dev.en}}"
    )
    print(f"Data and preparation of {pairs:,} pairs")
    for stage in ("data", "prepare"):
        print(f"  {stage:8}{measure(f'orch recipe large.yaml --stage {stage} &> log', folder)}", flush=True)
