import asyncio
import json

import pytest

from oloproof_core import hashed_id

from .loopback import CONTENT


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
        name: {case: [value, value] for case, value in zip(cases, values, strict=True)}
        for name, values in [("quality", [0.5, None, None, None]), ("exact", [1, None, 1, 1])]
    }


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
