import csv
import io
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from rich.cells import cell_len
from staged import plan_of, stage

from orchestrator.cli import main
from orchestrator.files import read_json

TWO_HELPERS = ("dabre2019", "demo", "languages.helpers=[zh, ja]")
AWKWARD = r"=a_b|*c* & 5% <i>#{x}\y"


def report(root, *options, columns=120):
    result = CliRunner(env={"COLUMNS": str(columns)}).invoke(main, ["report", str(root), *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def marks(root):
    return {s["system"]: "".join(s["marks"]) for s in read_json(root / "results.json")["scores"]}


def test_marks_are_earned_against_the_best_rival_with_the_same_helper(tmp_path):
    zh, ja = [20, 9, 22, 25, 21, 30], [40, 41, 42, 43, 50, 45]
    bleu = {"config1": 10} | {
        f"config{n}.{helper}": figure
        for helper, figures in (("zh", zh), ("ja", ja))
        for n, figure in enumerate(figures, 2)
    }
    close = ("config5.ja", "config4.ja")
    stage(
        tmp_path,
        plan_of(*TWO_HELPERS),
        lambda s: bleu[s.row],
        lambda s, r: 0.2 if (s.row, r) == close else 0.01,
    )
    text = report(tmp_path)
    assert [marks(tmp_path)[f"config{n}.zh"] for n in range(2, 8)] == ["*", "", "*", "*+", "*", "*+†"]
    assert [marks(tmp_path)[f"config{n}.ja"] for n in range(2, 8)] == ["*", "*", "*", "*", "*+", "*+"]
    assert re.search(r"^config7.zh +30.0 ±1.2 \*\+† +50.0 +12.5% +30.0", text, re.M)
    assert "† means better than the best of config5 and config6 with the same suffix (p < 0.05" in text


def test_the_legend_explains_only_the_marks_that_are_shown(tmp_path):
    stage(tmp_path, plan_of(*TWO_HELPERS), lambda score: 10 if score.row == "config1" else 20)
    assert re.findall(r"^(.) means", report(tmp_path), re.M) == ["*"]


def test_no_mark_is_given_before_every_rival_is_scored(tmp_path):
    plan = plan_of(*TWO_HELPERS)
    late = {score.step for score in plan.scores if score.row in ("config1", "config3.zh", "config3.ja")}
    stage(tmp_path, plan, steps=[step for step in plan.steps.values() if step.dir not in late])
    assert re.findall(r"^(.) means", report(tmp_path), re.M) == ["†"]


def test_results_have_the_documented_fields(tmp_path):
    stage(tmp_path, plan_of("currey2019"))
    report(tmp_path)
    results = read_json(tmp_path / "results.json")
    fields = "system route source target testset seed bleu interval chrf off_target p_values signature"
    assert (results["format"], len(results["scores"])) == (1, 28)
    for score in results["scores"]:
        assert score.keys() >= {*fields.split(), "hypothesis", "reference"}
        assert score["hypothesis"].startswith("steps/") and (tmp_path / score["hypothesis"]).is_file()


@pytest.mark.parametrize(("columns", "blocks"), [(120, 1), (80, 2)])
def test_seven_columns_fit_the_terminal(tmp_path, columns, blocks):
    stage(tmp_path, plan_of("dabre2019", "paper"))
    text = report(tmp_path, columns=columns)
    bleu = text[: text.index("Table 1: chrF")]
    assert max(map(len, bleu.splitlines())) <= columns
    assert (bleu.count("config7.ja"), bleu.count("±")) == (blocks, 91)
    assert re.search(r"^config7.ja +10.77 +28.62 +28.89", text, re.M)  # as the paper prints them


@pytest.fixture
def awkward(tmp_path):
    options = [f"models.firat.system='{AWKWARD}'", "comparisons.pivoting.mark='**'"]
    stage(tmp_path, plan_of("currey2019", "demo", *options), lambda s: 50 if s.row == "combined" else 20)
    return tmp_path


def test_markdown_keeps_names_and_marks_as_text(awkward):
    html = MarkdownIt().enable("table").render(report(awkward, "--format", "markdown"))
    assert r">=a_b|*c* &amp; 5% &lt;i&gt;#{x}\y</td>" in html
    assert "><strong>50.0</strong> ±1.2 **+</td>" in html
    assert {row.count("<td") for row in html.split("<tr>")} == {0, 7}
    assert "<li>+ means better than =a_b|*c*" in html


def test_latex_keeps_names_and_marks_as_text(awkward):
    text = report(awkward, "--format", "latex")
    assert r"=a\_b\textbar{}{*}c{*} \& 5\% \textless{}i\textgreater{}\#\{x\}\textbackslash{}y & 20.0" in text
    assert r"\textbf{50.0}\textsuperscript{{*}{*}+} {\scriptsize$\pm$1.2}" in text
    assert "-{}-set" in text
    assert text.isascii() and not re.search(r"(?<!\\)[%_#]", text)


def typeset(root, *options):
    head = r"\documentclass[11pt]{article} \textwidth=16cm \begin{document}"  # as wide as an ACL paper
    head = head.replace(r"\begin", r"\usepackage{booktabs} \begin") if options else head
    (root / "paper.tex").write_text(
        "\n".join([head, report(root, "--format", "latex", *options), r"\end{document}"])
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(awkward):
    typeset(awkward)
    for recipe in ("currey2019-plus", "dabre2019"):
        stage(awkward / recipe, plan_of(recipe, "paper"), lambda score: 20 + len(score.row))
        assert b"Overfull" not in typeset(awkward / recipe)


def test_csv_has_a_row_for_each_score_and_no_formula(awkward):
    rows = list(csv.DictReader(io.StringIO(report(awkward, "--format", "csv"))))
    by_system = {row["system"]: row for row in rows}
    assert len(rows) == 28 and f"'{AWKWARD}" in by_system
    assert [by_system["combined"][name] for name in ("bleu", "spread", "marks")] == ["50.0", "1.25", "**+"]


def test_test_sets_of_one_name_and_direction_keep_their_own_columns():
    entry = "inputs.extra={each: {domain: [law, news]}, sides: [x, y], also: [pivot], use: test}"
    data = ["data.extra={phrases: 20, seed: 8}"]
    plan = plan_of("currey2019", "demo", entry, *data)
    assert {score.testset for score in plan.scores} == {"test", "extra.law", "extra.news"}


def test_the_terminal_keeps_names_as_text_and_wide_characters_aligned(tmp_path):
    name = "[red]日本語:smile:"
    stage(tmp_path, plan_of("currey2019", "demo", f"models.firat.system='{name}'"), lambda score: 20)
    lines = [line for line in report(tmp_path).partition("Table 4")[0].splitlines() if "±" in line]
    assert any(line.startswith(name) for line in lines)
    assert len({cell_len(line.partition("±")[0]) for line in lines}) == 1


@pytest.mark.parametrize(
    ("profile", "about", "options", "line"),
    [
        ("demo", "Tiny.", ["a=1", "b=2"], "Profile demo --set a=1 --set b=2: Tiny."),
        ("demo", "", [], "Profile demo."),
        ("", "Tiny\nmodels.", [], "Tiny models."),
        ("", "", ["a=1"], "With --set a=1."),
    ],
)
def test_the_legend_ends_with_how_the_recipe_was_run(tmp_path, profile, about, options, line):
    stage(tmp_path, plan_of("currey2019"), profile=profile, about=about, options=options)
    assert f"\n{line}\n\nThe report is" in report(tmp_path)


def test_latex_tables_have_labels_and_leave_the_numbering_to_latex(tmp_path):
    stage(tmp_path, plan_of("currey2019", "paper", "tables={表一: [firat], 表二: [firat]}"))
    text = report(tmp_path, "--format", "latex")
    labels = re.findall(r"\\caption\{.*\}\n\\label\{(tab:[-:\w]+)\}", text, re.ASCII)
    assert len(set(labels)) == text.count(r"\begin{table*}") > 3 and "tab:table-3-bleu" in labels
    assert r"\caption{BLEU}" in text and "Table 3" not in text and "rule" not in text


def test_booktabs(awkward):
    text = report(awkward, "--format", "latex", "--booktabs")
    assert "hline" not in text and text.count(r"\toprule") == text.count(r"\bottomrule") == 2
    if not shutil.which("kpsewhich") or subprocess.call(["kpsewhich", "booktabs.sty"]):
        pytest.skip("needs LaTeX with booktabs")
    typeset(awkward, "--booktabs")
