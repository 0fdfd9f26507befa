import asyncio
import json

import pytest

from oloproof_core import hashed_id

from .loopback import CONTENT, ago


@pytest.fixture
def tool():
    return "braintrust"


def test_spans_that_the_real_eval_logs(service, recipe):
    from braintrust import Evaluator, Score, framework, logger, test_helpers

    def task(question):
        if "crash" in question:
            raise RuntimeError(CONTENT)
        return question

    def grade(input, output, expected):
        if "judge fails" in output:
            raise RuntimeError(CONTENT)
        return Score(name="quality", score=None if "skip" in output else 0.5)

    def exact(input, output, expected):
        return 1

    questions = [f"{CONTENT} {kind}" for kind in ["fine", "crash", "judge fails", "skip"]]
    evaluator = Evaluator(
        project_name="support",
        eval_name="after",
        experiment_name="after",
        metadata=None,
        data=[{"input": question} for question in questions],
        task=task,
        scores=[grade, exact],
        trial_count=2,
        error_score_handler=framework.default_error_score_handler,
    )
    with logger._internal_with_memory_background_logger() as memory:
        experiment = test_helpers.init_test_exp("after", "support")
        asyncio.run(framework._run_evaluator_internal(experiment, evaluator, None, []))
        spans = json.loads(json.dumps(memory.pop()))
    logger._internal_reset_global_state()
    recipe.capture.readouterr()
    for span in spans:
        span["span_attributes"].pop("exec_counter")  # Not in the reply's type.
        service.span(**span)

    assert {"grade": 0, "exact": 0} in [span.get("scores") for span in spans]
    cases = [hashed_id(question) for question in questions]
    assert recipe.values() == {
        name: {case: [value, value] for case, value in zip(cases, values, strict=False)}
        for name, values in [("quality", [0.5, None, None]), ("exact", [1, None, 1, 1])]
    }
    assert "'quality' does not apply to 1 case" in recipe.messages


def test_a_stale_version_of_a_span_is_ignored(service, recipe):
    root = service.root("q1")
    current = service.scorer(root, "quality", {"quality": 0.75})
    service.spans += [{**current, "_xact_id": "999", "scores": {"quality": 0}}, root]
    assert recipe.values() == {"quality": {"q1": [0.75]}}


def test_scores_are_gathered_from_the_whole_trace(service, recipe):
    root = service.root("q1", scores={"manual": 1})
    service.scorer(root, "step", {"step": 0.25})
    service.scorer(root, "step", {"step": 0.75})
    assert recipe.values() == {"manual": {"q1": [1]}, "step": {"q1": [0.5]}}


def test_a_scorer_that_always_fails_is_unscored(service, recipe):
    root = service.root("q1", scores={"broken": 0}, metadata={"scorer_errors": {"broken": CONTENT}})
    service.scorer(root, "quality", {"quality": 1})
    assert recipe.values() == {"broken": {"q1": [None]}, "quality": {"q1": [1]}}


def test_without_a_dataset_row_the_input_identifies_a_case(service, recipe):
    picture = {
        "type": "braintrust_attachment",
        "filename": f"{CONTENT}.png",
        "content_type": "image/png",
        "key": "k1",
    }
    earlier = {"object_type": "experiment", "object_id": "e0", "id": "row-of-that-experiment"}
    service.root(None, input={"a": CONTENT, "b": 1}, scores={"quality": 0})
    service.root(None, input={"b": 1, "a": CONTENT}, scores={"quality": 1}, origin=earlier)
    service.root(None, input=[picture], scores={"quality": 0.5})
    assert recipe.values() == {
        "quality": {hashed_id({"a": CONTENT, "b": 1}): [0, 1], hashed_id([picture]): [0.5]}
    }


def test_a_trace_with_nothing_to_identify_it(service, recipe):
    service.root(None, input=None, scores={"quality": 1})
    assert "no input" in recipe.refusal()


def test_a_trace_without_its_root(service, recipe):
    service.case("q1", quality=1)
    service.spans.remove(service.case("q2", quality=0))
    assert "no root span" in recipe.refusal()


def model_call(service, parent, **fields):
    return service.span(
        root_span_id=parent["root_span_id"],
        span_parents=[parent["span_id"]],
        **{"span_attributes": {"name": "chat", "type": "llm"}, **fields},
    )


def test_a_judges_outage_is_neither_zero_nor_a_skip(service, recipe):
    def scorer(case, score=0, **fields):
        return service.scorer(service.root(case), "quality", {"quality": score}, **fields)

    scorer("raised", error=CONTENT)
    scorer("reported", output={"score": 0, "error": CONTENT})
    wrapper = model_call(service, scorer("caught"), span_attributes={"type": "function"})
    model_call(service, wrapper, error=CONTENT)
    model_call(service, scorer("caught-as-null", None), error=CONTENT)
    retried = scorer("retried")
    model_call(service, retried, error=CONTENT)
    model_call(service, retried)
    model_call(service, service.root("own-call-failed", scores={"quality": 0}), error=CONTENT)
    unscored = {case: [None] for case in ["raised", "reported", "caught", "caught-as-null"]}
    assert recipe.values() == {"quality": {**unscored, "retried": [0], "own-call-failed": [0]}}


def test_a_case_is_left_out_only_if_every_trial_was_skipped(service, recipe):
    for case, score in [("q1", None), ("q1", None), ("q2", None), ("q2", 1)]:
        service.case(case, quality=score, unused=None)
    assert recipe.values() == {"quality": {"q2": [None, 1]}}
    assert "'unused' does not apply to 2 cases" in recipe.messages


def test_one_input_with_two_expected_answers_is_two_cases(service, recipe):
    for expected, score in [("yes", 1), ("no", 0), ("yes", 0.5)]:
        service.root(None, expected=expected, scores={"quality": score})
    cases = recipe.values()["quality"]
    assert sorted(cases.values()) == [[0], [1, 0.5]]
    service.spans[1]["created"] = ago(days=1)
    assert recipe.values()["quality"] == cases


def test_a_new_version_of_a_saved_prompt_is_another_rubric(service, recipe):
    prompt = {"id": "p1", "version": "1", "variables": {"output": CONTENT}}
    scorer = service.scorer(service.root("q1"), "quality", {"quality": 1})
    model_call(service, scorer, metadata={"prompt": prompt})
    first = recipe.column("rubric")
    prompt["variables"] = {"output": "another answer"}
    assert recipe.column("rubric") == first
    prompt["version"] = "2"
    assert recipe.column("rubric") != first


def test_a_classification_is_named(service, recipe):
    service.root("q1", scores={"quality": 1}, classifications={"topic": [{"id": CONTENT}]})
    assert recipe.values() == {"quality": {"q1": [1]}}
    assert "left out 'topic'" in recipe.messages


def test_cases_that_differ_only_in_metadata(service, recipe):
    for tier, score in [(CONTENT, 1), ("free", 0)]:
        service.root(None, metadata={"tier": tier}, scores={"quality": score})
    assert list(recipe.values()["quality"].values()) == [[1, 0]]
    assert "--case-id KEY" in recipe.messages
    assert recipe.values("--case-id", "tier") == {
        "quality": {hashed_id(CONTENT): [1], hashed_id("free"): [0]}
    }
    assert "no 'teir'" in recipe.refusal("--case-id", "teir")
