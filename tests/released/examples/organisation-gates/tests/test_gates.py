import pytest

from oloproof_core import OloproofError, compare
from oloproof_core.testing import check_interval, check_reporter, check_rule

OPTIONS = {"slices": r"^(\w+)-", "margin": 0.2}


def run(**pass_rates):
    return [
        {"case_id": f"{topic}-{number}", "criterion": "correct", "passed": number < 100 * rate}
        for topic, rate in pass_rates.items()
        for number in range(100)
    ]


def gated(**options):
    """The total rises, while refunds collapse."""
    rules = [
        {"id": "total", "kind": "superiority", "metric": "correct"},
        {"id": "slices", "kind": "worst_slice", "metric": "correct", **OPTIONS, **options},
    ]
    return compare(
        run(billing=0.2, delivery=0.2, refunds=1),
        run(billing=1, delivery=1, refunds=0.4),
        policy={"metrics": {"correct": {"deterministic": True}}, "rules": rules},
    )


def test_the_rule_conforms():
    decisions = check_rule("worst_slice", **OPTIONS)
    assert (decisions["same"].state, decisions["worse"].state) == ("PASS", "FAIL")


def test_the_interval_method_conforms():
    check_interval("hoeffding")


def test_the_reporter_conforms():
    check_reporter("audit")


def test_a_rising_total_does_not_hide_a_slice():
    total, slices = gated().decisions
    assert (total.state, slices.state) == ("PASS", "FAIL")
    assert "refunds" in slices.explanation


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slices": "refunds"}, "one group"),
        ({"slices": "^(nothing)"}, "matches no case"),
        ({"margin": 5}, "under 1"),
        ({"margn": 0.1}, "Did you mean 'margin'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(OloproofError, match=message):
        gated(**options)


def test_the_audit_names_the_code_that_decided():
    lines = gated().render("audit").splitlines()
    assert {"gate BLOCK", "plugin worst_slice acme-gates 0.1.0"} <= set(lines)
