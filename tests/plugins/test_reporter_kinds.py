"""A reporter writes only the kinds of criterion that it lists."""

import pytest

from oloproof_core import OloproofError
from oloproof_core.testing import check_reporter
from reporters.support import moved, reported, run_of

CODE = """
{kinds}

@hookimpl
def oloproof_report(report):
    return f"up to {{report.metrics[0].upper:.1f}}"
"""


@pytest.mark.parametrize("kind", ["amount", "preference"])
def test_a_kind_that_it_does_not_list_is_refused_by_name(install, kind):
    install("reporter", "acme", CODE.format(kinds=""))
    check_reporter("acme")
    assert reported(moved()).render("acme") == "up to 0.0"
    with pytest.raises(OloproofError, match=f"reporter 'acme'.*'{kind}' in its `kinds`"):
        reported([run_of([1, 0], kind)]).render("acme")


def test_the_check_tries_the_kinds_that_it_lists(install):
    install("reporter", "acme", CODE.format(kinds="kinds = ('pass_fail', 'score', 'amount')"))
    with pytest.raises(AssertionError, match="TypeError"):
        check_reporter("acme")
