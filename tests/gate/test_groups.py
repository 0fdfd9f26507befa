"""Tags, and the rules and reports that read them."""

import pytest

from gate.support import changes, decided, policy, rows
from oloproof_core import OloproofError, compare

NO_WORSE = {"kind": "non_inferiority", "margin": 0.1}
TOPICS = ["billing"] * 60 + ["search"] * 100 + [""] * 40


def test_where_reads_one_group_and_by_decides_each():
    runs = changes(30, 170, 0, tag_topic=TOPICS)
    assert decided(runs, NO_WORSE | {"where": {"topic": "search"}}).support == 100
    assert decided(runs, NO_WORSE | {"where": {"topic": ["search", "billing"]}}).support == 160
    report = compare(*runs, policy=policy(NO_WORSE | {"by": "topic"}))
    assert [(d.where["topic"], d.state) for d in report.decisions] == [
        ([""], "PASS"),
        (["billing"], "FAIL"),
        (["search"], "PASS"),
    ]


def test_a_candidate_cannot_move_its_failures_to_another_group():
    before, after = changes(30, 170, 0, tag_topic=TOPICS)
    after = [row | {"tag_topic": "search"} for row in after]
    assert decided([before, after], NO_WORSE | {"where": {"topic": "billing"}}).state == "FAIL"


def test_groups_come_worst_first_and_hold_together():
    runs = changes(30, 170, 0, tag_topic=TOPICS)
    worst, *others = compare(*runs, by="topic").metrics[0].groups
    alone = decided(runs, NO_WORSE | {"where": {"topic": "billing"}}, confidence_level=1 - 0.05 / 3)
    assert (worst.value, worst.paired, worst.estimate, len(others)) == ("billing", 60, -0.5, 2)
    assert worst.bounds == pytest.approx(alone.bounds)


@pytest.mark.parametrize(
    ("option", "says"), [({"where": {"topic": "biling"}}, "billing"), ({"by": "topik"}, "topic")]
)
def test_a_misspelt_tag_or_value_is_refused(option, says):
    with pytest.raises(OloproofError, match=f"Did you mean '{says}'"):
        decided(changes(30, 170, 0, tag_topic=TOPICS), NO_WORSE | option)


def test_every_cases_change():
    runs = rows([1, [1], 0], tag_topic=["a", "", "b"]), rows([0, None, 1, 1])
    assert compare(*runs).changes().drop("criterion").rows() == [
        ("q000", 1, 0, -1, "a"),
        ("q001", 1, None, None, None),
        ("q002", 0, 1, 1, "b"),
        ("q003", None, 1, None, None),
    ]
