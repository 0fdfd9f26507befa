from uuid import uuid4

import pytest

from .loopback import CONTENT, ago


@pytest.fixture
def tool():
    return "langsmith"


def test_booleans_are_verdicts_and_numbers_are_scores(service, recipe):
    for case, verdict in [("q1", True), ("q2", False)]:
        run = service.run(case)
        service.feedback(run, "correct", verdict)
        service.feedback(run, "overlap", float(verdict))
        service.feedback(run, "mixed", verdict and 0.5)
    assert recipe.values("--scale", "0", "1") == {
        "correct": {"q1": ["pass"], "q2": ["fail"]},
        "overlap": {"q1": [1], "q2": [0]},
        "mixed": {"q1": [0.5], "q2": [0]},
    }
    assert recipe.values("--skip", "mixed", "--pass-fail", "overlap") == {
        key: {"q1": ["pass"], "q2": ["fail"]} for key in ["correct", "overlap"]
    }
    assert "besides 0 and 1" in recipe.refusal("--pass-fail", "mixed")


def test_where_a_scale_comes_from(service, recipe):
    run = service.run("q1")
    for key in ["bounded", "categories", "half-bounded", "overridden"]:
        service.feedback(run, key, 2)
    service.config("bounded", min=1, max=5)
    service.config("categories", type="categorical", categories=[{"value": 2}, {"value": -2}])
    service.config("half-bounded", min=0)
    service.config("overridden", min=1, max=5)
    assert "'half-bounded' has no scale. Add --scale" in recipe.refusal()
    assert "'half-bounded' has scores outside 0 to 1" in recipe.refusal("--scale", "0", "1")
    assert recipe.scales("--scale", "0", "10", "--scale-of", "overridden", "0", "3") == {
        "bounded": (1, 5),
        "categories": (-2, 2),
        "half-bounded": (0, 10),
        "overridden": (0, 3),
    }


def test_direction_comes_from_the_config(service, recipe):
    service.case("q1", quality=0.5, toxicity=0.5)
    service.config("toxicity", lower_is_better=True, min=0, max=1)
    assert recipe.column("better") == {"quality": None, "toxicity": "lower"}


def test_an_evaluator_error_is_unscored(service, recipe):
    service.case("q1", correct=True)
    service.feedback(service.run("q2"), "correct", None, extra={"error": True})
    run = service.run("q3")
    service.feedback(run, "correct", False, extra={"error": True})
    service.feedback(run, "broken", None, extra={"error": True})
    assert recipe.values("--pass-fail", "broken") == {
        "correct": {"q1": ["pass"], "q2": [None], "q3": [None]},
        "broken": {"q1": [None], "q2": [None], "q3": [None]},
    }


def test_stale_runs_and_feedback_are_ignored(service, recipe):
    run = service.case("q1", quality=0.75)
    service.runs = [{**run, "status": "PENDING"}, run, {**run, "status": "PENDING"}]
    service.feedback(run, "quality", 0.25, modified_at=ago(minutes=50))
    service.entries.append({**service.entries[0], "score": 0, "modified_at": ago(minutes=40)})
    assert recipe.values() == {"quality": {"q1": [0.75]}}


def test_text_annotations_and_preferences_are_left_out(service, recipe):
    run = service.case("q1", quality=0.75)
    service.feedback(run, "quality", 0, feedback_source={"type": "app"}, modified_at=ago())
    service.feedback(run, "reviewed", True, feedback_source={"type": "app"})
    service.feedback(run, "topic", None, value=CONTENT)
    service.feedback(run, "remark", None)
    service.feedback(run, "preferred", 1, comparative_experiment_id=str(uuid4()))
    assert recipe.values() == {"quality": {"q1": [0.75]}, "reviewed": {"q1": ["pass"]}}
    for key in ["quality", "topic", "remark", "preferred"]:
        assert f"'{key}'" in recipe.messages


def test_a_failed_run_without_its_example_still_counts(service, recipe):
    service.case("q1", quality=1.0)
    run = service.case(None, crashed=True)
    assert recipe.values() == {"quality": {"q1": [1], f"run-{run['id']}": [None]}}
    assert "no example" in recipe.messages


def test_runs_older_than_their_experiment(service, recipe):
    service.feedback(service.run("q1", start_time=ago(days=200)), "correct", True)
    assert recipe.values() == {"correct": {"q1": ["pass"]}}


def test_several_pages_of_feedback(service, recipe):
    scores = {f"check{number}": 0.5 for number in range(130)}
    service.case("q1", **scores)
    assert recipe.values() == {key: {"q1": [0.5]} for key in scores}
    service.fault = lambda request: request.get("offset") == "100" and 503
    assert "HTTP 503" in recipe.refusal()


def test_a_tracing_project(service, recipe):
    service.experiment["reference_dataset_id"] = None
    assert "tracing project" in recipe.refusal()


def test_a_cursor_that_never_advances(service, recipe):
    service.stuck_cursor = True
    assert "same page twice" in recipe.refusal()


def test_feedback_with_no_score_and_no_error_does_not_apply(service, recipe):
    service.case("q1", correct=True)
    service.case("declined", correct=None)
    service.case("crashed", crashed=True, correct=None)
    assert recipe.values() == {"correct": {"q1": ["pass"], "crashed": [None]}}
    assert "does not apply to 1 case" in recipe.messages


def test_labels_take_their_configs_values(service, recipe):
    categories = [{"label": "good", "value": 3}, {"label": "bad", "value": 1}]
    service.config("grade", type="categorical", categories=categories)
    for case, label in [("q1", "good"), ("q2", "bad"), ("q3", CONTENT)]:
        service.feedback(service.run(case), "grade", None, value=label)
    assert recipe.values() == {"grade": {"q1": [3], "q2": [1], "q3": [None]}}
    assert "counts as unscored" in recipe.messages


def test_fewer_runs_than_the_experiment_has(service, recipe):
    service.case("q1", quality=1.0)
    service.experiment["run_count"] = 2
    assert "1 of 2 runs" in recipe.refusal()


def test_runs_that_were_never_made_are_unscored(service, recipe):
    for case in ["q1", "q1", "q2"]:
        service.case(case, quality=1.0)
    service.experiment["extra"] = {"metadata": {"num_repetitions": 2}}
    service.experiment["experiment_progress"] = {"expected_run_count": 6}
    assert recipe.values() == {
        "quality": {"q1": [1, 1], "q2": [1, None], "not-run-1": [None, None]}
    }


def test_summaries_and_feedback_on_child_runs_are_named(service, recipe):
    service.case("q1", quality=1.0)
    service.experiment["feedback_stats"] = {"quality": {"n": 1}, "retrieval": {"n": 1}}
    service.experiment["session_feedback_stats"] = {"f1": {"n": 1}}
    assert recipe.values() == {"quality": {"q1": [1]}}
    assert [line.split("'")[1] for line in recipe.messages.splitlines()] == ["f1", "retrieval"]


@pytest.mark.parametrize(
    "flags",
    [
        "--scale 0 1 --scale 0 5",
        "--scale-of quality 0 1 --scale-of quality 0 5",
        "--scale-of quality 0 1 --pass-fail quality",
    ],
)
def test_scales_that_contradict_each_other(service, recipe, flags):
    assert recipe.run(*flags.split()) == 2
    assert service.requests == []
