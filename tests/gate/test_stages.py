"""Running a candidate in stages, and stopping once the verdict is in."""

import pytest

from gate.support import BETTER, policy, rows
from oloproof_core import OloproofError, compare, next_cases
from stages import SHAPES, exact_false_passes

STAGES = [30, 60, 120]
BEFORE = rows([n % 2 for n in range(240)])


def looped(after, settings, before=BEFORE, attempt="a1"):
    """The last report, and the size of each batch."""
    done, sizes = [], []
    while batch := next_cases(before, done or None, policy=settings, attempt=attempt):
        done += [row for row in after if row["case_id"] in batch]
        sizes.append(len(batch))
        assert len(sizes) < 9
    return compare(before, done, policy=settings, attempt=attempt), sizes


def test_a_clear_gain_stops_at_the_first_stage():
    report, sizes = looped(rows([1] * 240), policy(BETTER, stages=STAGES))
    assert (sizes, report.gate.exit_code, report.metrics[0].missing) == ([30], 0, 0)
    stage = report.stage
    assert (stage.number, stage.out_of, stage.cases_saved, stage.attempt) == (1, 4, 210, "a1")
    assert stage.confidence_level == pytest.approx(1 - 0.05 * 0.3 / 3)


def test_no_change_runs_the_whole_suite():
    report, sizes = looped(BEFORE, policy(BETTER, stages=STAGES))
    assert (sizes, report.gate.exit_code) == ([30, 30, 60, 120], 3)
    assert report.stage.confidence_level == pytest.approx(1 - 0.05 * 0.7)


@pytest.mark.parametrize("rule", [{"kind": "no_regression"}, {"max_regressions": 0}])
def test_rules_on_these_very_cases_can_only_fail_early(rule):
    settings = policy(rule, stages=STAGES, warn_on=["INSUFFICIENT_EVIDENCE"])
    first = next_cases(BEFORE, policy=settings, attempt="a1")
    early = compare(
        BEFORE, [r for r in BEFORE if r["case_id"] in first], policy=settings, attempt="a1"
    )
    assert (early.decisions[0].reason, early.gate.exit_code) == ("needs_last_stage", 3)
    assert looped(BEFORE, settings)[0].gate.outcome == "ALLOW"
    report, sizes = looped(rows([0] * 240), settings)
    assert (report.gate.exit_code, sizes) == (1, [30])


def test_the_attempt_sets_the_order_and_chosen_cases_gain_nothing():
    settings = policy(BETTER, stages=STAGES)
    first = next_cases(BEFORE, policy=settings, attempt="a1")
    assert first == next_cases(BEFORE[::-1], policy=settings, attempt="a1")
    after = [row for row in rows([1] * 240) if row["case_id"] in first]
    other = compare(BEFORE, after, policy=settings, attempt="a2")
    assert (other.stage.number, other.metrics[0].missing, other.gate.exit_code) == (4, 210, 3)


def test_clusters_stay_whole():
    before = rows([1] * 240, cluster=[f"c{n // 3}" for n in range(240)])
    first = next_cases(before, policy=policy(BETTER, stages=[10]), attempt="x")
    assert (len(first), len({int(case[1:]) // 3 for case in first})) == (30, 10)


def test_cases_that_never_come_back_do_not_keep_the_loop_going():
    report, sizes = looped(
        [r for r in BEFORE if r["case_id"][-1] != "7"], policy(BETTER, stages=STAGES)
    )
    assert (len(sizes), report.metrics[0].missing) == (4, 24)


def test_a_slice_outside_the_stage_is_undecided():
    settings = policy(BETTER, stages=STAGES)
    first = next_cases(BEFORE, policy=settings, attempt="a1")
    outside = next(row["case_id"] for row in BEFORE if row["case_id"] not in first)
    after = [row for row in BEFORE if row["case_id"] in first]
    rule = {"kind": "non_inferiority", "margin": 0.9, "cases": f"^{outside}$"}
    report = compare(BEFORE, after, policy=policy(rule, stages=STAGES), attempt="a1")
    assert (report.decisions[0].reason, report.stage.settled) == ("no_cases_in_stage", False)


def test_a_candidate_with_new_cases_is_read_at_the_last_stage():
    settings = policy(BETTER, stages=STAGES)
    assert compare(BEFORE, rows([1] * 241)[-2:], policy=settings, attempt="a").stage.number == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare(BEFORE, BEFORE, policy=policy(BETTER, stages=STAGES)), "attempt"),
        (lambda: compare(BEFORE, BEFORE, policy=policy(BETTER), attempt="a"), "stages"),
        (lambda: compare(BEFORE, BEFORE, policy=policy(BETTER, stages=[9, 3])), "cumulative"),
        (
            lambda: next_cases(
                rows([1], ids=["h" + "0" * 20]), policy=policy(BETTER, stages=[1]), attempt="a"
            ),
            "hashed",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(OloproofError, match=message):
        call()


@pytest.mark.parametrize("shape", SHAPES)
def test_all_looks_together_seldom_pass_a_loss_of_the_margin(shape):
    assert 0.005 < exact_false_passes(shape) <= 0.025


def test_the_loop_ends_when_most_cases_crash():
    survivors = [row for number, row in enumerate(BEFORE) if number % 5 < 2]
    assert looped(survivors, policy(BETTER, stages=STAGES))[0].gate.exit_code == 3


@pytest.mark.parametrize("other", [{"stages": [50, 100]}, {}])
def test_several_policies_get_every_case_that_any_needs(other):
    policies = [policy(BETTER, stages=[30, 200]), policy(BETTER, **other)]
    assert sum(looped(BEFORE, policies)[1]) == 240


def test_a_criterion_of_later_cases_waits_for_them():
    settings = policy({"metric": "*", "max_regressions": 0}, stages=STAGES)
    first = next_cases(BEFORE, policy=settings, attempt="a1")
    later = [row for row in BEFORE if row["case_id"] not in first][:4]
    both = BEFORE + [row | {"criterion": "rare", "passed": True} for row in later]
    report, sizes = looped(both, settings, before=both)
    assert (sum(sizes), report.gate.outcome) == (240, "ALLOW")


def test_the_total_of_an_amount_is_checked_on_the_whole_suite():
    before, after = (rows([dear] * 2 + [1] * 238, (0, float("inf"))) for dear in (1, 200))
    settings = policy({"kind": "non_inferiority", "margin": "10%"}, stages=STAGES)
    for attempt in "abcd":
        assert looped(after, settings, before, attempt)[0].gate.exit_code == 4
