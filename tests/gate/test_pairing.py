"""Missing cases, repeats and clusters, and files that cannot be compared."""

import math
import random
from collections import defaultdict
from statistics import fmean

import pytest

from gate.support import BETTER, changes, decided, policy, rows
from oloproof_core import OloproofError, Tally, compare
from oloproof_plugins.intervals.gaffke import oloproof_interval

SCALE = 1, 5


def untidy_runs(seed):
    """Two runs with blanks, absent cases and uneven repeats; odd seeds have clusters."""
    draw = random.Random(seed)
    cases, tries = draw.randint(2, 40), draw.choice([1, 3])
    clusters = [f"c{draw.randrange(8)}" if seed % 2 and n % 5 else "" for n in range(cases)]

    def run():
        counts = [draw.choice([tries] * 8 + [1, 4]) for _ in range(cases)]
        values = [
            [None if draw.random() < 0.08 else draw.uniform(*SCALE) for _ in range(count)]
            for count in counts
        ]
        absent = {f"q{n:03}" for n in range(1, cases) if draw.random() < 0.08}
        return [r for r in rows(values, SCALE, cluster=clusters) if r["case_id"] not in absent]

    return run(), run()


def ranges(run):
    tries = defaultdict(list)
    for row in run:
        tries[row["case_id"]].append(row["score"])
    counts = sorted(map(len, tries.values()), reverse=True)
    usual = counts[math.ceil(len(counts) / 10) - 1]
    return {
        case: [
            fmean([end if v is None else v for v in values] + [end] * (usual - len(values)))
            for end in SCALE
        ]
        for case, values in tries.items()
    }


def bounds(*runs):
    metric = compare(*runs).metrics[0]
    return metric.lower, metric.upper


def close(expected, width=8):
    return pytest.approx(expected, abs=1e-9 * width)


seeded = pytest.mark.parametrize("seed", range(12))


@seeded
def test_bounds_match_a_plain_reference(seed):
    runs = untidy_runs(seed)
    before, after = map(ranges, runs)
    unit_of = {row["case_id"]: row["cluster"] or row["case_id"] for run in runs for row in run}
    expected = []
    for end in (0, 1):
        units = defaultdict(list)
        for case, unit in unit_of.items():
            units[unit].append(after.get(case, SCALE)[end] - before.get(case, SCALE)[1 - end])
        tally = Tally.of([fmean(unit) for unit in units.values()], -4, 4)
        expected.append(oloproof_interval(tally, 0.95)[end])
    assert bounds(*runs) == close(tuple(expected))


@seeded
def test_row_order_and_id_names_change_nothing(seed):
    runs, draw = untidy_runs(seed), random.Random(seed)
    names = defaultdict(lambda: f"id{draw.random()}", {"": ""})
    renamed = [
        [
            row | {key: names[row[key]] for key in ("case_id", "cluster", "repeat")}
            for row in draw.sample(run, len(run))
        ]
        for run in runs
    ]
    assert bounds(*renamed) == close(bounds(*runs))


@seeded
def test_swapping_the_files_mirrors_the_interval(seed):
    runs = untidy_runs(seed)
    lower, upper = bounds(*runs)
    assert bounds(*runs[::-1]) == close((-upper, -lower))


@seeded
@pytest.mark.parametrize("factor", [1e-3, 2.5e8])
def test_rescaling_rescales_the_interval(seed, factor):
    runs, keys = untidy_runs(seed), ("score", "score_min", "score_max")
    scaled = [
        [row | {k: (row[k] - 2) * factor for k in keys if row[k] is not None} for row in run]
        for run in runs
    ]
    lower, upper = bounds(*runs)
    assert bounds(*scaled) == close((lower * factor, upper * factor), 8 * factor)


@seeded
def test_blanking_a_value_never_tightens_a_bound(seed):
    runs, draw = untidy_runs(seed), random.Random(seed)
    lower, upper = bounds(*runs)
    for _ in range(5):
        draw.choice(draw.choice(runs))["score"] = None
        wider = bounds(*runs)
        assert wider[0] <= lower + 8e-9 and wider[1] >= upper - 8e-9
        lower, upper = wider


@pytest.mark.parametrize("hidden", [[None] * 20, []], ids=["blank", "absent"])
def test_crashing_on_hard_cases_cannot_look_better(gated, hidden):
    runs = rows([0] * 10 + [1] * 50), rows([1] * 40 + hidden)
    report = gated(runs, policy(BETTER))
    metric = report.metrics[0]
    assert (metric.paired, metric.missing, metric.missing_ids[0]) == (40, 20, "q040")
    assert metric.estimate == pytest.approx(10 / 60)
    assert report.gate.exit_code == 3


def test_repeats_count_once():
    assert bounds(rows([[1] * 5] * 30)) == bounds(rows([1] * 30))


@pytest.mark.parametrize("short", [[1, None, None], [1]])
def test_unscored_and_absent_repeats_may_be_anything(short):
    metric = compare(rows([[1, 1, 1]] * 9 + [short])).metrics[0]
    assert (metric.scored, metric.missing, metric.incomplete, metric.repeats) == (10, 0, 1, 3)
    assert metric.lower == close(bounds(rows([[1, 1, 1]] * 9 + [[1, 0, 0]]))[0])


def test_runs_may_use_different_numbers_of_repeats():
    assert bounds(rows([0] * 9), rows([[1, 1, 1]] * 9)) == bounds(rows([0] * 9), rows([1] * 9))


def test_a_case_without_a_row_for_a_criterion_is_no_part_of_it():
    runs = [run + rows([1], ids=["other"], criterion="n") for run in changes(1, 1, 1)]
    assert [(m.paired, m.missing) for m in compare(*runs).metrics] == [(3, 0), (1, 0)]


def test_excluded_cases_are_counted_and_unknown_ones_named(gated, refused):
    assert "every case" in refused(changes(1, 0, 0), policy(BETTER, exclude=["q000"]))
    report = gated(changes(2, 0, 6), policy(BETTER, exclude=["q000", "q001", "typo"]))
    assert (report.metrics[0].paired, report.metrics[0].excluded) == (6, 2)
    assert report.gate.exit_code == 0
    assert "'typo'" in report.notes[0]


def test_cluster_by_groups_ids_and_leaves_others_alone(gated):
    runs = changes(0, 0, 6, ids=["a-turn1", "a-turn2", "b-turn1", "b-turn2", "a", "z"])
    report = gated(runs, policy(BETTER, cluster_by=r"^(.*)-turn\d+$"))
    assert (report.metrics[0].clusters, report.metrics[0].paired) == (4, 6)
    assert report.decisions[0].lower == bounds(*changes(0, 0, 4))[0]


@pytest.mark.parametrize(
    ("large", "reason", "code"),
    [
        (40, "cluster_sizes_change_outcome", 4),
        (30, "cluster_sizes_change_outcome", 4),
        (29, "difference_above_zero", 0),
    ],
)
def test_one_large_cluster_cannot_regress_unseen(gated, large, reason, code):
    runs = changes(large, 0, 30, cluster=["large"] * large + [f"c{n}" for n in range(30)])
    report = gated(runs, policy(BETTER))
    assert (report.decisions[0].reason, report.gate.exit_code) == (reason, code)
    assert decided(runs[::-1], BETTER | {"direction": "max"}).reason == reason
    assert decided(runs[1:], {"min": 0.501}).state == report.decisions[0].state


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        (rows([1], (0, 1)), rows([1], (1, 5)), "two scales"),
        (rows([1], (0, 1)), rows([1]), "pass/fail in the other"),
        (rows([1], judge="a"), rows([1], judge="b"), "two instruments"),
        (rows([1], judge="a"), rows([1]), "two instruments"),
        (rows([1], judge="a", judge_version="1"), rows([1], judge="a"), "two instruments"),
        (rows([1, 1], judge=["a", "b"]), rows([1, 1], judge=["b", "a"]), "two instruments"),
        (rows([1], cluster="a"), rows([1], cluster="b"), "two clusters"),
        (rows([1], better="lower"), rows([1]), "better"),
        (rows([1], ids=["left"]), rows([1], ids=["right"]), "'left'; the second has 'right'"),
        (rows([1]), rows([1], criterion="M"), "letter case"),
        (rows([1]), rows([1], criterion="n"), "no criterion in common"),
        (rows([1]) + rows([1], criterion="n"), rows([1], criterion="n"), "one file only"),
    ],
)
def test_files_that_measured_different_things_are_refused(refused, before, after, why):
    assert why in refused([before, after], policy(BETTER))


def test_judges_are_read_from_scored_rows_and_may_differ_by_case():
    runs = rows([1, 1, 1], judge=["a", "b", "a"]), rows([1, 1, None], judge=["a", "b", "c"])
    assert compare(*runs).metrics[0].paired == 2


def test_a_baseline_of_none_does_not_leave_the_candidate_to_the_run_rules():
    with pytest.raises(OloproofError, match="baseline is None"):
        compare(None, rows([1] * 50), policy=policy(BETTER, {"min": 0.5}))


@pytest.mark.parametrize("change", [5e-324, 1e-17])
def test_a_change_within_rounding_error_is_drawn_as_none(change):
    metric = compare(rows([0] * 5, (0, 1)), rows([change] * 5, (0, 1))).metrics[0]
    [only] = metric.spread
    assert (only.low < 0 < only.high, only.count, metric.unchanged) == (True, 5, 5)


def test_a_scale_too_narrow_to_compute_on_is_refused():
    with pytest.raises(OloproofError, match="row 1: the scale is narrower"):
        compare(rows([0] * 5, (0, 1e-320)))
