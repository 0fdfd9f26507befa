import pytest

from oloproof_core import OloproofError, compare
from oloproof_core.testing import check_rule


def test_the_rule_conforms_and_decides():
    decisions = check_rule("minimum_gain", gain="10%")
    assert decisions["better"].state == "PASS"
    assert decisions["same"].state == "FAIL"
    assert decisions["one_case"].state == "INSUFFICIENT_EVIDENCE"


def test_a_gain_wider_than_the_scale_is_refused():
    rows = [{"case_id": "refund", "criterion": "correct", "passed": True}]
    rule = {"id": "gain", "kind": "minimum_gain", "metric": "correct", "gain": 5}
    with pytest.raises(OloproofError, match="between 0 and 1"):
        compare(rows, rows, policy={"rules": [rule]})
