"""report.html: one file with no script and no link to anything outside it."""

from collections import Counter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from orchestrator.messages import duration
from orchestrator.plan.plan import Plan
from orchestrator.results import charts, grids, legend, lineage, records, samples
from orchestrator.results.tables import Scores
from orchestrator.run.store.status import Status

NAME = "report.html"
HERE = Path(__file__).parent


def render(root: Path, plan: Plan, statuses: dict[str, Status], scores: Scores) -> str:
    marks = {directory: status.mark for directory, status in statuses.items() if status.mark}
    cells = scores.whole.cells
    jinja = Environment(
        loader=FileSystemLoader(HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"duration": duration, "percent": grids.percent, "number": "{:,}".format}
    return jinja.get_template("report.html.j2").render(
        warnings=scores.warnings,
        plan=plan,
        statuses=statuses,
        states=Counter(status.state for status in statuses.values()),
        trained=sum(model.step in marks for model in plan.models),
        whole=scores.whole,
        tables=[grids.grids(table, (grids.BLEU, grids.CHRF, grids.PAPER)) for table in scores.tables],
        reading=legend.reading(plan, scores),
        withheld=scores.finished.withheld,
        off_target=[legend.OFF_TARGET, legend.UNTOLD],
        signatures=legend.signatures(cells),
        bars=charts.bars(scores.whole),
        curves=charts.curves(root, plan, marks),
        samples=samples.samples(root, scores.whole, marks),
        outline=lineage.outline(plan),
        lineage=lineage.lineage(plan),
        corpora=records.corpora(root, plan, marks),
        stages=records.stages(plan, marks),
        toolkits=records.toolkits(marks),
        hosts=sorted({mark.host for mark in marks.values()}),
    )
