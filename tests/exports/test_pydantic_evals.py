"""Pydantic Evals' reports, edited into what else the tool writes."""

import pytest

from exports.support import read, save, stated, values
from oloproof_core import OloproofError, compare


def outcome(value, evaluator="Rubric", arguments=None, reason=None):
    return {"value": value, "reason": reason, "source": {"name": evaluator, "arguments": arguments}}


def report(folder, *cases, name="report.json"):
    cases = [{"name": f"c{n}", "inputs": n} | case for n, case in enumerate(cases)]
    return save(folder, {"name": "run", "cases": cases, "failures": []}, name)


def test_a_failed_evaluator_leaves_all_its_results_unscored(tmp_path):
    run = read(
        report(
            tmp_path,
            {"scores": {"stars": outcome(0.5)}, "assertions": {"own": outcome(True, "Contains")}},
            {"evaluator_failures": [{"name": "Rubric", "source": {"name": "Rubric"}}]},
        )
    )
    assert set(run.criteria) == {"stars", "own"}
    assert values(run, "stars") == {"c0": [0.5], "c1": [None]}
    assert values(run, "own") == {"c0": [True]}


def test_an_outage_that_an_evaluator_caught_is_no_zero(tmp_path):
    reasons = ["RateLimitError: SECRET-CONTENT", "The answer has an error."]
    cases = [{"scores": {"stars": outcome(0, reason=reason)}} for reason in reasons]
    assert values(read(report(tmp_path, *cases)), "stars") == {"c0": [None], "c1": [0]}


def test_repeats_are_tries_and_cases_with_one_input_stay_apart(tmp_path):
    scored = {"inputs": "same", "scores": {"stars": outcome(1)}}
    cases = [
        scored | {"name": f"Case {n} [{k}/2]", "source_case_name": f"Case {n}", "metadata": n}
        for n in (1, 2)
        for k in (1, 2)
    ]
    assert list(values(read(report(tmp_path, *cases)), "stars").values()) == [[1, 1], [1, 1]]


def test_the_judge_and_its_rubric_are_kept(tmp_path):
    assert stated(read("pydantic_evals/before.json"), "llmjudge_pass", "judge") == {
        "function:judge-1"
    }
    files = [
        report(tmp_path, {"assertions": {"ok": outcome(True, "LLMJudge", given)}}, name=f"{n}.json")
        for n, given in enumerate([["strict"], {"rubric": "strict", "score": {}}, ["loose"]])
    ]
    assert compare(*files[:2], judges=None).metrics[0].paired == 1
    with pytest.raises(OloproofError, match="rubric"):
        compare(*files[1:], judges=None)


@pytest.mark.parametrize(("given", "scale"), [({}, (1, 5)), ({"score_range": [0, 10]}, (0, 10))])
def test_geval_states_its_scale(tmp_path, given, scale):
    run = read(report(tmp_path, {"scores": {"g": outcome(1, "GEval", {"criteria": "x"} | given)}}))
    assert (run.criteria["g"].low, run.criteria["g"].high) == scale
