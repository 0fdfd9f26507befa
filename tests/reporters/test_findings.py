"""What every report says of groups, cases, amounts, preferences and stages."""

import math
import pkgutil
import random
import re
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt

from inputs import scores_frame
from oloproof_core import next_cases, wording
from reporters.support import Page, moved, reported, run_of

NO_REGRESSION = {"kind": "no_regression"}
every_report = pytest.mark.parametrize("reporter", ["text", "markdown", "html", "notebook"])


def read(report, reporter):
    """The words that a reader sees."""
    text = report._repr_html_() if reporter == "notebook" else report.render(reporter)
    if reporter == "markdown":
        text = MarkdownIt("commonmark").enable("table").render(text)
    return " ".join(text.split()) if reporter == "text" else Page(text).text


def small_suite():
    before = [[1] * 5] * 28 + [[0] * 5, [1, 0, 1, 1, 1]]
    after = [[0] * 5] * 3 + [[1] * 5] * 26 + [[1, 1, 0, 0, 1]]
    return reported([run_of(before), run_of(after)], NO_REGRESSION)


def languages(*rules):
    language = ["de"] * 40 + ["en"] * 200 + [""] * 10
    before, after = [1] * 40 + [0] * 200 + [1] * 10, [0] * 40 + [1] * 210
    return reported([run_of(v, language=language) for v in (before, after)], *rules, by="language")


def latencies(*rules):
    draw = random.Random(0)
    before = [draw.lognormvariate(7, 0.6) for _ in range(200)]
    after = [value * draw.lognormvariate(0.4, 0.5) for value in before]
    return reported([run_of(v, "amount") for v in (before, after)], *rules)


def preferences():
    cases = [[1, 1]] * 70 + [[1, -1]] * 8 + [[0, 0]] * 2 + [[-1, -1]] * 20
    return reported([run_of(cases, "preference")], {"kind": "superiority"})


def less_reliable():
    return reported([run_of([[1] * 4, [0] * 4] * 150), run_of([[1, 1, 1, 0]] * 300)])


@pytest.mark.parametrize("reporter", ["text", "markdown", "html", "notebook", "junit"])
def test_a_red_build_names_its_cases_with_their_tries(reporter):
    text = read(small_suite(), reporter)
    assert "3 broken (noise alone would break about 0), 1 fixed, 1 flaky." in text
    assert "broken case-0000 5 of 5 → 0 of 5" in text
    assert "fixed case-0028 0 of 5 → 5 of 5" in text
    assert "flaky case-0029 4 of 5 → 3 of 5" in text


@pytest.mark.parametrize("check", [False, True])
def test_the_headline_sets_a_loss_on_these_cases_beside_an_open_interval(check):
    runs = run_of([[1] * 5] * 30), run_of([[0] * 5] * 3 + [[1] * 5] * 27)
    report = reported(runs, NO_REGRESSION, require_validated_evaluators=check)
    assert report.metrics[0].movement == "unclear"
    answer = wording.is_it_real(report)
    assert answer.startswith("These cases got worse on ok")
    assert "cases that you did not run" in answer
    assert "could be noise" not in read(report, "markdown") + read(report, "html")


@every_report
def test_groups_come_worst_first_and_a_gain_does_not_hide_one(reporter):
    text = read(languages(), reporter)
    assert "Is it real? Mixed" in text
    assert "But ok got worse for language=de." in text
    table = text[text.index("By language, worst first") :]
    assert table.index(" de ") < table.index(" (none) ") < table.index(" en ")


def test_decisions_that_share_an_id_have_names_of_their_own():
    report = languages(NO_REGRESSION | {"by": "language"})
    tests = ElementTree.fromstring(report.render("junit").encode()).iter("testcase")
    names = {f"rule-0[language={value}]" for value in ("de", "en", "(none)")}
    assert {test.get("name") for test in tests} == names
    assert all(name in report.render() for name in names)


@every_report
def test_an_amount_is_in_its_own_units_and_has_no_judge(reporter):
    report = latencies(
        {"quantile": 0.95, "max": 3000}, {"kind": "non_inferiority", "margin": "10%"}
    )
    text = read(report, reporter)
    for measure in report.metrics[0].measures:
        assert f"{measure.name} {measure.baseline.text.split()[0]}" in text
    assert all(part in text for part in ("typical change", "for p95", "max 3000", "margin 10%"))
    assert "label" not in text.replace("aria-label", "")
    assert "needs no validation" not in text


def test_an_amounts_change_is_drawn_on_a_log_axis():
    report = latencies()
    (line,) = Page(report.render("html")).find("line", class_="range")
    left, right = (float(line[end].removesuffix("%")) - 50 for end in ("x1", "x2"))
    lower, upper = map(math.log1p, report.metrics[0].bounds)
    assert left / right == pytest.approx(lower / upper, abs=0.002)


@every_report
@pytest.mark.parametrize("after", [[0, 0, 0], [1e-9, 5, 1e9], [2, 2, 2], [7]])
@pytest.mark.parametrize("before", [[0, 0, 0], [1e9, 0, 1e-9], [2, 2, 2], None])
def test_zeros_and_open_ends_of_amounts_are_written(before, after, reporter):
    runs = [run_of(v, "amount", t=["a"] * len(v)) for v in (before, after) if v]
    report = reported(runs, {"quantile": 0.95, "max": 3}, by="t")
    assert report.metrics[0].text in read(report, reporter)
    assert "nan" not in report.render("html")


def test_a_cheaper_typical_case_does_not_hide_a_dearer_total():
    runs = run_of([10] * 100, "amount"), run_of([5] * 99 + [5000], "amount")
    answer = wording.is_it_real(reported(runs))
    assert answer.startswith("Mixed")
    assert "the total of ok rose from 1000 to 5495" in answer


@every_report
def test_preferences_are_a_comparison(reporter):
    text = read(preferences(), reporter)
    assert "70 wins, 10 ties, 20 losses" in text
    assert "disagree on 8 of 100 cases (8%)" in text
    assert "One run cannot" not in text
    assert "no estimate" not in text


@every_report
def test_an_agent_that_became_less_reliable_does_not_look_better(reporter):
    text = read(less_reliable(), reporter)
    assert "Is it real? Mixed" in text
    assert "the pass^4 of ok fell from 50.0% to 0.0%" in text
    assert "pass@4 (any try passes) 50.0% 100.0%" in text


@pytest.mark.parametrize("reporter", ["text", "markdown", "html", "notebook", "junit"])
def test_a_stage_gives_its_attempt_and_the_cases_saved(reporter):
    before, after = moved(up=200, same=0)
    rule = {"id": "r", "metric": "ok", "kind": "superiority"}
    first = next_cases(before, policy={"rules": [rule], "stages": [30]}, attempt="abc")
    runs = before, after.filter(pl.col("case_id").is_in(first))
    text = read(reported(runs, rule, stages=[30], attempt="abc"), reporter)
    assert "Stage 1 of 2, attempt abc: 30 cases read, 170 saved." in text


def test_advice_on_an_open_rule_points_to_stages():
    assert "`stages`" in reported(moved(14, 8), {"kind": "superiority"}).decisions[0].advice


@every_report
@pytest.mark.parametrize(
    ("setting", "fate"), [("missing", "counted as missing"), ("leave_out", "not compared")]
)
def test_new_cases_are_counted_and_named(setting, fate, reporter):
    report = reported([run_of([1] * 50), run_of([1] * 52)], NO_REGRESSION, new_cases=setting)
    assert f"2 new cases, {fate}: case-0050 and case-0051." in read(report, reporter)


def test_rows_keep_their_direction_under_an_unvalidated_judge():
    pairs = [moved(up=40, criterion=f"m{n}") for n in range(6)] + [moved(down=40, criterion="z")]
    runs = [pl.concat(side) for side in zip(*pairs, strict=True)]
    rule = {"metric": "*", "kind": "superiority"}
    report = reported(runs, rule, require_validated_evaluators=True)
    page = Page(report.render("html"))
    assert len(page.find("svg", class_="interval better")) == 6
    assert len(page.find("svg", class_="interval worse")) == 1
    assert "Is it real? Mixed, by these scores: at 95% confidence, z got worse" in page.text
    assert "Gate: BLOCK The scores count against rule-0 on z." in page.text
    assert "exit" not in page.text


@pytest.mark.parametrize("reporter", ["markdown", "html"])
def test_a_test_that_finds_no_drop_is_not_called_proof(reporter):
    text = read(reported(moved(), NO_REGRESSION), reporter)
    assert "passed" in text
    assert not re.search(r"(?<!Not )established", text)


def test_code_is_not_called_a_judge():
    runs = [run.with_columns(judge_version=pl.lit("pass_k_4")) for run in moved()]
    report = reported(runs, NO_REGRESSION, metrics={"ok": {"deterministic": True}})
    assert "ok: Scored by code" in report.render()
    assert "unnamed judge" not in report.render("html")


def test_the_example_fits_a_screen_and_offers_one_step(example, oloproof):
    out = oloproof("scores", "import", "before.csv", "after.csv", "--policy", "release.yaml").out
    assert len(out.splitlines()) <= 24
    assert (out.count("Next, "), out.count("labels export")) == (1, 1)
    assert "oloproof policy suggest" in oloproof("scores", "import", "after.csv").out


def test_wide_reports_stay_small_and_name_each_test_once():
    tags = [f"group-{case % 200}" for case in range(1000)]
    grouped = [run_of([(case // step) % 2 for case in range(1000)], t=tags) for step in (3, 7)]
    wide = [scores_frame(5, 1000, 0, seed) for seed in (1, 2)]
    for report in (
        reported(grouped, NO_REGRESSION | {"by": "t"}, by="t"),
        reported(wide, {"metric": "*", "kind": "non_inferiority", "margin": 0.1}),
    ):
        for reporter in ("text", "markdown", "html", "junit"):
            assert len(report.render(reporter).encode()) < 10**6
        tests = ElementTree.fromstring(report.render("junit").encode()).iter("testcase")
        assert len({test.get("name") for test in tests}) == len(report.decisions)
        assert "more decisions" in report.render("markdown")


def test_no_module_of_wording_shadows_one_of_its_functions():
    modules = {module.name for module in pkgutil.iter_modules(wording.__path__)}
    assert modules & set(wording.__all__) == {"ranking", "trend"}
