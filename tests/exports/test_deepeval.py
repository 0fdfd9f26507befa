import subprocess
import sys
from pathlib import Path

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
from oloproof_core import OloproofError, compare, hashed_id

RECIPE = Path(__file__).parents[2] / "recipes" / "deepeval_results.py"


def metric(name="Tone", score=0.75, **more):
    return {"name": name, "score": score, "threshold": 0.5, "success": score >= 0.5} | more


def case(name, *metrics, **more):
    return {"name": name, "input": f"{CONTENT} {name}", "metricsData": metrics} | more


@pytest.fixture
def export(tmp_path):
    return lambda *cases, name="run.json": save(tmp_path, {"testCases": cases}, name)


def test_the_latest_run_wrapper_is_the_same_run(tmp_path):
    wrapped = save(tmp_path, {"testRunData": load("deepeval/before.json")})
    assert read(wrapped).id == read("deepeval/before.json").id


@pytest.mark.parametrize("name", ["test_case_3", "test_faq", f"test_faq[{CONTENT}-1-2]", CONTENT])
def test_default_and_free_text_names_give_way_to_the_input(export, name):
    assert case_ids(read(export(case(name, metric(), input="q")))) == {hashed_id("q")}


def test_pytest_repeats_are_one_case(export):
    tries = [case(f"test_faq[q-{n}-2]", metric(score=n / 2), input="q") for n in (1, 2)]
    assert values(read(export(*tries)), "tone") == {hashed_id("q"): [0.5, 1]}


def test_one_name_for_different_inputs_is_several_cases(export):
    path = export(case("faq", metric(), input="q1"), case("faq", metric(), input="q2"))
    assert case_ids(read(path)) == {hashed_id("q1"), hashed_id("q2")}
    assert case_ids(read(path, case_id="name")) == {"faq"}


def test_case_id_from_metadata(export):
    path = export(case("test_case_0", metric(), metadata={"ticket": 41}))
    assert case_ids(read(path, case_id="ticket")) == {"41"}


def test_unnamed_conversations_pair_whatever_the_assistant_said(tmp_path):
    run = load("deepeval/conversational_before.json")
    for index, conversation in enumerate(run["conversationalTestCases"]):
        conversation["name"] = f"conversational_test_case_{index}"
    before = case_ids(read(save(tmp_path, run)))
    run["conversationalTestCases"][0]["turns"][1]["content"] = "another answer"
    assert len(before) == 4
    assert case_ids(read(save(tmp_path, run))) == before


def test_both_lists_are_read(tmp_path):
    run = load("deepeval/conversational_before.json") | {"testCases": [case("a", metric())]}
    assert len(case_ids(read(save(tmp_path, run)))) == 5


def test_files_from_either_side_of_the_direction_flip_are_refused():
    with pytest.raises(OloproofError, match="bias"):
        compare(FILES / "deepeval/before_old_bias_direction.json", FILES / "deepeval/after.json")


def test_a_score_at_the_threshold_shows_no_direction(export):
    run = read(export(case("a", metric(score=0.5)), case("b", metric(score=0.1, success=True))))
    assert stated(run, "tone", "better") == {"lower"}


def test_contradictory_directions_leave_only_the_verdict(export):
    run = read(export(case("a", metric()), case("b", metric(success=False))))
    assert set(run.criteria) == {"tone_passed"}


def test_an_errored_metric_is_unscored_even_with_a_stale_score(export):
    run = read(export(case("a", metric()), case("b", metric(error=CONTENT, success=False))))
    assert values(run, "tone") == {"a": [0.75], "b": [None]}
    assert values(run, "tone_passed") == {"a": [True], "b": [None]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_caught_error_and_nan_are_unscored_whichever_parser_reads_them(tmp_path, encoding):
    results = {
        "caught": metric(score=0, success=False, reason="Connection error."),
        "nan": metric(score=float("nan"), success=False),
        "zero": metric(score=0, success=False, reason="It is rude."),
    }
    path = save(tmp_path, {"testCases": [case(name, each) for name, each in results.items()]})
    path.write_text(path.read_text("utf-8"), encoding)
    assert values(read(path, "deepeval"), "tone") == {"caught": [None], "nan": [None], "zero": [0]}


def test_no_threshold_gives_a_score_and_no_verdict(export):
    run = read(export(case("a", {"name": "Toxicity", "score": 0.2})))
    assert set(run.criteria) == {"toxicity"}
    assert noted(run, "higher is assumed")


def test_a_skipped_metric_has_no_row_but_an_ungraded_case_is_unscored(export):
    run = read(export(case("a", metric(), metric("Bias")), case("b", metric()), case("c")))
    assert values(run, "bias") == {"a": [0.75], "c": [None]}


def test_kind_comes_from_the_metric(export):
    metrics = [
        metric("Tone", 1.0),
        metric("Exact Match", 1.0, threshold=1),
        metric("Faithfulness", 0.0, threshold=1, strictMode=True, evaluationModel="j"),
    ]
    criteria = read(export(case("a", *metrics))).criteria
    assert [
        (criteria[name].kind, criteria[name].deterministic)
        for name in ("tone", "exact_match", "faithfulness")
    ] == [("score", False), ("pass_fail", True), ("pass_fail", False)]


def test_a_flaky_metric_counts_and_content_fields_are_not_read(export):
    labels = [{"name": "topic", "label": CONTENT, "evidence": [{"quote": CONTENT}]}]
    more = {"classifications": labels, "comments": CONTENT, "success": True}
    run = read(export(case("a", metric(score=0.1, flaky=True), **more)))
    assert set(run.criteria) == {"tone", "tone_passed"}
    assert values(run, "tone_passed") == {"a": [False]}
    assert noted(run, "classifications")


def test_one_metric_twice_on_a_case_is_not_a_repeat(export):
    assert "several metrics" in refusal(export(case("a", metric(), metric(score=0.1))))


@pytest.mark.parametrize("change", [{"threshold": 0.6}, {"evaluationModel": "other"}])
def test_a_changed_judge_or_threshold_is_refused(export, change):
    before = export(case("a", metric(evaluationModel="j")))
    after = export(case("a", metric(evaluationModel="j") | change), name="after.json")
    with pytest.raises(OloproofError, match="judge"):
        compare(before, after)


def test_a_wrong_type_names_its_place(export):
    message = refusal(export(case("a", metric()), case("b", metric() | {"score": CONTENT})))
    assert "run.json, testCases[1].metricsData[0].score" in message


def recipe(*arguments):
    return subprocess.run([sys.executable, RECIPE, *arguments], capture_output=True, text=True)


def test_the_recipe_writes_the_same_run(tmp_path):
    assert recipe(FILES / "deepeval/before.json", tmp_path / "out.csv").returncode == 0
    assert read(tmp_path / "out.csv").id == read("deepeval/before.json").id


def test_the_recipe_refuses_another_tools_file(tmp_path):
    result = recipe(FILES / "promptfoo/before.json", tmp_path / "out.csv")
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert not (tmp_path / "out.csv").exists()


def test_the_recipe_does_not_write_over_its_input(tmp_path):
    results = save(tmp_path, load("deepeval/before.json"))
    before = results.read_bytes()
    assert recipe(results, results).returncode == 2
    assert results.read_bytes() == before
