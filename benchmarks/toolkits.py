"""Translation and training against stock Sockeye.

The work directory holds the small profile's `multilingual`, and is only read.
Our commands come from the templates and get the toolkits' environment variables. The stock ones do not.
"""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import sacrebleu
from measure import Comparison, compare, measure

from orchestrator.plan.decoders import CHECK_LINES
from orchestrator.plan.toolkits import Toolkits
from orchestrator.recipe.load import load
from orchestrator.recipe.settings import Decoding, Network, Training
from orchestrator.run.environments.environment import Environment, copy_toolkit
from orchestrator.run.store.workdir import Workdir

MODEL = "multilingual"
BASE = Network(max_length=25)  # an untrained model never ends a sentence, so this is every output's length
BASE_VOCABULARY = 32_000
QUIET = "exec 3>&2 &> log; trap 'tail -n 20 log >&3' ERR\n"  # the toolkits are heard only when they fail


class Bench:
    """A scratch folder with the toolkits' helpers and commands, and what a work directory holds."""

    def __init__(self, workdir: Path, folder: Path, cores: int) -> None:
        self.workdir, self.folder, self.cores = Workdir(workdir), folder, cores
        self.plan = self.workdir.plan()
        self.recipe = load(self.plan.name, self.plan.profile, self.plan.options)
        self.toolkits = Toolkits()
        for toolkit in (self.toolkits["sockeye"], self.toolkits["ctranslate2"]):
            Environment.of(toolkit).install()
            Environment.of(toolkit).link_commands(folder / "bin")
            copy_toolkit(toolkit, folder)
        self.mixture = self.step(f"mix.{MODEL}")
        self.vocabulary = self.step("vocabulary.joint") / "vocabulary.txt"

    def step(self, name: str) -> Path:
        return self.workdir.root / self.plan.step(name).dir

    def render(self, toolkit: str, operation: str, **values: Any) -> str:
        return self.toolkits.render(self.toolkits[toolkit], operation, work=".", **values)

    def ours(self, *commands: str) -> str:
        return QUIET + "\n".join([f"export PATH=$PWD/bin:$PATH OMP_NUM_THREADS={self.cores}", *commands])

    def stock(self, command: str) -> str:
        return shlex.join(Environment.of(self.toolkits["sockeye"]).command(command))

    def lines(self, name: str | Path) -> list[str]:
        return (self.folder / name).read_text(encoding="utf-8").removesuffix("\n").split("\n")

    def write(self, name: str, lines: list[str]) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def tests(self) -> list[str]:
        """The prepared test sets of the two languages that are not the pivot, one after the other."""
        languages = [self.recipe.settings.languages[role] for role in ("x", "y")]
        return [
            line for x in languages for line in self.lines(self.step(f"segment.test.{x}.joint") / "text.txt")
        ]

    def training(self, data: Path, vocabulary: Path, network: Network, training: Training) -> str:
        """Prepare the data now, and return the command that trains on it."""
        values = {"data": data, "network": network, "training": training, "out": "."}
        values |= dict.fromkeys(["source_vocabulary", "target_vocabulary"], vocabulary)
        measure(self.ours(self.render("sockeye", "prepare", **values)), self.folder)
        return self.render("sockeye", "train", prepared="data", parent=None, seed=1, flags=[], **values)

    def translating(
        self, name: str, model: Path, network: Network, lines: list[str], flags: str = ""
    ) -> None:
        """Translate into the pivot, as stock.txt and a file for each precision."""
        self.write("input.txt", lines)
        settings = self.recipe.settings.model_copy(update={"network": network})
        tag, dev = f"<2{self.recipe.settings.languages['pivot']}>", self.mixture / "dev"
        convert = self.render(
            "ctranslate2",
            "convert",
            model=model,
            network=network,
            dev_source=dev / "source.txt",
            dev_target=dev / "target.txt",
            lines=CHECK_LINES,
            out="converted",
        )
        once = measure(self.ours("mkdir converted", convert), self.folder, self.cores)
        print(f"{name}, {len(lines):,} lines\n  converting, once for a model\n          {once}", flush=True)

        join = self.render("subword-nmt", "desegment")
        after = f" {tag}" if settings.text.tag_position == "both" else ""
        stock = measure(
            f"{QUIET}sed 's/.*/{tag} &{after}/' input.txt | {self.stock('sockeye-translate')} --use-cpu"
            f" --models {shlex.quote(str(model))} --batch-size 32 {flags} | {join} > stock.txt",
            self.folder,
            self.cores,
        )
        print(f"  stock   {stock}", flush=True)
        for label, precision in (("float32", "model"), ("int8", "int8")):
            files = {"source": f"{label}/source.1.txt", "target": f"{label}/target.txt"}
            command = self.ours(
                self.render(
                    "orch", "feed", folder=label, jobs=[(tag, "input.txt")], shards=1, settings=settings
                ),
                self.render(
                    "ctranslate2",
                    "translate",
                    model="converted/model",
                    network=network,
                    decoding=Decoding(precision=precision),
                    **files,
                ),
                self.render("orch", "same-lines", **files),
                f"orch corpus collect --feed {label} --job 0 {files['target']} | {join} > {label}.txt",
            )
            ours = measure(command, self.folder, self.cores)
            agree = map(str.__eq__, self.lines(f"{label}.txt"), self.lines("stock.txt"), strict=True)
            equal = sum(agree) / len(lines)
            ratios = f"{stock.wall / ours.wall:7.2f} x wall {stock.cpu / ours.cpu:7.2f} x CPU"
            print(f"  {label:8}{ours}\n  ratio   {ratios}, {equal:.1%} of lines as stock's", flush=True)


def small(bench: Bench) -> None:
    model, pivot = bench.workdir.root / "models" / MODEL, bench.recipe.settings.languages["pivot"]
    bench.translating(
        "Translate with a trained small model", model, bench.recipe.settings.network, bench.tests()
    )
    truecaser = bench.step(f"truecaser.{pivot}") / "truecaser.txt"
    undo = bench.render(
        "orch", "detokenize", language=pivot, tokenizer="moses", truecaser=truecaser, spacing=None
    )
    references = 2 * bench.lines(bench.workdir.root / "corpora" / "test" / f"{pivot}.txt")
    for name in ("stock", "float32", "int8"):
        measure(f"{undo} < {name}.txt > plain.txt", bench.folder)
        print(f"  BLEU of {name:8}{sacrebleu.corpus_bleu(bench.lines('plain.txt'), [references]).score:.2f}")


def base(bench: Bench, count: int) -> None:
    """The model comes from one negligible update, with a vocabulary that is filled up with unused words."""
    pieces = bench.lines(bench.vocabulary)
    bench.write("vocabulary.txt", pieces + [f"unused{n}" for n in range(BASE_VOCABULARY - len(pieces))])
    short = [line for line in dict.fromkeys(bench.tests()) if len(line.split()) <= BASE.max_length - 2]
    for part in ("train", "dev"):
        for side in ("source", "target"):
            bench.write(f"text/{part}/{side}.txt", short[:4])
    training = Training(max_updates=1, batch_words=64, learning_rate=1e-9)
    measure(bench.ours(bench.training(Path("text"), Path("vocabulary.txt"), BASE, training)), bench.folder)
    name = f"Translate with an untrained base-size model, {BASE.max_length} subwords a line"
    bench.translating(name, Path("model"), BASE, short[:count], f"--max-output-length {BASE.max_length}")


def training(bench: Bench, updates: int) -> None:
    """Both see the same batches. Neither translates the dev set: a short run would overstate its cost."""
    settings = bench.recipe.models[MODEL].training.model_copy(
        update={"max_updates": updates, "average_last": None}
    )
    ours = bench.training(bench.mixture, bench.vocabulary, bench.recipe.settings.network, settings)
    flags = ours.partition("sockeye-train")[2].partition("--output")[0]
    flags = flags.replace("--label-smoothing-impl torch", "")
    stock = f"{QUIET}{bench.stock('sockeye-train')} {flags} --use-cpu --output stock"
    compare(Comparison(f"Train for {updates:,} updates", bench.ours(ours), stock, bench.folder, bench.cores))
    our_score = json.loads(bench.lines("metrics.jsonl")[-1])["dev_perplexity"]
    stock_score = float(re.findall(r"perplexity-val=(\S+)", bench.lines("stock/metrics")[-1])[0])
    print(f"  dev perplexity: ours {our_score:.2f}, stock {stock_score:.2f}")
