"""Deleting or loosening a check is no gain, and an honest change of checks has a way through."""

import pytest

from exports import test_deepeval as deepeval
from exports import test_inspect as inspect
from exports import test_lm_eval as lm_eval
from exports import test_mlflow as mlflow
from exports import test_pydantic_evals as pydantic
from exports.support import read, save, save_lines
from exports.test_deepeval_meaning import geval
from exports.test_promptfoo import in_a_set, outcome, row
from oloproof_core import OloproofError, RunStore, compare, write_scores

KEPT = outcome("contains", 1, value="x", metric="kept")


def policy(metric, **more):
    rule = {"id": "r", "metric": metric, "kind": "superiority"}
    return {"rules": [rule], "require_validated_evaluators": False} | more


def promptfoo(folder, name, *of_first):
    rows = [row("a", KEPT, *of_first), row("b", KEPT, outcome("equals", 1, value="42"))]
    return save_lines(folder, rows, f"{name}.jsonl")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([outcome("equals", 0, value="42")], []),
        ([outcome("llm-rubric", 0, value="Is right")], []),
        ([outcome("javascript", 0, value="f()")], [outcome("javascript", 1, value="true")]),
        ([outcome("regex", 0, value="a")], [outcome("regex", 1, value="a", weight=0)]),
        ([outcome("python", 0, config={"most": 1})], [outcome("python", 1, config={"most": 9})]),
        ([], [outcome("llm-rubric", 1, value="Is right", provider="judge")]),
    ],
)
def test_a_rule_on_the_whole_test_is_refused_and_other_rules_decide(tmp_path, before, after):
    write_scores(read(promptfoo(tmp_path, "before", *before)), tmp_path / "before.csv")
    (store := RunStore("memory")).save(read(promptfoo(tmp_path, "after", *after)))
    pair = tmp_path / "before.csv", store.get("after")
    with pytest.raises(OloproofError, match="case 'a' of 'test_passed'"):
        compare(*pair, policy=policy("test_passed"), judges=None)
    for given in (policy("kept"), None):
        report = compare(*pair, policy=given, judges=None)
        assert "test_passed" in report.not_compared
        assert "test_passed" not in [metric.criterion for metric in report.metrics]


def test_the_ways_through_that_the_refusal_names(tmp_path):
    added = outcome("is-json", 1)
    before, after = promptfoo(tmp_path, "before"), promptfoo(tmp_path, "after", added)
    with pytest.raises(OloproofError, match=r"Score the baseline again.*`exclude`"):
        compare(before, after, policy=policy("test_passed"), judges=None)
    again = promptfoo(tmp_path, "again", added)
    without = {"exclude": ["a"]}
    for baseline, more, paired in [
        (again, {}, 2),
        (before, without, 1),
        (before, {"metrics": {"test_passed": without}}, 1),
    ]:
        report = compare(baseline, after, policy=policy("test_passed", **more), judges=None)
        assert report.metric("test_passed").paired == paired
        assert {judge.status for judge in report.judges} == {"deterministic"}


def test_a_floor_reads_the_candidate_alone(tmp_path):
    pair = promptfoo(tmp_path, "before", outcome("is-json", 0)), promptfoo(tmp_path, "after")
    floor = {"rules": [{"id": "r", "metric": "test_passed", "max_failures": 0}]}
    report = compare(*pair, policy=floor, judges=None)
    assert report.gate.exit_code == 0
    assert report.not_compared == ["is_json", "test_passed"]
    assert "scored by other checks" in " ".join(report.render().split())


def test_a_rule_on_every_metric_does_not_pass_over_it(tmp_path):
    pair = promptfoo(tmp_path, "before", outcome("equals", 0)), promptfoo(tmp_path, "after")
    every = {"rules": [{"id": "r", "metric": "*", "kind": "no_regression"}]}
    with pytest.raises(OloproofError, match="other checks"):
        compare(*pair, policy=every, judges=None)


def test_reordered_and_renamed_assertions_are_the_same_checks(tmp_path):
    one, other = outcome("regex", 1, value="a"), outcome("is-json", 1)
    renamed = outcome("is-json", 1, metric="valid")
    pair = promptfoo(tmp_path, "before", one, other), promptfoo(tmp_path, "after", renamed, one)
    assert compare(*pair, judges=None).metric("test_passed").paired == 2


def _expecting(value):
    return {"assessment_name": "expected_response", "expectation": {"value": value}}


def _lm_eval(folder, text):
    metrics = [{"metric": "exact_match", "regexes_to_ignore": [text]}]
    results = {"results": {}, "configs": {"t": {"metric_list": metrics}}}
    save(folder, results, f"results_{lm_eval.TIME}.json")
    name = f"samples_t_{lm_eval.TIME}.jsonl"
    return save_lines(folder, [lm_eval.sample("d", exact_match=1)], name)


def _inspect(folder, target="42", **options):
    sample = inspect.sample("a", more={"target": target}, match="C")
    header = inspect.header(scorers=[{"name": "match", "options": options}])
    return save(folder, header | {"samples": [sample]})


def _deepeval(folder, metric, **more):
    return save(folder, {"testCases": [deepeval.case("a", metric, **more)]})


def _asserting(folder, *evaluator, **more):
    return pydantic.report(
        folder, {"assertions": {"ok": pydantic.outcome(True, *evaluator)}} | more
    )


EXPORTS = {
    "promptfoo variable": lambda folder, text: save_lines(
        folder, [row("a", outcome("equals", 1, value="{{ x }}"), test={"vars": {"x": text}})]
    ),
    "promptfoo set": lambda folder, text: save_lines(
        folder, [in_a_set("a", outcome("regex", 1, value=text))]
    ),
    "deepeval expected": lambda folder, text: _deepeval(
        folder, deepeval.metric("Exact Match", 1), expectedOutput=text
    ),
    "deepeval pattern": lambda folder, text: _deepeval(
        folder, deepeval.metric("Pattern Match", 1, verboseLogs=f"Pattern: {text} \n \nActual: a")
    ),
    "deepeval steps": lambda folder, text: save(
        folder, {"testCases": [geval(steps=text) | {"name": name} for name in "abc"]}
    ),
    "inspect target": _inspect,
    "inspect option": lambda folder, text: _inspect(folder, location=text),
    "lm-eval": _lm_eval,
    "pydantic argument": lambda folder, text: _asserting(folder, "Contains", [text]),
    "pydantic expected": lambda folder, text: _asserting(
        folder, "EqualsExpected", expected_output=text
    ),
    "ragas": lambda folder, text: save_lines(
        folder, [{"user_input": "q", "reference": text, "exact_match": 1}]
    ),
    "mlflow scorer": lambda folder, text: save_lines(
        folder, [mlflow.trace("a", mlflow.feedback(True, "regex_match", digest=text, kind="CODE"))]
    ),
    "mlflow expectation": lambda folder, text: save_lines(
        folder, [mlflow.trace("a", mlflow.feedback("yes", "correctness"), _expecting(text))]
    ),
}
BY_A_MODEL = {"deepeval steps", "mlflow expectation"}


@pytest.mark.parametrize("kind", EXPORTS)
def test_every_tool_that_holds_its_checks(tmp_path, kind):
    strict, same, loose = (read(EXPORTS[kind](tmp_path, text)) for text in ("a", "a", "b"))
    assert strict.id == loose.id
    metric = "set" if "set" in strict.criteria else next(iter(strict.criteria))
    standing = compare(strict, same, policy=policy(metric), judges=None).judges[0]
    assert (standing.status == "deterministic") == (kind not in BY_A_MODEL)
    with pytest.raises(OloproofError, match="other checks"):
        compare(strict, loose, policy=policy(metric), judges=None)


def test_steps_that_the_judge_wrote_for_each_case_are_no_checks(tmp_path):
    runs = [
        read(save(tmp_path, {"testCases": [geval(steps=s) | {"name": s[0]} for s in steps]}))
        for steps in (["a1", "b1", "c1"], ["a2", "b2", "c2"])
    ]
    assert compare(*runs, judges=None).metric("tone_geval").paired == 3


@pytest.mark.parametrize(
    ("name", "compares"),
    [("context", True), ("retrievedDocs", True), ("fact", False), ("expected_context", False)],
)
def test_a_rubric_may_quote_what_the_app_retrieved(tmp_path, name, compares):
    graded = outcome("llm-rubric", 1, value="Is faithful to {{ " + name + " }}")
    runs = [read(save_lines(tmp_path, [row("a", graded, test={"vars": {name: v}})])) for v in "xy"]
    if compares:
        assert compare(*runs, judges=None).not_compared == []
    else:
        with pytest.raises(OloproofError, match="another rubric"):
            compare(*runs, judges=None)
