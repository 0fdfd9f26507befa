import json
import re
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import oloproof_core as core

NO_WORSE = {
    "require_validated_evaluators": False,
    "rules": [{"id": "ok", "kind": "non_inferiority", "metric": "faithfulness", "margin": 0.05}],
}


def test_the_result_is_what_the_command_prints(oloproof, example):
    printed = oloproof(
        "scores", "import", "before.csv", "after.csv", "--policy", "release.yaml", "--json"
    ).out
    report = core.compare("before.csv", example / "after.csv", policy="release.yaml")
    assert report.model_dump(mode="json") == json.loads(printed)
    assert core.Report.model_validate_json(printed) == report


def test_frames_and_rows_give_the_files_metrics(example):
    expected = core.compare("before.csv", "after.csv").metrics
    before, after = pd.read_csv("before.csv"), pl.read_csv("after.csv")
    assert core.compare(before, after).metrics == expected
    assert core.compare(before.to_dict("records"), after.iter_rows(named=True)).metrics == expected


def test_nothing_is_written_without_a_store(example):
    before = set(example.iterdir())
    core.compare("before.csv", "after.csv", policy="release.yaml")
    assert set(example.iterdir()) == before
    store = core.RunStore("memory")
    core.compare("before.csv", "after.csv", store=store, names=["old", "new"])
    assert [run.name for run in store.list()] == ["old", "new"]


def test_the_assertion_explains_a_blocked_gate(example):
    core.compare("before.csv", "after.csv", policy=NO_WORSE).assert_allowed()
    with pytest.raises(
        AssertionError, match=r"blocked by score-went-up \(evaluator_not_validated\)"
    ):
        core.compare("before.csv", "after.csv", policy="release.yaml").assert_allowed()
    with pytest.raises(AssertionError, match="no policy"):
        core.compare("before.csv", "after.csv").assert_allowed()


def test_a_notebook_shows_a_table_in_which_names_stay_text():
    html = core.compare([{"case_id": "a", "criterion": "<i>m</i>", "passed": True}])._repr_html_()
    assert "<table>" in html
    assert "&lt;i&gt;m" in html
    assert "<i>" not in html


@pytest.mark.parametrize(
    ("scores", "phrase"),
    [
        (7, "expected a path"),
        ([], "no rows"),
        ([("a", "m", True)], "row 1: expected an object"),
        (
            pd.DataFrame({"case_id": ["a"], "criterion": ["m"], "passed": [1], "prompt": ["x"]}),
            "'prompt'",
        ),
        (pl.DataFrame({"case_id": [["a"]], "criterion": ["m"], "passed": [1]}), "plain text"),
    ],
)
def test_bad_input_is_an_oloproof_error(scores, phrase):
    with pytest.raises(core.OloproofError, match=phrase):
        core.compare(scores)


def test_every_public_name_loads():
    assert all(getattr(core, name) is not None for name in core.__all__)


def test_a_plain_comparison_imports_no_code_for_labels_amounts_or_other_formats(example):
    """Start-up is most of a small run, so what it does not need must stay unloaded."""
    script = (
        "import sys; from oloproof_core import compare;"
        "print(compare('before.csv', 'after.csv', policy='release.yaml'), file=sys.stderr);"
        "print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    unneeded = "scipy|tabulate|msgspec|jinja2|labels|judges.events|quantiles|workbook|ranking"
    assert "oloproof_core.gate.decide" in done.stdout.split()
    assert re.findall(unneeded, done.stdout) == []
