import re
from pathlib import Path

import polars as pl
import pytest

from inputs import scores_frame
from oloproof_core import compare
from reporters.support import MARKUP, Page, moved, reported


def page_of(report):
    return Page(report.render("html"))


def percent(element, key):
    return float(element[key].removesuffix("%"))


@pytest.fixture
def example_html(example, oloproof):
    def write():
        files = ("before.csv", "after.csv", "--policy", "release.yaml")
        assert oloproof("scores", "import", *files, "--report", "report.html").code == 3
        return Path("report.html").read_text(encoding="utf-8")

    return write


def test_it_needs_no_script_and_no_other_file(example_html):
    html = example_html()
    elements = Page(html).elements
    links = [v for _, a in elements for key, v in a.items() if key in ("href", "src", "srcset")]
    assert set(links) == {"data:,", "#rules"}
    assert not re.search(r"<script|url\(|@import|\son\w+=", html)


def test_it_opens_with_the_two_answers_and_ends_with_what_would_settle_them(example_html):
    text = Page(example_html()).text
    parts = [
        "Is it real? Not established",
        "Can you trust the judge? Not yet known",
        "Gate: BLOCK Held by",
        "+0.022 [-0.013, +0.057]",
        "q023 0.830 0.400",
        "Not checked against people",
        "a fresh sample of about",
        "oloproof labels export",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_a_validated_judge_is_set_against_people(example_html, oloproof):
    example_html()
    oloproof("labels", "import", "after.simulated-people.csv", "--run", "after", "--by", "sim")
    assert oloproof("evaluators", "validate", "faithfulness_passed", "--by", "sim").code == 0
    judge = pl.read_csv("after.csv").filter(criterion="faithfulness_passed")
    both = judge.join(pl.read_csv("after.simulated-people.csv"), on="case_id")
    cells = [len(both.filter(passed=j, passed_right=p)) for j in (True, False) for p in (1, 0)]
    text = Page(example_html()).text
    assert "Yes: it was validated" in text
    assert "Judge passed {} {} Judge failed {} {}".format(*cells) in text


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("up", "down"), [(40, 0), (0, 40), (3, 10), (10, 10)])
@pytest.mark.parametrize(
    "rule",
    [
        {"kind": "superiority"},
        {"kind": "non_inferiority", "margin": 0.08},
        {"kind": "equivalence", "margin": 0.12},
    ],
    ids=lambda rule: rule["kind"],
)
def test_the_line_lies_in_the_shaded_zone_just_when_the_rule_passes(rule, up, down, better):
    report = reported(moved(up, down), rule, metrics={"ok": {"better": better}})
    page, decision = page_of(report), report.decisions[0]
    (zone,), (line,) = page.find("rect", class_="zone"), page.find("line", class_="range")
    start, left, right = percent(zone, "x"), percent(line, "x1"), percent(line, "x2")
    inside = start < left and right < start + percent(zone, "width")
    assert inside == (decision.state == "PASS")
    assert (left - 50) / (right - left) == pytest.approx(
        decision.lower / (decision.upper - decision.lower), abs=0.01
    )
    assert ("← worse" if better == "higher" else "← better") in page.text


def test_each_state_is_in_words_as_well_as_colour():
    rules = [
        {"min": 0.5},
        {"min": 0.99},
        {"min": 0.9},
        {"min": 0.5, "requires_manual_review": True},
    ]
    text = page_of(reported(moved(down=10), *rules)).text
    for number, words in enumerate(["✓ established", "✕ failed", "? not established", "! needs"]):
        assert f"rule-{number} {words}" in text


def test_bars_are_in_proportion_to_their_cases():
    page = page_of(reported(moved(up=50, down=25, same=100)))
    worse, same, better = (page.find("rect", class_=c)[0] for c in ("worse", "plain", "better"))
    assert percent(worse, "x") < percent(same, "x") < percent(better, "x")
    assert percent(same, "height") == 2 * percent(better, "height") == 4 * percent(worse, "height")


def test_missing_cases_are_named_and_the_rest_counted():
    text = page_of(reported(moved(same=10, missing=130))).text
    assert "at their worst: case-010 , case-011" in text
    assert "case-109 and 30 more" in text


def test_one_run_leaves_comparisons_undecided():
    text = page_of(reported(moved()[:1], {"min": 0.5}, {"kind": "superiority"})).text
    assert "One run cannot show a change" in text
    assert "not decided It needs two runs" in text


def test_a_criterion_with_no_score_at_all_is_still_shown():
    before, after = moved(same=0, missing=5)
    other = moved(same=5, criterion="other")[0]
    text = page_of(
        reported([pl.concat([run, other], how="vertical_relaxed") for run in (before, after)])
    ).text
    assert "No case has a score to show" in text
    assert "No policy" in text


def test_names_stay_text():
    def page(name):
        runs = moved(down=3, missing=1, criterion=name, prefix=name)
        runs = [run.with_columns(judge=pl.lit(name)) for run in runs]
        rule = {"id": name, "metric": name, "kind": "superiority"}
        return page_of(reported(runs, rule, names=[name, name]))

    plain, marked = page("plain"), page(MARKUP + "\u202e")
    assert [(tag, *a) for tag, a in marked.elements] == [(tag, *a) for tag, a in plain.elements]
    assert f"judged by {MARKUP}\\u202e" in marked.text
    assert "\u202e" not in marked.text


def test_a_million_cases_stay_under_a_megabyte():
    before, after = (scores_frame(1_000_000, 1, 0, seed) for seed in (1, 2))
    html = compare(before, after.head(900_000), judges=None).render("html")
    assert "900000 paired" in html
    assert len(html.encode()) < 10**6


def test_a_thousand_criteria_stay_under_a_megabyte_and_the_blocking_one_is_drawn():
    runs = [scores_frame(20, 1000, 0, seed) for seed in (1, 2)]
    rules = [{"metric": f"m{n}", "max_failures": 0 if n == 999 else 19} for n in range(1, 1000, 2)]
    html = reported(runs, *rules).render("html")
    assert len(html.encode()) < 10**6
    assert "<h3>m999</h3>" in html
    assert len(set(re.findall(r"<(?:h3|td)>(m\d+)</", html))) == 1000
