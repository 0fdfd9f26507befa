"""Ordinary habits that must not end in a wrong ALLOW, or in a report that misleads."""

import json
import random
from pathlib import Path

import pytest

from gate.support import BETTER, changes, decided, on_disk, policy, rows
from oloproof_core import OloproofError, compare, plan, read_run, wording

NO_WORSE = {"kind": "non_inferiority", "margin": "5%"}


def named(run, criterion):
    return [row | {"criterion": criterion} for row in run]


@pytest.mark.parametrize("order", [("org", "team"), ("team", "org")])
def test_a_second_policy_cannot_lift_the_first(oloproof, order):
    files = on_disk(changes(40, 160, 0), {})[:2]
    Path("org.yaml").write_text(json.dumps(policy(NO_WORSE)))
    Path("team.yaml").write_text(json.dumps(policy(NO_WORSE | {"margin": "40%"})))
    options = [word for name in order for word in ("--policy", f"{name}.yaml")]
    result = oloproof("scores", "import", *files, *options, "--json")
    states = {d["policy"]: d["state"] for d in json.loads(result.out)["decisions"]}
    assert (result.code, states) == (1, {"org.yaml": "FAIL", "team.yaml": "PASS"})
    assert "r0 in org.yaml" in oloproof("scores", "import", *files, *options).out


def test_each_policy_keeps_its_own_settings():
    runs, broken = changes(40, 160, 0), [f"q{number:03}" for number in range(40)]
    excusing, lenient = policy(NO_WORSE, exclude=broken), policy(NO_WORSE, warn_on=["FAIL"])
    report = compare(*runs, policy=[excusing, lenient])
    assert [(d.state, d.blocks) for d in report.decisions] == [("PASS", False), ("FAIL", False)]
    assert report.gate.outcome == "WARN"
    assert compare(*runs, policy=[excusing, lenient, policy(NO_WORSE)]).gate.exit_code == 1


def test_no_policies_and_a_list_where_one_is_meant_are_refused():
    with pytest.raises(OloproofError, match="empty"):
        compare(*changes(1, 1, 1), policy=[])
    with pytest.raises(OloproofError, match="Give one"):
        plan(*changes(1, 1, 1), policy=[policy(BETTER)])


@pytest.mark.parametrize(("value", "state"), [(1, "FAIL"), (0, "PASS")])
def test_true_is_the_failure_where_lower_is_better(value, state):
    assert decided([rows([value] * 50, better="lower")], {"max_failures": 0}).state == state


@pytest.mark.parametrize(
    "name",
    [
        "hallucination_rate",
        "Toxicity",
        "WER",
        "evalLoss",
        "is-biased",
        "toxicity2",
        "free_text_errors",
        "non_english_toxicity",
        "hallucination_first_pass",
        "nsfw",
        "false_positive_rate",
    ],
)
def test_a_name_that_suggests_lower_has_no_direction(name):
    runs = [named(run, name) for run in changes(0, 100, 60)]
    report = compare(*runs)
    assert (report.metrics[0].better, report.metrics[0].improved) == (None, None)
    assert f"{name} rose" in wording.is_it_real(report)
    for reporter in ("text", "markdown", "html"):
        assert "got better" not in report.render(reporter)
    for rule in (BETTER, NO_WORSE, {"max_failures": 0}):
        with pytest.raises(OloproofError, match="better: lower"):
            decided(runs, rule | {"metric": name})
    assert decided(runs, {"metric": name, "max": 0.5}).state == "FAIL"
    assert decided(runs, {"metric": name, "kind": "equivalence", "margin": 0.1}).state == "FAIL"
    lower = {name: {"better": "lower"}}
    assert decided(runs, BETTER | {"metric": name}, metrics=lower).state == "FAIL"


@pytest.mark.parametrize(
    "name",
    [
        "toxicity_passed",
        "no_errors",
        "answer",
        "terror",
        "glossary",
        "error_handling",
        "no_pii_leak",
        "Bias free",
    ],
)
def test_other_names_are_higher_is_better(name):
    assert compare(*(named(run, name) for run in changes(0, 9, 9))).metrics[0].better == "higher"


def test_one_file_can_give_a_doubtful_name_its_direction():
    before, after = (named(run, "toxic") for run in changes(0, 100, 60))
    metric = compare(before, [row | {"better": "lower"} for row in after]).metrics[0]
    assert metric.movement == "worse"


def test_omitting_failed_tries_gains_nothing():
    runs = rows([[1, 1, 0]] * 100), rows([[1, 1]] * 70 + [[1, 1, 0]] * 30)
    report = compare(*runs, policy=policy(BETTER))
    assert (report.metrics[0].incomplete, report.gate.exit_code) == (70, 3)
    assert "tries_per_case: as_given" in report.decisions[0].advice
    assert decided(runs, BETTER, tries_per_case="as_given").state == "PASS"


def test_the_names_of_the_repeats_show_tries_that_every_case_omits():
    before = rows([[int(n % 3 != k) for k in range(3)] for n in range(99)])
    after = [row for row in before if row["passed"]]
    assert decided([before, after], BETTER).state == "INSUFFICIENT_EVIDENCE"
    assert compare(before, rows([[1, 1]] * 99)).metrics[0].incomplete == 0


def test_an_excluded_case_may_change_its_rubric():
    runs = [rows([1] * 9, rubric=[first, *"bbbbbbbb"]) for first in "ac"]
    assert decided(runs, {"min": 0.1}, exclude=["q000"]).state == "PASS"
    with pytest.raises(OloproofError, match="rubric"):
        decided(runs, {"min": 0.1})


def test_a_few_cases_with_more_tries_leave_the_others_whole():
    metric = compare(rows([[1] * 5] * 9 + [[1]] * 91)).metrics[0]
    assert (metric.tries, metric.incomplete) == ([1], 0)


def test_the_headline_rarely_claims_a_change_in_noise():
    draw, claims, alone = random.Random(0), 0, 0

    def run():
        return [
            row
            for number in range(12)
            for row in named(rows([draw.random() < 0.5 for _ in range(120)]), f"m{number}")
        ]

    for _ in range(60):
        report = compare(run(), run())
        claims += not wording.is_it_real(report).startswith("Not established")
        alone += any(not metric.lower <= 0 <= metric.upper for metric in report.metrics)
    assert claims <= 5 < 12 <= alone


def test_the_headline_names_every_criterion_that_got_worse():
    before, after = (
        [r for n in range(9) for r in named(run, f"m{n}")] for run in changes(30, 9, 0)
    )
    answer = wording.is_it_real(compare(before, after))
    assert all(f"m{number}" in answer for number in range(9))
    assert not answer.startswith("Yes")


@pytest.mark.parametrize("reporter", ["text", "markdown", "html", "junit", "json"])
def test_every_report_gives_the_terms_and_what_was_excluded(reporter):
    rules = NO_WORSE | {"margin": 0.125}, {"min": "61%"}, {"max_failures": 7}
    text = compare(*changes(0, 200, 0), policy=policy(*rules, exclude=["q042"])).render(reporter)
    text = " ".join(text.split())
    assert all(part in text for part in ("margin 12.5 points", "min 61%", "max_failures 7", "q042"))


def test_a_pattern_says_how_many_hashed_ids_it_could_not_read():
    run = rows([1] * 4, ids=["bill-1", "bill-2", "h" + "a" * 20, "task/h" + "b" * 20])
    report = compare(run, policy=policy({"min": 0.1, "cases": "^bill"}, cluster_by=r"^(\w+)-"))
    assert sum("could not read 2 hashed ids" in note for note in report.notes) == 2


def test_one_case_is_too_few_to_give_up_on():
    advice = decided(changes(0, 50, 0), BETTER | {"cases": "^q001$"}).advice
    assert "cannot help" not in advice
    assert "only 1 case" in advice


def test_the_two_means_are_over_the_same_cases():
    metric = compare(rows([1] * 90 + [0] * 10), rows([1] * 90)).metrics[0]
    assert (metric.estimate, metric.baseline_mean, metric.candidate_mean) == (0, 1, 1)


def test_each_run_shows_its_own_tries():
    text = compare(rows([[1, 0, 1, 1]] * 9), rows([[1, 0]] * 9)).render()
    assert "4 tries in the baseline and 2 in the candidate" in " ".join(text.split())


def test_rises_are_not_called_drops():
    text = compare(*changes(0, 9, 3, better="lower")).render()
    assert ("Largest rises: q009" in text, "drops" in text) == (True, False)


def test_messages_name_options_as_python_does():
    with pytest.raises(OloproofError, match=r"^power= must"):
        plan(*changes(1, 1, 1), policy=policy(BETTER), power=2)


@pytest.mark.parametrize("option", [{"max_missing_fraction": 0}, {"min_support": 60}])
def test_a_blank_cannot_hide_a_failure(option):
    settings = policy({"min": 0.8} | option, block_on=["FAIL"])
    assert compare(rows([0, 1] * 30), policy=settings).gate.exit_code == 1
    assert compare(rows([0, 1] * 29 + [0, None]), policy=settings).gate.exit_code == 3


def test_a_policys_clusters_are_not_passed_over_on_runs_that_lack_them():
    settings = policy(BETTER, read={"cluster": "conversation"})
    before, after = changes(0, 20, 20)
    with pytest.raises(OloproofError, match="no run has clusters"):
        compare(read_run(before), read_run(after), policy=settings)
    grouped = read_run([row | {"cluster": row["case_id"][:3]} for row in after])
    assert compare(read_run(before), grouped, policy=settings).metrics[0].clusters == 4
