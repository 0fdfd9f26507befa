"""A criterion is deterministic only if no run has it scored by a model."""

from itertools import permutations

import pytest

from exports.support import save_lines
from exports.test_promptfoo import outcome, row
from oloproof_core import OloproofError, RunStore, compare, read_run, write_scores

GRADERS = [
    *("llm-rubric", "g-eval", "factuality", "model-graded-closedqa", "moderation", "similar"),
    *("answer-relevance", "context-faithfulness", "context-recall", "context-relevance"),
    *("classifier", "select-best", "pi", "not-llm-rubric", "a-grader-of-the-future"),
]
DECLARED = {
    "metrics": {"test_passed": {"deterministic": True}},
    "rules": [{"id": "r", "metric": "test_passed", "min": 0.1}],
}


def forms(folder, type):
    rows = [row(f"case {n}", outcome(type, n % 2, metric="m")) for n in range(6)]
    raw = save_lines(folder, rows, f"{type}.jsonl")
    write_scores(run := read_run(raw), folder / f"{type}.csv")
    (store := RunStore("memory")).save(run)
    return {"raw": raw, "converted": folder / f"{type}.csv", "stored": store.get(run.id)}


def by_code(*inputs):
    """A move to a grader that gives scores, or to other checks, is refused outright."""
    try:
        report = compare(*inputs, judges=None)
    except OloproofError as error:
        assert any(why in str(error) for why in ("Score both", "same criteria", "other checks"))
        return set()
    return {judge.criterion for judge in report.judges if judge.status == "deterministic"}


@pytest.mark.parametrize("grader", GRADERS)
def test_a_move_to_a_model_grader(tmp_path, grader):
    before, after = forms(tmp_path, "equals"), forms(tmp_path, grader)
    assert by_code(after["converted"], before["stored"]) == set()
    for graded in after.values():
        assert by_code(before["raw"], graded) == set()
        assert by_code([before["raw"], graded]) == set()
        policy = {"metrics": {"m": {"deterministic": True}}, "rules": DECLARED["rules"]}
        for declared in (DECLARED, policy):
            with pytest.raises(OloproofError, match="code alone did not"):
                compare(graded, policy=declared, judges=None)


@pytest.mark.parametrize("form", ["raw", "stored"])
def test_an_export_that_does_not_say_so_vetoes_and_a_policy_may(tmp_path, form):
    pair = forms(tmp_path, "equals")["raw"], forms(tmp_path, "javascript")[form]
    assert by_code(*pair) == set()
    assert compare(pair[1], policy=DECLARED, judges=None).decisions[0].reason != (
        "evaluator_not_validated"
    )


def test_a_plain_scores_file_does_not_veto(tmp_path):
    found = forms(tmp_path, "equals")
    (store := RunStore("memory")).save(read_run(found["converted"], tool="acme"))
    for plain in (found["converted"], store.get("equals")):
        for pair in permutations([plain, found["raw"]]):
            assert by_code(*pair) == {"m", "test_passed"}
