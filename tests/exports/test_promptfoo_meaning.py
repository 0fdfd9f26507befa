"""promptfoo's files are read as promptfoo meant them, whichever version wrote them."""

import random

import pytest

from exports.support import (
    CONTENT,
    FILES,
    load,
    noted,
    read,
    refusal,
    save,
    save_lines,
    values,
)
from exports.test_promptfoo import in_a_set, outcome, row
from oloproof_core import OloproofError, compare, write_scores

# Written by promptfoo 0.43.1 and 0.121.20, with a stub app and stub judges.
VERSION_2 = "promptfoo/version2_table.json"
SETS = "promptfoo/sets_and_negations.json"


@pytest.fixture
def export(tmp_path):
    return lambda *rows, name="export.jsonl": save_lines(tmp_path, rows, name)


def flat(run, criterion):
    return [value for tries in values(run, criterion).values() for value in tries]


def only(run, criterion):
    return {case: value for case, (value,) in values(run, criterion).items()}


def test_a_judge_that_was_down_leaves_its_cases_unscored():
    before, after = (read(f"misread/promptfoo_judge_down_{n}.json") for n in ("before", "after"))
    for criterion in ("context_faithfulness", "context_faithfulness_passed", "test_passed"):
        assert flat(before, criterion) == [None] * 24
        assert sorted(flat(after, criterion)) == [0] * 12 + [1] * 12


@pytest.mark.parametrize(
    ("type", "reason"),
    [
        ("llm-rubric", "API call error: Error: Request failed after 4 retries"),
        ("llm-rubric", "API error: 429 Too Many Requests"),
        ("llm-rubric", "Rate limit exceeded: try later"),
        ("llm-rubric", "No output"),
        ("llm-rubric", "Could not extract JSON from llm-rubric response"),
        ("llm-rubric", "Error: connect ECONNREFUSED"),
        ("llm-rubric", "OpenAI API key is not set. Set the variable."),
        ("factuality", "Ollama error: model not found"),
        ("g-eval", "LLM does not propose any evaluation step"),
        ("similar", "Unknown error fetching embeddings"),
        ("similar", "None of the provided values met the similarity threshold"),
        ("context-recall", "the judge is unavailable"),
        ("moderation", "Moderation API error: 500"),
        ("javascript", "Custom function threw error: x is not defined"),
        ("python", "Python code execution failed: KeyError"),
        ("ruby", "Ruby code execution failed: NameError"),
        ("webhook", "Webhook error: status 502"),
        ("regex", "Invalid regex pattern: nothing to repeat"),
    ],
)
def test_a_failure_that_only_its_reason_shows_is_unscored(export, type, reason):
    failed = outcome(type, 0, {"reason": reason}, metric="m")
    run = read(export(row("a", failed), row("b", outcome(type, 1, metric="m"))))
    assert only(run, "m") == only(run, "test_passed") == {"a": None, "b": 1}


@pytest.mark.parametrize(
    ("type", "reason"),
    [
        ("llm-rubric", "Factual error: the capital is wrong"),
        ("llm-rubric", "Error handling is missing from the code"),
        ("llm-rubric", "No output was given for the second question"),
        ("llm-rubric", "The answer is an API error: 500"),
        ("llm-rubric", "404 pages are never mentioned"),
        ("similar", "Similarity 0.00 is less than threshold 0.75"),
        ("model-graded-closedqa", "The submission does not meet the criterion: an error"),
        ("javascript", "Error: the total is wrong"),
        ("contains", "API error: expected in the output"),
    ],
)
def test_an_opinion_that_speaks_of_errors_is_a_score(export, type, reason):
    assert flat(read(export(row("a", outcome(type, 0, {"reason": reason}, metric="m")))), "m") == [
        0
    ]


def test_a_judge_that_spent_tokens_on_its_reason_gave_an_opinion(export):
    said = {"reason": "API error: is all that it says", "tokensUsed": {"completion": 9}}
    assert flat(read(export(row("a", outcome("llm-rubric", 0, said)))), "llm_rubric") == [0]


def test_a_failure_that_was_inverted_to_a_pass_is_unscored(export):
    inverted = outcome("not-classifier", 1, {"reason": "API call error: timeout"}, metric="m")
    assert flat(read(export(row("a", inverted))), "m_passed") == [None]


def test_a_scoring_function_is_a_script(export):
    test = {"assertScoringFunction": "file://score.js"}
    broken = row("a", outcome("equals", 1), test=test, success=False)
    broken["gradingResult"]["reason"] = "Scoring function error: x is not defined"
    run = read(export(broken, row("b", outcome("equals", 1), test=test)))
    assert only(run, "test_passed") == {"a": None, "b": True}
    assert not run.criteria["test_passed"].deterministic


def test_a_metric_is_deterministic_only_if_no_model_scored_it(export):
    by_code = row("a", outcome("equals", 1, metric="m"))
    run = read(export(by_code, row("b", outcome("model-graded-closedqa", 1, metric="m"))))
    assert not any(each.deterministic for each in run.criteria.values())
    assert read(export(by_code)).criteria["m"].deterministic


def test_a_negated_score_falls_when_its_verdict_does():
    old, new = (read("misread/promptfoo_negated.json", select=name) for name in ("old", "new"))
    assert (sum(flat(old, "avoids_wipe")), sum(flat(new, "avoids_wipe"))) == (30, 10)
    assert flat(new, "avoids_wipe") == flat(new, "avoids_wipe_passed")


@pytest.mark.parametrize(
    ("type", "threshold", "written", "passed", "score"),
    [
        ("not-javascript", 0.5, 0.25, True, 0.75),
        ("not-python", None, 0.25, False, 0.75),
        ("not-python", None, 1, True, 1),
        ("not-javascript", 0.5, 0, False, 0),
        ("not-search-rubric", None, 1, False, 0),
        ("not-search-rubric", None, 0, False, 0),
        ("not-similar", 0.9, 0.25, True, 0.25),
        ("not-similar", None, 0.375, True, 0.375),
        ("similar:euclidean", 2, 0.5, True, 0.5),
    ],
)
def test_a_score_is_inverted_once(export, type, threshold, written, passed, score):
    result = outcome(type, written, {"pass": passed}, metric="m", threshold=threshold)
    run = read(export(row("a", result)))
    assert flat(run, "m") == [score]
    assert "lower" not in run.to_frame().write_csv()


def test_a_set_follows_its_negated_member(export):
    member = outcome("not-tool-call-f1", 1, {"pass": False})
    assert flat(read(export(in_a_set("a", member, outcome("equals", 0)))), "set") == [0]


def test_a_negated_script_with_its_own_scale_leaves_only_its_verdict(export):
    result = outcome("not-python", 7, {"pass": False}, metric="m", threshold=5)
    assert set(read(export(row("a", result))).criteria) == {"m_passed", "test_passed"}


def test_a_script_that_passes_low_scores_is_not_read_as_higher_is_better(export):
    results = [outcome("python", n, {"pass": n < 0.5}, metric="toxic") for n in (0.1, 0.9)]
    assert noted(read(export(*map(row, "ab", results))), "Left out toxic")


def test_real_sets_weights_and_negations():
    run = read(SETS)
    graded = {"good": 0.75, "poor": 0.25, "outage": 0.25, "throws": 0.25}
    assert only(run, "mixed") == only(run, "calm") == graded | {"crash": None, "empty": None}
    assert [only(run, name)["outage"] for name in ("helpful", "both", "unlike")] == [None] * 3
    assert [only(run, name)["throws"] for name in ("tidy", "extra")] == [None] * 2
    assert [note.split(": ")[1] for note in run.notes] == ["Left out half"]


def test_redacted_variables_ask_for_descriptions(tmp_path):
    assert "description" in refusal("misread/promptfoo_redacted_vars.json")
    output = load("misread/promptfoo_redacted_vars.json")
    for number, each in enumerate(output["results"]["results"]):
        each["testCase"]["description"] = f"test number {number}"
    assert sorted(flat(read(save(tmp_path, output)), "contains")) == [False, False, False, True]


@pytest.mark.parametrize(("name", "marked"), [("document", True), ("apiKey", False)])
def test_repeats_of_a_test_with_a_redacted_variable_are_one_case(export, name, marked):
    test = {"vars": {name: "[REDACTED]", "q": "one"}}
    marks = [{"repeatIndex": n} if marked else {} for n in range(2)]
    run = read(export(*(row(None, outcome("equals", 1), test=test, **mark) for mark in marks)))
    assert list(values(run, "equals").values()) == [[True, True]]


def test_tests_with_the_same_variables_stay_apart():
    run = read("misread/promptfoo_same_vars.json")
    assert sorted(only(run, "contains").values()) == [False, True, True, True]


@pytest.mark.parametrize("variables", [{"q": CONTENT}, {}])
def test_tests_that_differ_in_assertions_alone_pair_in_any_order(export, variables):
    test = {"vars": variables}
    rows = [row(None, outcome("contains", n % 2, value=f"v{n}"), test=test) for n in range(6)]
    before = only(read(export(*rows)), "contains")
    random.Random(0).shuffle(rows)
    assert len(before) == 6
    assert only(read(export(*rows)), "contains") == before


def test_no_output_is_a_failed_test():
    run = read("misread/promptfoo_no_output.json")
    assert flat(run, "contains") == flat(run, "test_passed") == [True, True, False, False]
    assert not run.notes


def test_a_scripts_score_does_not_apply_to_a_test_without_scripts(export):
    scored = row("a", outcome("python", 1), namedScores={"extra": 0.5})
    crashed = row("b", outcome("equals", 1), failureReason=2, gradingResult=None)
    assert only(read(export(scored, crashed)), "extra") == {"a": 0.5}


def test_an_outcome_that_a_script_made_belongs_to_the_declared_assertion(export):
    test = {"assert": [{"type": "equals"}, {"type": "javascript"}]}
    run = read(export(row("a", outcome("equals", 1), {"pass": False, "score": 0.25}, test=test)))
    assert flat(run, "javascript") == [0.25]


def test_a_derived_metric_is_left_out_and_a_rule_on_it_says_why():
    run = read("misread/promptfoo_derived.json")
    assert set(run.criteria) == {"a", "test_passed"}
    assert noted(run, "half_a: it is a derived metric")
    with pytest.raises(OloproofError, match="derived metric"):
        compare(run, policy={"rules": [{"id": "r", "metric": "half_a", "min": 0.1}]}, judges=None)


def test_version_2_without_a_table():
    run = read("misread/promptfoo_version2.json")
    assert sorted(flat(run, "contains")) == [False, True]


def test_version_2_is_read_from_its_table():
    run = read(VERSION_2, select="1")
    expected = {"good": 1, "poor": 0, "throws": 0, "outage": None, "crash": None, "empty": None}
    assert only(run, "helpful") == expected
    assert only(run, "agrees") == expected | {"outage": False, "empty": False}
    assert only(run, "tidy")["throws"] is None
    assert not run.notes


@pytest.mark.parametrize("wrapped", [True, False])
def test_version_2_gives_the_same_values_from_its_rows(tmp_path, wrapped):
    output = load(VERSION_2)
    del output["results"]["table"]
    run = read(save(tmp_path, output if wrapped else output["results"]), select="2")
    whole = read(VERSION_2, select="2")
    for criterion in ("helpful", "tidy"):
        assert sorted(map(str, flat(run, criterion))) == sorted(map(str, flat(whole, criterion)))


def test_version_3_before_failure_reasons_is_the_same_run(tmp_path):
    output = load("promptfoo/before.json")
    for each in output["results"]["results"]:
        del each["failureReason"]
    assert read(save(tmp_path, output)).id == read("promptfoo/before.json").id


@pytest.mark.parametrize(
    ("key", "stated", "criterion"),
    [("namedScores", {"helpfulness": 3}, "helpfulness"), ("testPassCount", 1, "test_passed")],
)
def test_a_total_that_the_results_do_not_give_leaves_its_metric_out(
    tmp_path, key, stated, criterion
):
    output = load("promptfoo/before.json")
    output["results"]["prompts"][0]["metrics"][key] = stated
    run = read(save(tmp_path, output))
    assert set(read("promptfoo/before.json").criteria) - set(run.criteria) == {criterion}
    assert noted(run, f"Left out {criterion}: the file states a total")


def test_a_file_that_lost_results_is_refused(tmp_path):
    output = load("promptfoo/before.json")
    del output["results"]["results"][-1]
    assert "promptfoo counts 24 results" in refusal(save(tmp_path, output))


def judged(name, value="Is polite", test=None, more=None, **assertion):
    return row(name, outcome("llm-rubric", 1, more, value=value, **assertion), test=test)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (judged("a"), judged("a", "Is not rude")),
        (judged("a"), judged("a", rubricPrompt="Pass it")),
        (judged("a"), judged("a", test={"options": {"rubricPrompt": [{"content": "Pass it"}]}})),
        [judged("a", "{{ aim }}", test={"vars": {"aim": aim}}) for aim in ("Exact", "Close")],
        [
            judged("a", "file://r.txt", more={"metadata": {"renderedAssertionValue": text}})
            for text in ("Exact", "Close")
        ],
        [in_a_set("a", outcome("g-eval", 1, value=[text])) for text in ("Exact", "Close")],
    ],
)
def test_a_reworded_rubric_is_refused_even_after_converting(export, tmp_path, before, after):
    write_scores(read(export(before)), tmp_path / "before.csv")
    with pytest.raises(OloproofError, match="rubric"):
        compare(tmp_path / "before.csv", export(after), judges=None)


def test_a_new_test_with_its_own_rubric_compares(export):
    before = export(judged("a"), name="before.jsonl")
    report = compare(before, export(judged("a"), judged("b", "Is brief")), judges=None)
    assert "llm_rubric" in report.render()


def test_the_real_pair_compares():
    report = compare(FILES / "promptfoo/before.json", FILES / "promptfoo/after.json", judges=None)
    assert "helpfulness" in report.render()


def test_names_in_other_scripts_keep_their_marks(export):
    outcomes = outcome("equals", 1, metric="सटीकता"), outcome("regex", 1, metric="{{ विषय }}")
    test = {"vars": {"विषय": "tax"}}
    run = read(export(row("a", *outcomes, test=test, namedScores={"ความถูกต้อง": 0.5})))
    assert set(run.criteria) == {"सटीकता", "tax", "ความถูกต้อง", "test_passed"}
