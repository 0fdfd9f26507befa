"""A refusal repeats what the importer knew: why a metric is absent, and what would pair cases."""

import pytest

from exports.support import FILES, assert_no_content, read, save
from exports.test_inspect import header, sample
from oloproof_core import OloproofError, compare


def refused(*runs, **policy):
    with pytest.raises(OloproofError) as caught:
        compare(*runs, policy=policy or None, judges=None)
    assert_no_content(str(caught.value))
    return str(caught.value)


def floor(metric):
    return [{"id": "floor", "metric": metric, "min": 0.5}]


@pytest.fixture
def run_of(tmp_path):
    return lambda *samples: read(save(tmp_path, header() | {"samples": samples}))


def test_a_rule_on_a_metric_that_was_left_out_repeats_the_note(run_of):
    whole, off_scale = run_of(sample("a", s=1, t=1)), run_of(sample("a", s=1, t=4))
    for runs in ([off_scale], [whole, off_scale]):
        assert off_scale.notes[0] in refused(*runs, rules=floor("t"))
    compared = [{"id": "gain", "kind": "superiority", "metric": "t"}]
    assert off_scale.notes[0] in refused(off_scale, whole, rules=compared)


def test_runs_that_share_no_criterion_say_what_was_left_out(run_of):
    said = refused(run_of(sample("a", s=1, t=4)), run_of(sample("a", s=4, t=1)))
    assert "Left out s" in said and "Left out t" in said


def test_the_option_that_would_pair_two_files_is_named():
    files = [FILES / f"inspect/declared/choices_{side}.json" for side in ("before", "after")]
    assert "case_id='id' would pair them" in refused(*map(read, files))
    first, second = (read(file, case_id="id") for file in files)
    assert list(first.case_ids) == list(second.case_ids) == ["1", "2"]


def test_a_field_that_all_cases_share_is_not_offered(run_of):
    runs = [
        run_of(*(sample(name, s=1, more={"metadata": {"team": "x"}}) for name in names))
        for names in ("ab", "cd")
    ]
    assert "pick it with case_id='KEY'" in refused(*runs)


@pytest.mark.parametrize("metric", ["सटीकता", "ความแม่นยำ"])
def test_a_rule_can_name_a_metric_in_any_script(run_of, metric):
    report = compare(
        run_of(sample("a", **{metric: 1})), policy={"rules": floor(metric)}, judges=None
    )
    assert [decision.metric for decision in report.decisions] == [metric]
