"""Prints the outline. Repeated entries are folded into their first, and settings into differences."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader
from pydantic import BaseModel

from orchestrator import machine
from orchestrator.languages import Language
from orchestrator.outline import forecast, sizes
from orchestrator.plan.step import Step
from orchestrator.recipe.pretrained import UNUSED
from orchestrator.recipe.recipe import Corpus, Leg, Named, Pair, Recipe, System, Translation, models_of
from orchestrator.results.templates import JINJA
from orchestrator.run.executors.dry_run import wants_gpu
from orchestrator.run.request import Request
from orchestrator.run.sweep import Sweep

WIDTH, INDENT = 120, 24
Settings = dict[str, dict[str, Any]]  # by section
NO_SETTINGS = {"title", "about", "stages", "extends", "profile", "needs_gpu"}
CHORES = re.compile(r"#|(mkdir|cp|mv|rm|if|echo|:) |fi$|\w+=\$?\(.+\)$")  # lines that call no toolkit


def outline(request: Request, gpus: str | None) -> str:
    """A sweep is shown by its first combination, with the steps and the forecast of all."""
    chosen = request.selected
    variants = [sizes.Sizes(one) for one in (request.variants if isinstance(request, Sweep) else [request])]
    selected, measured, plan = {step.dir for step in chosen}, variants[0], variants[0].plan
    trainings: dict[str, list[Step]] = defaultdict(list)  # of each model, for all seeds
    for model in plan.models:
        trainings[model.model] += [plan.steps[model.step]] * (model.step in selected)
    scored = {score.model for score in plan.scores if score.step in selected}
    made = {name for name, file in plan.links.items() if sizes.step_of(file) in selected}
    systems = [s for s in request.recipe.systems.values() if trainings[s.name] or s.name in scored]
    corpora = [
        c
        for name, c in measured.corpora.items()
        if any(f"corpora/{name}/{x}.txt" in made for x in (c.legs if isinstance(c, Translation) else c.sides))
    ]
    sections = [name for name, value in request.recipe.settings if isinstance(value, BaseModel | dict)]
    usual = next((settings_of(system) for system in systems if trainings[system.name]), {})
    cards = len(machine.gpus(gpus)) or int(wants_gpu(request, gpus))
    template = JINJA.overlay(loader=FileSystemLoader(Path(__file__).parent)).get_template("outline.txt.j2")
    functions = (row, folded, directions, settings_of, differences, examples, span, as_time, as_bytes)
    return template.render(
        {function.__name__: function for function in functions},
        request=request,
        plan=plan,
        chosen=chosen,
        systems=systems,
        scored=scored,
        corpora=corpora,
        uncounted=any(measured.lines(corpus) is None for corpus in corpora if corpus.use == "train"),
        usual=usual,
        run_settings=request.recipe.settings.model_dump(exclude={*NO_SETTINGS, *sections}, exclude_none=True),
        pending={step.dir for step in request.pending},
        trainings=trainings,
        sizes=measured,
        forecast=forecast.Forecast(request, variants, cards),
        assumed=vars(forecast) | vars(sizes),
        cores=machine.cores(),
        kind=lambda entry: type(entry).__name__,
        vocabularies=lambda system: getattr(system, "vocabularies", ()),
        marks=marks(request.recipe, scored),
        tokenizers={x: Language.parse(x).tokenizer for x in request.recipe.languages}
        | usual.get("text", {}).get("tokenizers", {}),
        models_of=models_of,
    )


def row(label: str, text: str, indent: int = INDENT) -> str:
    """A label with its text wrapped beside it."""
    first, rest = f"  {label} ".ljust(indent), " " * indent
    wrapper = textwrap.TextWrapper(WIDTH, first, rest, break_on_hyphens=False, break_long_words=False)
    return wrapper.fill(" ".join(text.split()))


def folded[Entry: Named](entries: Iterable[Entry]) -> list[list[Entry]]:
    """Group the entries that were written as one, unless their settings came out differently."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.base, repr(settings_of(entry) if isinstance(entry, System) else None)].append(entry)
    return list(groups.values())


def is_synthetic(corpus: Corpus, language: str) -> bool:
    own = isinstance(corpus, Translation) and language in corpus.legs
    return own or (hasattr(corpus, "of") and is_synthetic(corpus.of, language))


def directions(pairs: Iterable[Pair]) -> str:
    """Write pairs as in `parallel.* en->bn,tl + back de'<->en`, where a prime marks a translation."""
    groups, parts = defaultdict(list), []
    for pair in pairs:
        groups[pair.corpus.base].append(pair)
    for base, group in groups.items():
        ends = [[x + "'" * is_synthetic(p.corpus, x) for x in (p.source, p.target)] for p in group]
        arrows = defaultdict(list)
        for number, (source, target) in enumerate(ends):
            if [target, source] not in ends[:number]:
                both = source != target and [target, source] in ends
                arrows[source + "<" * both + "->"].append(target)
        name = group[0].corpus.name if len({pair.corpus for pair in group}) == 1 else f"{base}.*"
        parts.append(" ".join([name, *(start + ",".join(dict.fromkeys(x)) for start, x in arrows.items())]))
    return " + ".join(parts)


def settings_of(entry: System | Leg) -> Settings:
    """Each section of settings that holds for a system, whatever sections there are."""
    sections = {name: value for name, value in vars(entry).items() if isinstance(value, BaseModel)}
    if isinstance(entry, System) and not models_of(entry):
        return {}
    if hasattr(entry, "train") and not entry.train:  # a pretrained model that is used as it is
        sections = {name: sections[name] for name in sections.keys() & {"decoding", "pretrained"}}
    unused = UNUSED if getattr(entry, "pretrained", None) else {}
    found = {name: s.model_dump(warnings=False, exclude=unused.get(name)) for name, s in sections.items()}
    if decoding := found.get("decoding"):
        for name, values in decoding.pop("tuned").items():
            if values:  # an empty list only ends the tuning of an earlier layer
                decoding[name] = [int(value) if value % 1 == 0 else value for value in values]
    return found


def differences(values: dict[str, Any], usual: dict[str, Any], prefix: str = "") -> str:
    """Write the settings that are not as usual, as `--set` takes them. Usual is unset, if not given."""
    return " ".join(
        f"{prefix}{name}=" + json.dumps(value, separators=(",", ":"), default=str).replace('"', "")
        for name, value in values.items()
        if (value != usual[name] if name in usual else value not in (None, [], {}))
    ).replace("=Infinity", "=.inf")


def marks(recipe: Recipe, scored: set[str]) -> dict[tuple[str, str], list[str]]:
    """The systems that can earn each mark against each set of rivals, if all of those are scored."""
    found = defaultdict(list)
    for comparison in recipe.comparisons:
        routes = comparison.route, *comparison.against
        own, *rivals = (route.system.base + " (pivot)" * route.pivot for route in routes)
        if all(route.system.name in scored for route in routes):
            found[comparison.mark, ", ".join(dict.fromkeys(rivals))].append(own)
    return found


def examples(steps: list[Step]) -> Iterator[tuple[Step, list[str]]]:
    """The first step of each kind for each toolkit, with its calls of the toolkit in short."""
    firsts = {(step.kind, *step.toolkits): step for step in reversed(steps) if not step.traits.checks}
    for step in (step for step in steps if step.toolkits and step is firsts.get((step.kind, *step.toolkits))):
        names, text = (
            [Path(folder).stem for folder in step.toolkits],
            step.body.replace(f"{step.dir}/", "").replace(step.dir, "."),
        )
        for folder in (*step.needs, *step.toolkits):
            text = text.replace(folder, Path(folder).stem)
        lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()]
        calls = {
            " ".join(line.split()[:2]): line
            for line in reversed(lines)
            if line and not CHORES.match(line)
            if "orch corpus" not in line or any(name in line for name in names)
        }
        if calls:
            yield step, list(reversed(calls.values()))


def span(ends: Iterable[float], written: Any) -> str:
    return " to ".join(dict.fromkeys(map(written, ends)))


def as_time(seconds: float) -> str:
    units = {"days": 86400, "h": 3600, "min": 60}
    unit, size = next(((unit, size) for unit, size in units.items() if seconds >= 3 * size), ("s", 1))
    return f"{float(f'{seconds / size:.2g}'):,g} {unit}"


def as_bytes(count: float) -> str:
    unit, size = ("GB", 1e9) if count >= 1e9 else ("MB", 1e6)
    return f"{float(f'{count / size:.2g}'):,g} {unit}"
