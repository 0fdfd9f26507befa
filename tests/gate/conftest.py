import json

import pytest

from gate.support import on_disk
from oloproof_core import OloproofError, compare


@pytest.fixture(autouse=True)
def _away_from_any_judges_file(folder):
    """`compare` reads the working directory's record of judges."""


@pytest.fixture
def gated(oloproof):
    """The report from Python, once the command has given the same decisions and status."""

    def run(runs, settings):
        report = compare(*runs, policy=settings)
        result = oloproof("scores", "import", *on_disk(runs, settings), "--json")
        printed, expected = json.loads(result.out), report.model_dump(mode="json")
        assert result.code == report.gate.exit_code
        for decision in expected["decisions"]:
            decision["policy"] = "policy.yaml"
        assert (printed["decisions"], printed["gate"]) == (expected["decisions"], expected["gate"])
        return report

    return run


@pytest.fixture
def refused(oloproof, folder):
    """The command's message, once Python has refused too and nothing was stored."""

    def run(runs, settings):
        with pytest.raises(OloproofError):
            compare(*runs, policy=settings)
        result = oloproof("scores", "import", *on_disk(runs, settings))
        assert (result.code, result.out) == (2, "")
        assert "run_" not in oloproof("runs", "list").out
        return result.err

    return run
