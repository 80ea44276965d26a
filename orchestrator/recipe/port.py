"""A starter experiment: a recipe on the user's own languages and files."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.catalog.index import Index
from orchestrator.catalog.suggestions import suggestion
from orchestrator.languages import Language
from orchestrator.messages import UserError, suggest
from orchestrator.recipe import layers
from orchestrator.recipe.checked import validate
from orchestrator.recipe.document import Origin
from orchestrator.recipe.entries import Instance, expand
from orchestrator.recipe.roles import Roles
from orchestrator.recipe.schema import InputEntry, Settings


def port(name: str, assignments: Sequence[str], output: Path, public: bool = True) -> str:
    """Write the experiment, and return what to tell the user."""
    defaults = layers.stack(name).document.values["languages"]
    stack = layers.stack(name, settings=[setting(assignment, defaults) for assignment in assignments])
    for role in defaults:
        stack.document.origins["languages", role] = Origin(" ".join(assignments), None)
    settings = validate(Settings, stack.document.values, stack.document)
    roles = Roles(settings, stack.document)
    languages = [describe(Language.parse(code)) for code in roles.languages]
    lines = [
        f"# yaml-language-server: $schema={(layers.BUILT_IN / 'recipe.schema.json').as_uri()}",
        f"extends: {name if name in layers.built_in() else quoted(str(Path(name).absolute()))}",
        "profile: small   # model sizes for a laptop; `paper` has the paper's, for GPUs",
        f"languages: {flow({role: listed(given) for role, given in settings.languages.items()})}",
        *(f"# {line}" for line in languages),
        "data:   # paths are relative to this file; TSV, TMX, archives, globs, URLs and lists work too",
    ]
    groups: dict[str, list[Instance[InputEntry]]] = {}
    for instance in expand("inputs", InputEntry, settings, stack.document):
        groups.setdefault(instance.base, []).append(instance)
    for instances in groups.values():
        lines += data_lines(instances, roles)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")
    except FileExistsError:
        raise UserError(f"{output} exists already. Choose another name, or delete it.") from None
    advice = (
        f"Wrote {output}. Put your paths into it, and check the plan with `orch recipe {output} --dry-run`."
    )
    offer = [offer_corpora([i for each in groups.values() for i in each], roles, output)] if public else []
    return "\n".join(
        [lines[3], *languages, "Change these under text.tokenizers and text.metrics.", "", *offer, advice]
    )


def offer_corpora(instances: list[Instance[InputEntry]], roles: Roles, output: Path) -> str:
    """Add public corpora for each input to the experiment, as comments, and return what to tell the user."""
    try:
        index = Index()
    except (UserError, OSError) as error:
        return f"No public corpora are suggested, since mtdata is not available: {error}\n"
    found: dict[str, str] = {}
    lacking = []
    for instance in (i for i in instances if i.entry.prefer not in found):
        entry = instance.entry
        codes = roles.listed(entry.sides + entry.also, instance.values, instance.key)
        if parts := suggestion(index, entry.use, codes):
            found[instance.name] = f"{instance.name}: {written(parts)}"
        elif not entry.default:
            lacking.append(instance.name)
    if found:
        with output.open("a", encoding="utf-8") as file:
            file.write("# Public corpora. To use one, remove its # and any line of the same name above.\n")
            file.writelines(f"  # {line}\n" for line in found.values())
    said = [f"Public corpora are suggested for {', '.join(found)}, as comments."] if found else []
    said += [f"There is no suggestion for {', '.join(lacking)}."] if lacking else []
    return " ".join([*said, "`orch corpus find LANG LANG` lists all."])


def written(parts: list[dict[str, str]]) -> str:
    """A source as YAML, from the id that holds each language of each part."""
    sources = []
    for part in parts:
        sides = {listed(code): flow({"mtdata": corpus}) for code, corpus in part.items()}
        sources.append(flow(sides) if len(set(part.values())) > 1 else next(iter(sides.values())))
    return sources[0] if len(sources) == 1 else f"[{', '.join(sources)}]"


def setting(assignment: str, defaults: dict[str, str | list[str]]) -> str:
    role, _, given = assignment.partition("=")
    if role not in defaults:
        raise UserError(f"'{role}' is no role of this recipe. {suggest(role, defaults)}")
    codes = [Language.checked(code.strip()).code for code in given.split(",")]
    if isinstance(defaults[role], str) and len(codes) > 1:
        raise UserError(f"{role} takes one language, not {given}.")
    return f"languages.{role}={listed(codes[0] if isinstance(defaults[role], str) else codes)}"


def describe(language: Language) -> str:
    name = language.name if language.name != language.code else min(language.names([]), default="private use")
    return f"{language.code} ({name}): tokenizer {language.tokenizer}, BLEU with {language.metric}"


def data_lines(instances: list[Instance[InputEntry]], roles: Roles) -> list[str]:
    entry, base = instances[0].entry, instances[0].base

    def line(name: str, holding: list[Instance[InputEntry]]) -> str:
        codes = [code for i in holding for code in roles.listed(entry.sides + entry.also, i.values, i.key)]
        stem = name.replace(".", "-")
        return f"{name}: {flow({listed(code): f'{stem}.{code}' for code in codes})}"

    if entry.default and entry.default.split:
        taken = f"{entry.prefer} is used, or else " if entry.prefer else ""
        return [
            f"  # {line(base, instances)}   # without it, {taken}lines are split off {entry.default.split}"
        ]
    lines = [f"  {line(i.name, [i])}{'   # delete if you have none' * entry.optional}" for i in instances]
    if len(instances) > 1:
        lines.append(f"  # {line(base, instances)}   # in place of those, if it is multi-parallel")
    return lines


def flow(mapping: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in mapping.items()) + "}"


def listed(codes: str | list[str]) -> str:
    """Codes as YAML. Tools that still read YAML 1.1 would take Norwegian for false."""
    if isinstance(codes, list):
        return f"[{', '.join(map(listed, codes))}]"
    return quoted(codes) if codes.lower() in ("no", "yes", "on", "off") else codes


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
