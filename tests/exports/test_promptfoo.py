import pytest

from exports.support import (
    CONTENT,
    case_ids,
    load,
    noted,
    read,
    refusal,
    save,
    save_lines,
    stated,
    values,
)
from oloproof_core import hashed_id


def outcome(type, score, more=None, **assertion):
    result = {"pass": score >= 0.5, "score": score, "assertion": {"type": type} | assertion}
    return result | (more or {})


def row(description, *outcomes, test=None, **more):
    declared = [each.get("assertion") for each in outcomes]
    test_case = {"description": description, "vars": {"q": CONTENT}, "assert": declared}
    return {
        "gradingResult": {"componentResults": outcomes},
        "testCase": test_case | (test or {}),
        "promptIdx": 0,
        "testIdx": 0,
        "success": all(each["pass"] for each in outcomes),
        "failureReason": 0,
    } | more


@pytest.fixture
def export(tmp_path):
    return lambda *rows: save_lines(tmp_path, rows)


def test_json_and_json_lines_are_the_same_run():
    assert read("promptfoo/before.json").id == read("promptfoo/before.jsonl").id


def test_errors_leave_verdicts_unscored_and_failed_assertions_do_not():
    run = read("promptfoo/before.json")
    assert values(run, "helpfulness_passed")["ticket-11"][0] is None
    verdicts = values(run, "test_passed")
    assert [verdicts[f"ticket-{n}"] for n in ("01", "09", "11")] == [
        [True, False],
        [None, None],
        [None, False],
    ]


def test_only_promptfoos_own_code_checks_are_deterministic():
    criteria = read("promptfoo/before.json", judge="given").criteria
    assert [name for name, each in criteria.items() if each.deterministic] == ["has_answer"]


def test_several_runs_need_select():
    assert "app-a/long, app-a/terse" in refusal("promptfoo/two_prompts.json")
    picks = [read("promptfoo/two_prompts.json", select=s) for s in ("terse", "app-a/terse", "2")]
    assert {(run.id, run.name) for run in picks} == {(picks[0].id, "app-a/terse")}


def test_providers_that_share_an_id_and_a_prompt_without_a_label(export):
    path = export(
        *(
            row("a", outcome("equals", n), promptIdx=n, provider={"id": "p", "label": f"v{n}"})
            | {"prompt": {"label": label, "raw": label}}
            for n, label in enumerate([CONTENT, "SECRET-CONTENT"])
        )
    )
    assert "v0/column-1, v1/column-2" in refusal(path)
    assert values(read(path, select="v1"), "equals") == {"a": [True]}


def test_a_free_text_description_gives_way_to_the_vars(export):
    test = {"vars": {"q": "one", "sessionId": "new each run", "__evalId": "too"}}
    path = export(row(CONTENT, outcome("equals", 1), test=test))
    assert case_ids(read(path)) == {hashed_id({"q": "one"})}


def test_array_vars_that_share_a_description_are_separate_cases(export):
    path = export(*(row("a", outcome("equals", 1), test={"vars": {"q": q}}) for q in "xy"))
    assert len(case_ids(read(path))) == 2
    assert case_ids(read(path, case_id="q")) == {"x", "y"}


def test_assertions_that_share_a_metric_merge_by_weight(export):
    shared = outcome("contains", 1, metric="m", weight=3), outcome("contains", 0, metric="m")
    run = read(export(row("a", *shared), row("b", outcome("contains", 1, metric="m", weight=0))))
    assert run.criteria["m"].kind == "score"
    assert values(run, "m") == {"a": [0.75], "b": [1]}
    assert values(run, "m_passed") == {"a": [False], "b": [True]}


def in_a_set(name, *members):
    wrapper = {"pass": True, "score": 0.5, "componentResults": members}
    declared = {"type": "assert-set", "metric": "set", "assert": [m["assertion"] for m in members]}
    last = outcome("equals", 0, metric="m")
    return row(name, wrapper, *members, last, test={"assert": [declared, last["assertion"]]})


def test_a_set_counts_its_members_once_and_shares_their_judges_failure(export):
    member = outcome("contains", 1, metric="m")
    judged = outcome("llm-rubric", 0, provider="j")
    failed = judged | {"metadata": {"graderError": True}}
    run = read(export(in_a_set("a", member, judged), in_a_set("b", member, failed)))
    assert values(run, "m") == {"a": [0.5], "b": [0.5]}
    assert values(run, "set") == {"a": [0.5], "b": [None]}
    assert stated(run, "set", "judge") == {"j"}


@pytest.mark.parametrize(
    ("own", "judge"),
    [(None, "default"), ("own", "own"), ({"id": "own"}, "own"), ({"text": {"id": "t"}}, "t")],
)
def test_the_assertions_judge_comes_before_the_tests(export, own, judge):
    test = {"options": {"provider": "default"}}
    run = read(export(row("a", outcome("llm-rubric", 1, provider=own), test=test)))
    assert run.criteria["llm_rubric"].kind == "score"
    assert stated(run, "llm_rubric", "judge") == {judge}


def test_metric_names_from_variables_hold_no_content(export):
    outcomes = outcome("equals", 1, metric="{{ topic }}"), outcome("regex", 1, metric="{{q}}")
    run = read(export(row("a", *outcomes, test={"vars": {"topic": "tax", "q": CONTENT}})))
    assert set(run.criteria) == {"tax", "regex", "test_passed"}


def test_scores_that_a_script_adds_are_unscored_where_the_provider_failed(export):
    script = outcome("python", 1)
    scored = row("a", script, namedScores={"extra": 0.5, CONTENT: 1})
    run = read(export(scored, row("b", script, failureReason=2, gradingResult=None)))
    assert values(run, "extra") == {"a": [0.5], "b": [None]}


def stripped(folder, name):
    output = load(name)
    for each in output["results"]["results"]:
        each["gradingResult"], each["vars"] = None, {}
        del each["testCase"]["vars"]
    return save(folder, output)


def test_a_stripped_file_does_not_score_a_failed_judge(tmp_path):
    run, whole = read(stripped(tmp_path, "promptfoo/before.json")), read("promptfoo/before.json")
    for criterion in ("helpfulness", "has_answer", "brevity", "test_passed"):
        assert values(run, criterion) == values(whole, criterion)
    assert noted(run, "stripped")


def test_a_stripped_file_without_descriptions_is_refused(tmp_path):
    assert "case_id=" in refusal(stripped(tmp_path, "promptfoo/nodesc_before.json"))
