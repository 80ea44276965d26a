"""`make bench`: orch against the stock tools, in turn on the same input."""

import compileall
import os
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import plumbing
import pretrained
import scoring
import toolkits
from measure import compare, measure

import orchestrator
import recipes

ROWS = ["prepare", "mix", "sample", "small", "base", "train", "t5", "tune", "score"]
ROWS += ["demo", "plan", "medium", "large"]


def trained_model(data: Path, workdir: Path) -> Path:
    """The small profile's first model. A work directory that has it already is left as it is."""
    if not (workdir / "models" / toolkits.MODEL).exists():
        options = ["--profile", "small", "--only", toolkits.MODEL, "--data-dir", data, "--workdir", workdir]
        measure(shlex.join(["orch", "recipe", "currey2019", *map(str, options)]) + " > /dev/null", Path())
    return workdir


@click.command()
@click.option(
    "--data-dir", type=Path, default="../shared/data", show_default=True, help="With multi30k/, newstest/."
)
@click.option(
    "--workdir", type=Path, default="runs/bench", show_default=True, help="For a trained small model."
)
@click.option("--pairs", default=5_000_000, show_default=True, help="To mix and to sample from.")
@click.argument("rows", type=click.Choice(ROWS), nargs=-1)
def main(data_dir: Path, workdir: Path, pairs: int, rows: tuple[str, ...]) -> None:
    """Run the named rows, or all of them."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    compileall.compile_dir(orchestrator.__path__[0], quiet=1)  # as pip did for the stock tools
    data = data_dir.absolute()

    def bench(folder: Path) -> toolkits.Bench:
        return toolkits.Bench(trained_model(data, workdir), folder, cores=1)

    runners = {
        "prepare": lambda folder: plumbing.preparing(data, folder),
        "mix": lambda folder: [plumbing.mixing(data, folder, pairs)],
        "sample": lambda folder: [plumbing.sampling(data, folder, pairs)],
        "small": lambda folder: toolkits.small(bench(folder)),
        "base": lambda folder: toolkits.base(bench(folder), count=96),
        "train": lambda folder: toolkits.training(bench(folder), updates=300),
        "score": lambda folder: scoring.table(data, folder),
        "t5": lambda folder: pretrained.translating(pretrained.Bench(data, folder)),
        "tune": lambda folder: pretrained.training(pretrained.Bench(data, folder)),
        "demo": recipes.demo,
        "plan": recipes.planning,
        "medium": lambda folder: recipes.scale(data, folder, 290_000),
        "large": lambda folder: recipes.scale(data, folder, 7_000_000),
    }
    for row in rows or ROWS:
        with TemporaryDirectory() as folder:
            for comparison in runners[row](Path(folder)) or ():  # some rows print for themselves
                compare(comparison)


if __name__ == "__main__":
    main()
