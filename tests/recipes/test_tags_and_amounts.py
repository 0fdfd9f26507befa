"""Each hosted recipe reads the app's amounts, never the judge's, and tags on request."""

from datetime import datetime, timedelta

import pytest

from .loopback import CONTENT

METADATA = {"topic": "billing", "question": f"Is it {CONTENT}?"}
AMOUNTS = ("--amount", "latency", "--amount", "cost", "--amount", "tokens")


@pytest.fixture(params=["braintrust", "langsmith", "langfuse"])
def tool(request):
    return request.param


def on_braintrust(service, root):
    def child(parent, kind, **metrics):
        return service.span(
            root_span_id=root["root_span_id"],
            span_parents=[parent["span_id"]],
            span_attributes={"type": kind},
            metrics=metrics,
        )

    root |= {"metadata": METADATA, "metrics": {"start": 100, "end": 109}}
    child(child(root, "task", start=100, end=102), "llm", tokens=30, estimated_cost=0.5)
    child(child(root, "score"), "llm", tokens=900, estimated_cost=9)


def on_langsmith(service, run):
    run |= {"latency_seconds": 2, "total_cost": 0.5, "total_tokens": 30}
    run["metadata"] = {f"ls_example_{key}": value for key, value in METADATA.items()}


def on_langfuse(service, item):
    end = datetime.fromisoformat(item["startTime"]) + timedelta(seconds=2)
    item |= {"endTime": end.isoformat(), "experimentItemMetadata": METADATA}
    for name, parent, kind, cost, tokens in [
        (item["id"], "run", "SPAN", 0, 0),
        ("app", item["id"], "GENERATION", 0.5, 30),
        ("evaluator", item["id"], "EVALUATOR", 0, 0),
        ("judge", "evaluator", "GENERATION", 9, 900),
        ("beside", "run", "GENERATION", 9, 900),
    ]:
        service.observations.append(
            {key: item[key] for key in ("traceId", "startTime", "endTime")}
            | {"id": name, "parentObservationId": parent, "type": kind, "projectId": "p1"}
            | {"totalCost": cost, "usageDetails": {"total": tokens}}
        )


@pytest.fixture
def measured(tool, service):
    measure = {"braintrust": on_braintrust, "langsmith": on_langsmith, "langfuse": on_langfuse}
    for case, crashed in [("q1", False), ("q2", True)]:
        measure[tool](service, service.case(case, crashed=crashed, quality=0.5))


def test_amounts_are_the_apps_and_read_only_on_request(measured, recipe):
    quality = {"quality": {"q1": [0.5], "q2": [None]}}
    assert recipe.values() == quality
    assert recipe.values(*AMOUNTS, "--judge", "judge-1") == quality | {
        name: {"q1": [amount], "q2": [None]}
        for name, amount in [("latency", 2), ("cost", 0.5), ("tokens", 30)]
    }


def test_a_tag_is_read_and_a_sentence_is_hashed(measured, recipe):
    rows = recipe.rows("--tag", "topic", "--tag", "question")
    assert {row["tag_topic"] for row in rows} == {"billing"}
    assert all(row["tag_question"].startswith("h") for row in rows)


def test_what_the_experiment_lacks_is_an_error(service, recipe):
    service.case("q1", quality=0.5)
    assert "records no cost" in recipe.refusal("--amount", "cost")
    assert "'topic'" in recipe.refusal("--tag", "topic")
