"""Following runs in order: drops, breaks, and cases that are flaky or stay broken."""

import json

import pytest

from gate.support import decided, rows
from oloproof_core import OloproofError, RunStore, read_run, trend


def failing(failures, cases=500, **columns):
    return rows([case >= failures for case in range(cases)], **columns)


def causes(metric):
    return [point.line_break and point.line_break.cause for point in metric.points]


def test_eight_steps_of_two_points_are_a_drop():
    runs = [failing(10 + 2 * step, 100) for step in range(9)]
    metric = trend(runs).metric("m")
    # Of n cases that all got worse the chance is 2 ** -n, which must be under 0.025 / 8.
    assert metric.first("worse") == 5
    assert metric.first_drop == read_run(runs[5]).id
    pair = decided([runs[0], runs[8]], {"kind": "superiority"}, confidence_level=1 - 0.05 / 8)
    last = metric.points[-1]
    assert (last.estimate, last.lower, last.upper) == pytest.approx((-0.16, *pair.bounds))
    assert last.mean == pytest.approx(0.74)


def test_a_suite_that_grew_harder_is_a_break_and_no_drop():
    grown = rows([1] * 100 + [0] * 100)
    metric = trend([rows([1] * 100), grown, grown]).metric("m")
    assert (metric.first_drop, causes(metric)) == (None, [None, "suite", None])
    assert [(point.mean, point.estimate) for point in metric.points] == [(1, 0), (0.5, 0), (0.5, 0)]


def test_a_growing_suite_hides_no_drift():
    runs = [failing(2 * step, 100 + step) for step in range(9)]
    assert trend(runs).metric("m").first_drop


@pytest.mark.parametrize("sizes", [(20, 200), (400, 200)])
def test_a_drop_after_the_suite_changed_is_seen(sizes):
    first, later = (rows([1] * size) for size in sizes)
    metric = trend([first, later, rows([1] * 150 + [0] * 50)]).metric("m")
    assert (metric.first("worse"), metric.points[2].on_new_suite.estimate) == (2, -0.25)


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (failing(300, judge="a", judge_version="2"), "judge"),
        (rows([1] * 500, (1, 5), judge="a"), "scale"),
        (rows([0] * 3, ids=["x", "y", "z"], judge="a"), "cases"),
    ],
)
def test_another_instrument_is_a_break_and_no_drop(changed, cause):
    result = trend([failing(0, judge="a"), changed, changed])
    metric = result.metric("m")
    assert (metric.first_drop, causes(metric)) == (None, [None, cause, None])
    assert [point.against for point in metric.points] == [0, 1, 1]
    assert "cannot be seen" in result.render()


def test_a_judge_that_is_put_back_is_compared_with_the_first_run_again():
    runs = [failing(0, judge="a"), failing(0, judge="b"), failing(50, judge="a")]
    metric = trend(runs).metric("m")
    assert (metric.first("worse"), causes(metric)) == (2, [None, "judge", "restored"])


def test_a_run_that_was_cut_short_or_not_scored_is_missing_and_no_drop():
    runs = [rows([None] * 500), failing(50), failing(50)[:100], failing(50)]
    metric = trend(runs).metric("m")
    assert (metric.first_drop, causes(metric)) == (None, [None] * 4)
    assert [(p.against, p.missing) for p in metric.points] == [(None, 0), (1, 0), (1, 400), (1, 0)]


def test_flaky_and_broken_cases():
    histories = {
        "steady": "11111", "never": "00000", "broken": "11000", "just-now": "11110",
        "fixed": "00111", "flaky": "10101", "blip": "11011", "gap": "10.00",
    }  # fmt: skip
    runs = [
        rows([{"1": 1, "0": 0}.get(h[n]) for h in histories.values()], ids=list(histories))
        for n in range(5)
    ]
    metric = trend(runs).metric("m")
    broken = {case.case_id: case.failing_since for case in metric.stayed_broken.cases}
    assert broken == {"broken": 2, "gap": 1}
    assert [case.case_id for case in metric.flaky.cases] == ["flaky", "blip"]


def test_a_rise_is_the_drop_where_lower_is_better():
    slow, quick = (rows([seconds] * 30, (0, float("inf"))) for seconds in (2, 1))
    assert trend([quick, slow]).metric("m").first_drop
    assert not trend([slow, quick]).metric("m").first_drop
    unknown = trend([failing(n, criterion="toxic") for n in (400, 100)])
    assert "nothing says which way is better" in " ".join(unknown.render().split())


def test_a_criterion_of_one_run_is_named_and_not_followed():
    result = trend([failing(0), failing(0) + failing(0, criterion="new")])
    assert ([m.criterion for m in result.metrics], "new" in result.notes[0]) == (["m"], True)
    with pytest.raises(OloproofError, match="two runs or more"):
        trend([failing(0)])


def test_a_name_stands_for_its_history_in_order(oloproof):
    runs = [read_run(failing(n), name="nightly") for n in (0, 50, 0)]
    for run in runs:
        RunStore().record(run)
    result = oloproof("trend", "nightly", "--json")
    (metric,) = json.loads(result.out)["metrics"]
    assert (result.code, metric["first_drop"]) == (0, runs[1].id)
    assert [point["id"] for point in metric["points"]] == [run.id for run in runs]
    assert "The latest run is not shown" in " ".join(oloproof("trend", "nightly").out.split())
    assert oloproof("trend", "nighty").code == 2


def test_each_judge_along_the_way_has_its_standing():
    result = trend([failing(0, judge="a"), failing(0, judge="b")])
    assert [judge.judges for judge in result.judges] == [["a"], ["b"]]


def test_a_flaky_case_has_stayed_broken_only_if_it_used_to_pass():
    histories = {"used-to-pass": "11011" + "0" * 10, "never-did": "00100" + "0" * 10}
    runs = [rows([int(h[n]) for h in histories.values()], ids=list(histories)) for n in range(15)]
    metric = trend(runs).metric("m")
    assert [case.case_id for case in metric.stayed_broken.cases] == ["used-to-pass"]
    assert [case.case_id for case in metric.flaky.cases] == ["never-did"]
