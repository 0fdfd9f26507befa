import pytest

from oloproof_core import OloproofError, compare

from .loopback import CONTENT, ago


@pytest.fixture
def tool():
    return "langfuse"


def test_the_data_type_decides_the_kind(service, recipe):
    grades = service.config(
        categories=[{"label": CONTENT, "value": 3}, {"label": "no", "value": 1}]
    )
    for case, verdict in [("q1", True), ("q2", False)]:
        item = service.item(case)
        service.score(item, "correct", verdict)
        service.score(item, "overlap", float(verdict))
        service.score(item, "grade", CONTENT if verdict else "no", configId=grades)
        service.score(item, "topic", CONTENT)
        service.score(item, "remark", CONTENT, dataType="TEXT")
        service.score(item, "output", CONTENT, dataType="CORRECTION")
    assert recipe.values("--scale", "0", "1") == {
        "correct": {"q1": ["pass"], "q2": ["fail"]},
        "overlap": {"q1": [1], "q2": [0]},
        "grade": {"q1": [3], "q2": [1]},
    }
    for name in ["topic", "remark", "output"]:
        assert f"left out '{name}'" in recipe.messages
    assert recipe.values("--skip", "grade", "--pass-fail", "overlap") == {
        name: {"q1": ["pass"], "q2": ["fail"]} for name in ["correct", "overlap"]
    }
    assert "besides 0 and 1" in recipe.refusal("--pass-fail", "grade")


def test_where_a_scale_comes_from(service, recipe):
    item, one_to_five = service.item("q1"), service.config(minValue=1, maxValue=5)
    service.score(item, "bounded", 2, configId=one_to_five)
    service.score(item, "half-bounded", 2, configId=service.config(minValue=0))
    service.score(item, "overridden", 2, configId=one_to_five)
    assert "'half-bounded' has no scale. Add --scale" in recipe.refusal()
    assert "'half-bounded' has scores outside 0 to 1" in recipe.refusal("--scale", "0", "1")
    assert recipe.scales("--scale", "0", "10", "--scale-of", "overridden", "0", "3") == {
        "bounded": (1, 5),
        "half-bounded": (0, 10),
        "overridden": (0, 3),
    }


def test_configs_that_disagree(service, recipe):
    for case, high in [("q1", 5), ("q2", 10)]:
        config = service.config(minValue=0, maxValue=high)
        service.score(service.item(case), "quality", 2, configId=config)
    assert "different scales" in recipe.refusal("--scale", "0", "10")


def test_more_scores_than_an_item_embeds(service, recipe):
    service.page_size = 100
    item = service.item("q1")
    for number in range(60):
        service.score(item, f"check{number}", True)
    assert recipe.values() == {f"check{number}": {"q1": ["pass"]} for number in range(60)}


def test_an_experiment_that_began_before_since(service, recipe):
    service.case("early", days_old=10, quality=0.0)
    service.case("late", quality=1.0)
    recipe.arguments[1] = ago(days=5)
    assert f"Use {ago(days=10)[:10]} as SINCE" in recipe.refusal()
    recipe.arguments[1] = ago(days=10)[:10]
    assert recipe.values() == {"quality": {"early": [0], "late": [1]}}


def test_an_experiment_that_ended_before_since(service, recipe):
    service.case("q1", days_old=10, quality=1.0)
    recipe.arguments[1] = ago(days=5)
    assert "earlier SINCE" in recipe.refusal()


def test_experiments_that_share_a_name_are_told_apart_by_id(service, recipe):
    service.case("q1", quality=1.0)
    service.case("q2", quality=0.5)["experimentId"] = "e2"
    assert "'e1', 'e2'" in recipe.refusal()
    recipe.arguments[0] = "e2"
    assert recipe.values() == {"quality": {"q2": [0.5]}}


def test_stale_items_and_scores_are_ignored(service, recipe):
    item = service.case("q1", quality=0.75)
    service.score(item, "quality", 0.25, updatedAt=ago(minutes=50))
    service.scores.append({**service.scores[0], "value": 0, "updatedAt": ago(minutes=40)})
    crashed = service.case("q2", crashed=True, quality=0.0)
    service.items += [item, {**crashed, "level": "DEFAULT", "endTime": None}]
    assert recipe.values() == {"quality": {"q1": [0.75], "q2": [None]}}


def test_a_criterion_keeps_to_one_kind_of_grader(service, recipe):
    item = service.item("q1")
    service.score(item, "correct", True, subject={"kind": "trace", "id": item["traceId"]})
    service.score(item, "correct", False, source="ANNOTATION")
    service.score(item, "correct", False, step="retrieval")
    service.score(item, "relevant", True, step="retrieval")
    service.score(item, "reviewed", True, source="ANNOTATION")
    assert recipe.values() == {
        name: {"q1": ["pass"]} for name in ["correct", "relevant", "reviewed"]
    }
    assert "'correct'" in recipe.messages
    service.score(item, "relevant", False, step="second-retrieval")
    assert "'relevant' scores several steps" in recipe.refusal()


def test_fewer_items_than_the_experiment_has(service, recipe):
    service.case("q1", quality=0.0)
    service.case("q2", quality=1.0)
    service.items_withheld = 1
    assert "1 of 2 items" in recipe.refusal()


def test_a_cursor_that_never_advances(service, recipe):
    service.stuck_cursor = True
    assert "same page twice" in recipe.refusal()


def test_local_items_that_share_an_input_but_differ(service, recipe):
    for expected, context in [("yes", 1), ("yes", 1), ("yes", 2), (CONTENT, 1)]:
        item = service.case("same-input", quality=1.0)
        item.update(expectedOutput=expected, experimentItemMetadata={"context": context})
    service.case("alone", quality=1.0)["expectedOutput"] = CONTENT
    cases = recipe.values()["quality"]
    assert sorted(map(len, cases.values())) == [1, 1, 1, 2]
    assert "alone" in cases
    clusters = [row["cluster"] for row in recipe.rows() if row["cluster"]]
    assert clusters == clusters[:1] * 3


def test_content_is_not_downloaded_for_a_datasets_items(service, recipe):
    service.experiment["datasetId"] = "d1"
    service.case("q1", quality=1.0)
    service.case("q1", quality=0.0)
    assert recipe.values() == {"quality": {"q1": [1, 0]}}
    assert not any("io" in request.get("fields", "").split(",") for request in service.requests)


def test_a_pair_graded_by_two_versions_of_an_evaluator_is_refused(service, recipe, tmp_path):
    score = service.score(service.item("q1"), "correct", True, source="EVAL")
    for name, version in [("first", "v1"), ("again", "v1"), ("reworded", "v2")]:
        score["metadata"] = {"evaluator_version_id": version, "job_execution_id": name}
        recipe.out = tmp_path / f"{name}.csv"
        assert recipe.run() == 0
    assert compare("first.csv", "again.csv").metric("correct").paired == 1
    with pytest.raises(OloproofError, match="rubric"):
        compare("first.csv", "reworded.csv")


def test_a_score_of_the_whole_experiment_is_named(service, recipe):
    item = service.case("q1", quality=1.0)
    service.score(item, "f1", 0.5, subject={"kind": "experiment", "id": "e1"})
    service.experiment["scores"] = [service.scores.pop()]
    assert recipe.values() == {"quality": {"q1": [1]}}
    assert "left out 'f1'" in recipe.messages
