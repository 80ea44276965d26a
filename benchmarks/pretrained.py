"""A pretrained model in orch against Transformers as its guide uses it: translating, and fine-tuning."""

import gzip
import json
import shlex
from itertools import islice
from pathlib import Path

import sacrebleu
from measure import Cost, measure

from orchestrator.run.environments.environment import Environment
from orchestrator.run.store.workdir import Workdir

MODEL = "google-t5/t5-small"
STOCK = Path(__file__).with_name("stock_transformers.py").absolute()
EXPERIMENT = """
languages: {source: en, target: de}
inputs:
  pairs: {sides: [source, target]}
  dev: {sides: [source, target], use: dev}
  test: {sides: [source, target], use: test}
data: {pairs: {en: pairs.en, de: pairs.de}, dev: {en: dev.en, de: dev.de}, test: {en: test.en, de: test.de}}
decoding: {beam: 4}
training: {threads: 1, batch_words: 512, schedule: constant, learning_rate: 5e-5, label_smoothing: 0}
models:
  float32: {pretrained: &model MODEL, evaluate: [en -> de]}
  int8: {pretrained: *model, evaluate: [en -> de], decoding: {precision: int8}}
  whole: &tuned {pretrained: *model, train: {pairs: [en -> de]}, validate: {dev: [en -> de]}}
  cut: {<<: *tuned, text: {cut_vocabulary: true}}
"""


class Bench:
    """A scratch folder with some of Multi30k, and a plan over it."""

    def __init__(self, data: Path, folder: Path, lines: int = 200, updates: int = 40) -> None:
        self.folder, self.updates = folder, updates
        for name, (part, count) in {
            "pairs": ("train", None),
            "dev": ("test_2016_flickr", 8),
            "test": ("val", lines),
        }.items():
            for language in ("en", "de"):
                with gzip.open(data / f"multi30k/task1/raw/{part}.{language}.gz") as file:
                    (folder / f"{name}.{language}").write_bytes(b"".join(islice(file, count)))
        (folder / "bench.yaml").write_text(EXPERIMENT.replace("MODEL", MODEL))

    def ours(self, model: str, step: str) -> Cost:
        """Run all that comes before a step, and then measure the step alone."""
        recipe = (
            f"orch recipe bench.yaml --workdir run --set training.max_updates={self.updates} --only {model}"
        )
        measure(f"{recipe} --stage prepare > /dev/null", self.folder)
        plan = (workdir := Workdir(self.folder / "run")).plan()
        needed = plan.with_needs([plan.step(step).dir])
        *before, last = (workdir.write_script(each) for each in plan.steps.values() if each.dir in needed)
        measure("".join(f"bash {script} 2> /dev/null\n" for script in before), self.folder)
        cost = measure(f"bash {last} 2> /dev/null", self.folder, cores=1)
        measure(f"{recipe} > /dev/null", self.folder)
        return cost

    def stock(self, *arguments: str) -> Cost:
        command = shlex.join(
            [*Environment.named("transformers").command("python"), str(STOCK), MODEL, *arguments]
        )
        return measure(f"OMP_NUM_THREADS=1 {command} &> log || {{ tail log; exit 1; }}", self.folder, cores=1)


def show(label: str, ours: Cost, stock: Cost, more: str = "") -> None:
    ratios = f"{stock.wall / ours.wall:7.2f} x wall {stock.cpu / ours.cpu:7.2f} x CPU"
    print(f"  {label:8}{ours}\n  ratio   {ratios}{more}", flush=True)


def translating(bench: Bench) -> None:
    stock = bench.stock("translate", "test.en", "stock.de")
    written, references = ((bench.folder / name).read_text().splitlines() for name in ("stock.de", "test.de"))
    bleu = sacrebleu.corpus_bleu(written, [references]).score
    print(f"Translate {len(written)} lines with {MODEL}\n  stock   {stock}, BLEU {bleu:.2f}")
    for name in ("float32", "int8"):
        ours = bench.ours(name, f"translate.{name}.direct")
        scores = json.loads((bench.folder / "run/results.json").read_text())["scores"]
        show(name, ours, stock, f", BLEU {next(s['bleu'] for s in scores if s['system'] == name):.2f}")


def training(bench: Bench) -> None:
    """Both train on as many target pieces. The stock side has the Trainer's 8 sentences to a batch."""
    words = bench.updates * 512
    stock = bench.stock("train", "pairs.en", "pairs.de", str(words))
    print(f"Fine-tune {MODEL} on {words:,} target pieces\n  stock   {stock}")
    for name in ("whole", "cut"):
        show(name, bench.ours(name, name), stock)
