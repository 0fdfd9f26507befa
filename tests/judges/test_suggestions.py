"""Every printed command must run as it stands."""

import json
import re
import shlex
from pathlib import Path

import pytest

from judges.support import (
    alternating,
    flipped,
    printed_commands,
    score_rows,
    verdict_rows,
    write_rows,
)

VALIDATE = ("evaluators", "validate", "ok", "--by", "simulation")
WALK = Path(__file__).parents[2] / "docs" / "judges.md"


def test_a_reports_commands_validate_each_judge(project):
    truth = alternating()
    rows = verdict_rows(truth, "it's fine") + verdict_rows(truth, "-safe")
    elsewhere = ("--store", "my store", "--judges", "my judges.jsonl")
    Path("my judges.jsonl").touch()
    command = ("scores", "import", write_rows("run.csv", rows), *elsewhere)
    earlier = Path(re.search(r"--out (\S+)", project.ok(*command).out)[1])
    earlier.write_text("an earlier sheet")
    for _ in ("it's fine", "-safe"):
        labelled = project.follow(printed_commands(project.ok(*command).out), truth)
        project.follow(printed_commands(labelled.out), truth)
    assert {j["status"] for j in project.json("evaluators", "list", *elsewhere)} == {"validated"}
    assert earlier.read_text() == "an earlier sheet"


def test_commands_lead_from_no_labels_through_a_failed_attempt(project, truth):
    people = flipped(truth, project.order("run", 5))
    policy = project.policy(minimum_evaluator_agreement=0.85)
    result = project.oloproof(*VALIDATE, "--policy", policy)
    result = project.follow(printed_commands(result.out), people)
    size = re.search(r"--sample (\d+)", result.out)[1]
    assert result.code == 3 and "More labels could help" in result.out and size in result.out
    assert 120 <= int(size) <= 200
    result = project.follow(printed_commands(result.out), people)
    assert result.code == 0 and "look 2" in result.out and "85%" in result.out


def test_commands_fill_blanks_on_the_run_that_has_them(project, truth):
    project.add("other", flipped(truth, project.order("run")[-1:]))
    project.label("other", {project.order("run", 1)[0]: True}, size=90)
    project.label("run", truth, size=100)
    result = project.oloproof(*VALIDATE)
    assert result.code == 3 and "Label those first" in result.out
    assert project.follow(printed_commands(result.out), truth).code == 0


def test_labels_outside_the_sample_lead_to_a_sheet(project, truth):
    own = [{"case_id": case, "passed": truth[case]} for case in project.order("run")[100:]]
    imported = project.submit(own, "--run", "run", "--criterion", "ok")
    assert project.follow(imported["commands"], truth).code == 0


def test_a_run_that_scored_nothing_is_not_offered_for_labelling(project, truth):
    write_rows("crashed.csv", verdict_rows(dict.fromkeys(truth)))
    report = project.ok("scores", "import", "run.csv", "crashed.csv")
    assert project.follow(printed_commands(report.out), truth).code == 0


@pytest.mark.parametrize("limit", [{"min": 0.52}, {"max_failures": 50}])
@pytest.mark.parametrize("begun", [False, True])
def test_a_rule_on_people_says_how_to_label(project, truth, limit, begun):
    rule = limit | {"basis": "people"}
    if begun:
        project.label("run", {"c001": True}, size=120)
    project.follow(project.decide("run", rule=rule)["commands"], truth)
    decision = project.decide("run", rule=rule)
    assert (decision["support"], decision["missing"]) == (120 if begun else 60, 0)


def test_the_sheets_that_one_report_suggests_have_different_names(project, truth):
    project.add("after", flipped(truth, ["c001"]))
    policy = project.policy(rules=[{"id": "rule", "metric": "ok", "min": 0.4, "basis": "people"}])
    report = project.oloproof("scores", "compare", "run", "after", "--policy", policy, "--json")
    found = json.loads(report.out)
    project.follow(found["decisions"][0]["commands"] + found["judges"][0]["commands"], truth)
    assert project.standing()["status"] == "validated"


def test_a_score_rule_on_people_asks_for_scores(project):
    truth = alternating()
    project.add("run", score_rows(dict.fromkeys(truth, 0.5)))
    project.label("run", truth)
    advice = project.decide("run", rule={"min": 0.3, "basis": "people"})["advice"]
    assert "pass or fail will not do" in advice
    assert advice in project.ok("plan", "run", "--policy", "policy.yaml").out


@pytest.mark.parametrize(
    ("cases", "size", "judge_is_right", "advice", "next_size"),
    [
        (200, 3, True, "could help", 60),
        (200, 3, False, "could help", 60),
        (200, 60, False, "Improve the judge", None),
        (30, 6, True, "this run has 30", 30),
        (6, 6, True, "all labelled", None),
    ],
)
def test_advice_asks_only_for_labels_that_exist_and_could_help(
    project, cases, size, judge_is_right, advice, next_size
):
    truth = alternating(cases)
    project.add("run", truth if judge_is_right else dict.fromkeys(truth, True))
    project.label("run", truth if judge_is_right else flipped(truth, list(truth)[::7]), size=size)
    result = project.validate()
    assert advice in result["measurement"]["advice"]
    assert result["measurement"]["labels_needed"] == next_size
    assert bool(result["commands"]) == bool(next_size)


def test_the_documented_walk_prints_what_the_page_shows(oloproof):
    steps = re.findall(r"^\$ oloproof (.+)\n((?:(?!\$ |```).*\n)*)", WALK.read_text(), re.MULTILINE)
    Path("people.yaml").write_text(re.search(r"```yaml\n(.*?)```", WALK.read_text(), re.DOTALL)[1])
    assert len(steps) > 5
    for command, shown in steps:
        result = oloproof(*shlex.split(command))
        assert result.code != 2, result.err
        for line in filter(lambda line: line != "...", shown.splitlines()):
            assert " ".join(line.split()) in " ".join(result.out.split()), command
