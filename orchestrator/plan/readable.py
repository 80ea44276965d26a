"""What a user looks for in a work directory: each system's translations, and derived corpora as raw text."""

import re
from dataclasses import replace

from orchestrator.plan.graph import calls
from orchestrator.plan.plan import Score
from orchestrator.plan.replica import Replica


def plan_links(replicas: list[Replica], scores: list[Score]) -> None:
    """Plan translations/ and corpora/. This comes last, so that no other step needs those that it adds."""
    graph, suffixes = replicas[0].graph, {replica.seed: replica.suffix for replica in replicas}
    for score in scores:
        system = re.sub(r"[/\x00]|^\.", "_", score.system) + suffixes[score.seed]
        folder = f"translations/{system}{'.pivot' * (score.route == 'pivot')}"
        graph.links[f"{folder}/{score.testset}.{score.source}-{score.target}.txt"] = score.hypothesis
    needed = set(graph.steps)
    for replica in replicas:
        corpora = replica.corpora
        for (corpus,) in calls(corpora, "sample", "translation", "rewriting"):
            files = {language: corpora.side(corpus, language, None).file for language in corpus.sides}
            if any(graph.links.get(f"corpora/{corpus.name}/{x}.txt") != file for x, file in files.items()):
                folder = f"corpora/{corpus.name}{replica.suffix}"
                graph.links |= {f"{folder}/{language}.txt": file for language, file in files.items()}
    for directory in graph.steps.keys() - needed:
        graph.steps[directory] = replace(graph.steps[directory], kind="readable", threads=1)
