"""MLflow's traces, edited into what else the tool writes."""

import json

import pandas as pd
import pytest

from exports.support import FILES, read, refusal, save_lines, stated, values
from oloproof_core import OloproofError, compare


def feedback(value, name="quality", run="r1", digest="d1", kind="LLM_JUDGE", error=None, **more):
    metadata = {"mlflow.assessment.sourceRunId": run, "mlflow.assessment.scorerDigest": digest}
    return {
        "assessment_name": name,
        "source": {"source_type": kind, "source_id": "judge-1"},
        "feedback": {"value": value, "error": error},
        "metadata": metadata,
    } | more


def trace(case, *assessments, **more):
    info = {"trace_location": {}, "tags": {"case_id": case}, "assessments": assessments}
    return {"info": info | {"request_preview": json.dumps({"q": case})} | more}


def test_traces_scored_twice_hold_two_runs(tmp_path):
    called = {"trace_metadata": {"mlflow.sourceRun": "r1"}}
    both = trace("a", feedback(0.2), feedback(0.9, run="r2"), **called)
    path = save_lines(tmp_path, [both, trace("b", state="ERROR", **called)])
    assert "one of: r1, r2" in refusal(path)
    assert values(read(path, select="r2"), "quality") == {"a": [0.9], "b": [None]}


def test_an_override_replaces_and_a_persons_own_feedback_stays_apart(tmp_path):
    wrong = feedback("yes", assessment_id="1", valid=False)
    right = feedback("no", run=None, kind="HUMAN", assessment_id="2", overrides="1")
    traces = [trace("a", wrong, right), trace("b", wrong, feedback("no", run=None, kind="HUMAN"))]
    run = read(save_lines(tmp_path, traces))
    assert values(run, "quality") == {"a": [False], "b": [None]}
    assert values(run, "quality_by_people") == {"b": [False]}


def test_a_failure_is_unscored_and_none_does_not_apply(tmp_path):
    other = feedback(True, "other", digest="d2")
    failed = feedback(None, "scorer", error={"error_code": "SCORER_ERROR"})
    traces = [trace("a", feedback(0.5), other), trace("b", failed), trace("c", other)]
    run = read(save_lines(tmp_path, traces))
    assert set(run.criteria) == {"quality", "other"}
    assert values(run, "quality") == {"a": [0.5], "b": [None]}
    assert values(run, "other") == {"a": [True], "c": [True]}


def test_feedback_on_several_chunks_is_averaged(tmp_path):
    run = read(save_lines(tmp_path, [trace("a", feedback("yes"), feedback("no"))]))
    assert values(run, "quality") == {"a": [0.5]}


def test_a_changed_scorer_is_refused(tmp_path):
    files = [save_lines(tmp_path, [trace("a", feedback(1, digest=d))], f"{d}.jsonl") for d in "xy"]
    with pytest.raises(OloproofError, match="rubric"):
        compare(*files, judges=None)


def test_inputs_cut_to_the_same_start_are_refused(tmp_path):
    cut = trace("", feedback(1), tags={}, request_preview='{"q": "SECRET-CONTENT...')
    assert "cut short" in refusal(save_lines(tmp_path, [cut, cut]))


def test_the_turns_of_a_conversation_are_one_cluster(tmp_path):
    traces = [
        trace(
            case, feedback(1), request_time=case, trace_metadata={"mlflow.trace.session": case[0]}
        )
        for case in ("a1", "a2", "b1")
    ]
    assert len(stated(read(save_lines(tmp_path, traces)), "quality", "cluster")) == 2


def test_every_form_gives_one_run(tmp_path):
    frame = pd.read_csv(FILES / "mlflow/before.csv")
    frame.drop(columns="trace").to_csv(tmp_path / "assessments.csv")
    forms = ["before.csv", "before.parquet", "traces_before.json", "sdk_before.jsonl"]
    paths = [tmp_path / "assessments.csv", *(f"mlflow/{name}" for name in forms)]
    for key in (None, "request"):
        assert len({read(path, case_id=key).id for path in paths}) == 1
    frame.drop(columns=["trace", "assessments"]).to_csv(tmp_path / "values.csv")
    assert "expectations" in refusal(tmp_path / "values.csv")
