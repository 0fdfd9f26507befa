"""DeepEval's files are read as DeepEval meant them, whichever release wrote them."""

import pytest

from exports.support import (
    CONTENT,
    FILES,
    case_ids,
    load,
    noted,
    read,
    refusal,
    save,
    stated,
    values,
)
from exports.test_deepeval import case, metric
from oloproof_core import OloproofError, compare, hashed_id


@pytest.fixture
def export(tmp_path):
    return lambda *cases, name="run.json": save(tmp_path, {"testCases": cases}, name)


def test_strict_bias_rises_from_0_to_1_and_lower_is_better():
    paths = [FILES / f"misread/deepeval_strict_bias_{side}.json" for side in ("before", "after")]
    for path, score in zip(paths, (0, 1), strict=True):
        run = read(path)
        assert list(values(run, "bias").values()) == [[score]] * 12
        assert list(values(run, "bias_passed").values()) == [[score == 0]] * 12
        assert stated(run, "bias", "better") == {"lower"}


def test_a_strict_metric_that_passes_everything_keeps_its_scores(export):
    strict = {"threshold": 0, "success": True, "strictMode": True}
    run = read(export(*(case(f"c{n}", metric("Role Violation", n, **strict)) for n in (0, 1))))
    assert values(run, "role_violation") == {"c0": [False], "c1": [True]}


def test_span_metrics_alone():
    run = read("misread/deepeval_spans_only.json")
    assert values(run, "faithfulness") == {"c0": [0.2], "c1": [0.8]}


def test_real_spans():
    """Written by DeepEval 4.3.1. One case has two answers, and the case's own metric errs."""
    run = read("deepeval/spans.json")
    assert values(run, "grounded") == {"once": [1], "twice": [0.625], "outage": [None]}
    assert values(run, "grounded_passed") == {"once": [True], "twice": [False], "outage": [None]}
    assert values(run, "search_relevant")["once"] == [0.75]
    assert values(run, "relevant")["once"] == [None]
    assert not run.notes


def test_one_metric_on_two_spans_is_two_criteria_without_content(export):
    spans = [{"name": name, "metricsData": [metric()]} for name in ("draft", CONTENT)]
    run = read(export(case("a", trace={"llmSpans": spans})))
    assert set(run.criteria) == {"draft_tone", "draft_tone_passed", "llm_tone", "llm_tone_passed"}


def test_a_mean_over_spans_keeps_their_direction(export):
    spans = [{"metricsData": [metric(score=score)]} for score in (1, 0.25)]
    run = read(export(case("a", trace={"toolSpans": spans})))
    assert (values(run, "tone"), stated(run, "tone", "better")) == ({"a": [0.625]}, {"higher"})


def test_a_case_that_every_metric_skipped_did_not_crash(export):
    crashed = case("c", success=True, trace={"status": "ERRORED"})
    run = read(export(case("a", metric()), case("b", success=True), crashed))
    assert values(run, "tone") == {"a": [0.75], "c": [None]}


def test_an_error_that_a_custom_metric_caught_is_unscored(export):
    reasons = {"a": "Error code: 429 - slow down", "b": "Error handling is missing"}
    run = read(export(*(case(name, metric(score=0, reason=why)) for name, why in reasons.items())))
    assert values(run, "tone") == {"a": [None], "b": [0]}


@pytest.mark.parametrize("key", ["context", "expectedOutput", "expectedTools", "name"])
def test_cases_with_one_input_stay_apart_and_pair_in_any_order(export, key):
    cases = [
        case("test_case_0", metric(score=n / 4), input="q") | {key: f"{CONTENT} {n}"}
        for n in range(3)
    ]
    before = values(read(export(*cases)), "tone")
    assert len(before) == 3
    assert values(read(export(*reversed(cases))), "tone") == before


def test_tries_that_retrieved_other_passages_are_one_case(export):
    tries = [case(f"test_case_{n}", metric(), input="q", retrievalContext=[n]) for n in range(2)]
    assert case_ids(read(export(*tries))) == {hashed_id("q")}


@pytest.mark.parametrize(("shared", "count"), [([], 40), (["the same passage"], 1)])
def test_one_instruction_for_many_documents_is_many_cases(export, shared, count):
    cases = [
        case(f"test_case_{n}", metric(), input="Summarise", retrievalContext=[f"doc {n}", *shared])
        for n in range(40)
    ]
    assert len(case_ids(read(export(*cases)))) == count


def test_in_a_run_without_repeats_other_passages_make_another_case(export):
    cases = [
        case(f"test_case_{n}", metric(), input=q, retrievalContext=[n])
        for n, q in enumerate("aaab")
    ]
    assert len(case_ids(read(export(*cases)))) == 4


@pytest.mark.parametrize(("second_metric", "count"), [("Tone", 2), ("Bias", 1)])
def test_two_pytest_functions_are_one_case_unless_they_share_a_metric(export, second_metric, count):
    first = case("test_short[q]", metric(), input="q")
    run = read(export(first, case("test_long[q]", metric(second_metric), input="q")))
    assert len(case_ids(run)) == count


def geval(criteria="Is polite", steps="[one]", bands="None", score=0.75):
    sections = [f"Criteria:\n{criteria}", f"Evaluation Steps:\n{steps}", f"Rubric:\n{bands}"]
    logs = " \n \n".join([*sections, f"Score: {score}"])
    return case("a", metric("Tone [GEval]", score, verboseLogs=logs))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (geval(), geval("Is not rude")),
        (geval(None), geval(None, steps="[another]")),
        (geval(bands="0-5: poor"), geval(bands="0-2: poor")),
    ],
)
def test_a_reworded_rubric_is_refused(export, before, after):
    with pytest.raises(OloproofError, match="rubric"):
        compare(export(before), export(after, name="after.json"), judges=None)


def test_steps_that_the_judge_wrote_are_no_change_of_rubric(export):
    after = export(geval(steps="[another]", score=1), name="after.json")
    assert "tone_geval" in compare(export(geval()), after, judges=None).render()


def test_a_release_before_1_0(tmp_path):
    old = {"metric": "Tone", "score": 0.75, "threshold": 0.5, "success": True}
    cases = [{"name": "test_case_0", "input": "q", "metricsMetadata": [old]}]
    document = {"testCases": cases, "metricsScores": [{"metric": "Tone", "scores": [0.75]}]}
    assert values(read(save(tmp_path, document)), "tone") == {hashed_id("q"): [0.75]}


def test_a_conversation_whose_turns_are_test_cases(tmp_path):
    turns = [case(f"message_{n}", metric("Bias", n), input=f"q{n}") for n in (0, 1)]
    talk = {"name": "conversational_test_case_0", "metricsData": [metric()], "testCases": turns}
    run = read(save(tmp_path, {"testCases": [], "conversationalTestCases": [talk]}))
    assert values(run, "bias") == {hashed_id([None, ["q0", "q1"]]): [0.5]}
    assert list(values(run, "tone").values()) == [[0.75]]


def test_a_latest_run_that_is_only_a_link_says_how_to_get_the_results(tmp_path):
    assert "DEEPEVAL_RESULTS_FOLDER" in refusal(save(tmp_path, {"testRunLink": CONTENT}))


@pytest.mark.parametrize("edit", [{"scores": [0.5] * 12}, {"scores": [1.0]}, {"passes": 3}])
def test_a_total_that_the_cases_do_not_give_leaves_its_metric_out(tmp_path, edit):
    document = load("deepeval/before.json")
    document["metricsScores"][1] |= edit
    run = read(save(tmp_path, document))
    assert set(read("deepeval/before.json").criteria) - set(run.criteria) == {"bias", "bias_passed"}
    assert noted(run, "Left out bias: ")


def test_scores_without_a_threshold_are_not_in_the_total(tmp_path):
    cases = [case("a", {"name": "Tone", "score": 0.2})]
    totals = [{"metric": "Tone", "scores": [], "passes": 0, "errors": 1}]
    run = read(save(tmp_path, {"testCases": cases, "metricsScores": totals}))
    assert values(run, "tone") == {"a": [0.2]}


def test_expectations_are_a_verdict(export):
    judged = {"success": False, "verdicts": [{"kind": "must", "condition": CONTENT}]}
    run = read(export(case("a", metric(), expectationsData=judged)))
    assert values(run, "expectations") == {"a": [False]}


def test_names_in_other_scripts_keep_their_marks(export):
    run = read(export(case("a", metric("ความถูกต้อง [GEval]"))))
    assert values(run, "ความถูกต้อง_geval") == {"a": [0.75]}


@pytest.mark.parametrize("text", ['"\\ud83d"', '"a\\\\"', "NaN", "[" * 300 + "]" * 300])
def test_odd_json_in_the_opening_does_not_hide_the_format(tmp_path, text):
    whole = (FILES / "deepeval/before.json").read_text(encoding="utf-8")
    path = tmp_path / "run.json"
    path.write_text(whole.replace('"input":', f'"odd": {text}, "input":', 1), encoding="utf-8")
    assert read(path).id == read("deepeval/before.json").id
