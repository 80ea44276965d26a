import json
import os
import re
import shutil
import subprocess

import pytest
from lxml import html
from staged import REPORTS, plan_of, stage

from orchestrator.files import write_json
from orchestrator.results.publish import publish
from orchestrator.run.store.status import survey

MARKUP = "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> </dd></style> &amp; {{ 1 }}"
TEXT = [MARKUP, "w" * 400, "مرحبا بالعالم", ""]
# A window cannot be made as narrow as a phone, but a frame can.
PROBE = """<iframe src="report.html" width="%d" onload="
  const page = this.contentDocument, width = page.documentElement.clientWidth;
  page.querySelectorAll('details').forEach(details => details.open = true);
  const outside = [...page.querySelectorAll('body *')].filter(element =>
    !element.parentElement.closest('.scroll') && element.getBoundingClientRect().right > width + 0.5);
  document.querySelector('pre').textContent = JSON.stringify({
    ran: 'ran' in this.contentWindow,
    foreign: page.querySelectorAll('script, img, link, iframe').length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - width,
    outside: outside.map(element => element.outerHTML.slice(0, 80)).slice(0, 5),
    samples: [...page.querySelector('.sample').querySelectorAll('dd')].map(element => element.innerText),
    title: page.querySelector('h1').innerText,
  })"></iframe><pre></pre>"""


@pytest.fixture(scope="module")
def plan():
    return plan_of("currey2019")


def page_of(workdir):
    plan = workdir.plan()
    publish(workdir, plan, survey(workdir, plan))
    return html.parse(workdir.root / "report.html").getroot()


def text_of(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


def in_browser(folder, width):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert os.environ.get("CI") != "true", "chromium is not on PATH"
        pytest.skip("chromium is not on PATH")
    (folder / "probe.html").write_text(PROBE % width)
    options = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    command = [chromium, *options, "--dump-dom", (folder / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout
    return json.loads(html.fromstring(dom).findtext(".//pre"))


@pytest.mark.parametrize(("recipe", "width"), [("currey2019", 320), ("dabre2019", 320), ("currey2019", 1280)])
def test_in_a_browser_text_stays_text_and_nothing_overflows(tmp_path, recipe, width):
    page_of(stage(tmp_path, plan_of(recipe, "paper"), text=TEXT, title=MARKUP, notes=TEXT, options=TEXT))
    assert in_browser(tmp_path, width) == {
        "ran": False,
        "foreign": 0,
        "fetched": 0,
        "overflow": 0,
        "outside": [],
        "samples": [MARKUP] * 3,
        "title": MARKUP,
    }


def test_the_page_of_a_finished_run(tmp_path, plan):
    page = page_of(stage(tmp_path, plan, lambda score: 50 if score.row == "combined" else 20))
    assert text_of(page, "//caption") == ["Table 3: scores on test", "Table 4: scores on test"]
    assert text_of(page, "//*[@id='scores']//tr[th='combined']/td")[:2] == ["50.0 ±1.2 *+", "70.0"]
    assert len(page.xpath("//*[@id='systems']//svg")) == 28
    assert text_of(page, "//*[@id='off-target']//tr")[1:3] == [
        "Reference 0.5% 0.5%",
        "multilingual12.5% 12.5%",
    ]
    assert "clean.mono18,00017,950 8 too long 42 in a dev or test set" in text_of(page, "//*[@id='data']//tr")
    assert len(page.xpath("//*[@id='time']//tr")) == len(plan.steps)
    assert {"sockeye==3.1.34", "node1"} <= set(text_of(page, "//*[@id='versions']//dd"))
    assert {f"#{section.get('id')}" for section in page.iter("section")} == set(page.xpath("//@href"))


def test_models_hang_under_their_parents_and_name_their_teachers(tmp_path, plan):
    page = page_of(stage(tmp_path, plan))
    (last,) = page.xpath("//li[div/b='combined-iter2']")
    assert text_of(last, "ancestor::li/div/b") == ["multilingual", "combined"]
    assert text_of(last, ".//*[@class='teachers']") == ["with translations by combined"]
    assert not page.xpath("//li/div[b='copied']/*[@class='teachers']")


def test_fine_tuning_is_drawn_after_its_parents(tmp_path, plan):
    page = page_of(stage(tmp_path, plan))
    (chart,) = page.xpath("//svg[@aria-label='dev BLEU of combined-iter2']")
    ends = [
        (g.get("class"), float(re.findall(r"([\d.]+),", g[0].get("points"))[-1])) for g in chart.iter("g")
    ]
    assert ends == [("ancestor", 33.3), ("ancestor", 66.7), ("own", 100)]


@pytest.mark.parametrize(
    ("metrics", "charts"),
    [
        ("", 10),
        ('{"updates": 5, "dev_perplexity": NaN, "dev_bleu": null}\n', 10),
        ('{"updates": 5, "dev_perplexity": Infinity}\n{"updates": 9, "dev_perplexity": 4}\n', 11),
        ('{"updates": 5, "dev_bleu": 0}\n', 11),
    ],
)
def test_scant_metrics_do_not_stop_the_report(tmp_path, plan, metrics, charts):
    workdir = stage(tmp_path, plan)
    (tmp_path / plan.step("multilingual").dir / "metrics.jsonl").write_text(metrics)
    assert len(page_of(workdir).xpath("//*[@id='curves']//svg")) == charts


def test_a_large_grid_gets_an_outline(tmp_path):
    page = page_of(stage(tmp_path, plan_of("dabre2019", "paper")))
    assert len(page.xpath("//*[@id='models']/ul//li")) == 13
    assert (
        len(page.xpath("//*[@id='models']/details//li")) == len(page.xpath("//*[@id='curves']//svg")) == 139
    )


def test_the_page_before_any_score_shows_what_failed(tmp_path, plan):
    workdir = stage(tmp_path, plan, steps=[])
    write_json(
        tmp_path / plan.step("multilingual").dir / "failed.json", {"status": 1, "advice": "No memory."}
    )
    page = page_of(workdir)
    assert text_of(page, "//*[@id='scores']//p") == ["There are no scores yet."]
    assert text_of(page, "//*[@class='alert']") == ["multilingual failed: No memory."]
    assert text_of(page, "//*[@class='facts']/li")[0] == "0 of 11 models trained"


def test_the_page_follows_the_state_of_the_run(tmp_path, plan):
    path = tmp_path / "report.html"
    workdir = stage(tmp_path, plan, steps=plan.select(only=["multilingual"]))
    assert len(page_of(workdir).xpath("//*[@id='systems']//svg")) == 4
    first = path.read_bytes()
    path.unlink()
    page_of(workdir)
    assert path.read_bytes() == first
    assert len(page_of(stage(tmp_path, plan)).xpath("//*[@id='systems']//svg")) == 28
    assert text_of(page_of(stage(tmp_path, plan, title="Renamed")), "//h1") == ["Renamed"]


def test_a_plan_with_no_training_no_profile_and_no_tables(tmp_path, plan):
    others = {"firat": f"The command {MARKUP}.", "lakew": "The file theirs.fr."}
    workdir = stage(tmp_path, plan, models=[], profile="", about="", tables={}, others=others)
    page, text = page_of(workdir), publish(workdir, workdir.plan(), survey(workdir, workdir.plan()))
    assert text_of(page, "//*[@id='models']//li") == [f"{name} {about}" for name, about in others.items()]
    assert text_of(page, "//*[@id='scores']//tr[td/span]/th") == list({s.row: 0 for s in plan.scores})
    assert text_of(page, "//title") == ["currey2019: report"]
    shown = (page.text_content() + text.partition("The report is")[0]).lower()
    assert not any(words in shown for words in ("profile", "models trained", "hangs under", "seeds"))


def test_lines_that_reading_and_splitting_drop_are_counted(tmp_path):
    page = page_of(stage(tmp_path, plan := plan_of("dabre2019", "paper")))
    counts = text_of(page, "//*[@id='data']//tr[td]")
    assert len(counts) == sum(step.kind in REPORTS for step in plan.steps.values())
    assert any(line.endswith("20,11820,106 12 not in every language") for line in counts)
    assert any(line.endswith("20,10618,000 1,000 held out as dev 1,106 held out as test") for line in counts)
