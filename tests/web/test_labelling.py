import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from oloproof_core import LabelSample, import_labels, label_disagreements
from reporters.support import Page
from web.support import AS_BROWSER, scores, table


def sitting_on(server, criterion, passed, **columns):
    report = server.upload({"baseline": scores(criterion, passed, judge="simulated", **columns)})
    run = report.json()["runs"][0]["id"]
    return {"run": run, "criterion": criterion, "size": len(passed), "by": "simulation"}


def label(server, sitting, at, headers=None, **answer):
    place = sitting | {"at": at}
    return server.client.post("/label/cases", params=place, data=answer, headers=headers)


def places(server):
    return {"store": server.folder / ".oloproof", "judges": server.folder / "oloproof-judges.jsonl"}


def pending(server, sitting):
    sample = LabelSample(sitting["run"], sitting["criterion"], sitting["size"], **places(server))
    return sample.pending()


def finish(server, sitting):
    sample = LabelSample(sitting["run"], sitting["criterion"], 1, **places(server))
    return server.client.get(f"/judges/sample?evaluator={sample.evaluator}", follow_redirects=True)


def test_the_flow_is_the_same_whatever_the_judge_said(server):
    """Two runs with opposite verdicts give the same bytes, so no response can carry a verdict."""

    def flow(passed):
        sitting = sitting_on(server, "blind", passed)
        responses = []
        for at in range(len(passed)):
            responses += [
                server.client.get("/label/cases", params=sitting),
                label(server, sitting, at, AS_BROWSER, score="7"),
                saved := label(server, sitting, at, verdict="pass"),
                server.client.get(saved.headers["Location"]),
                server.client.get("/label/cases", params=sitting | {"by": "b", "task": "second"}),
                server.client.get("/label/cases", params=sitting | {"at": at}),
            ]
        responses.append(server.client.get("/label/cases", params=sitting))
        assert "All 3 are labelled" in responses[-1].text
        assert {response.status_code for response in responses} == {200, 303, 400}
        run_and_date = r"run_\w+|[-\d :]+ UTC"
        return [
            re.sub(run_and_date, "", f"{r.status_code} {r.headers.get('location')} {r.text}")
            for r in responses
        ]

    assert flow([True, True, False]) == flow([False, False, True])


def test_a_case_links_to_its_tool(server):
    sitting = sitting_on(server, "linked", [True], case_id=["a/b c?d"])
    page = Page(server.client.get("/label/cases", params=sitting).text)
    assert page.find("a", href="https://evals.example/cases/a%2Fb%20c%3Fd")


def test_labels_given_at_once_are_all_kept(server):
    sitting = sitting_on(server, "together", [True] * 12)
    with ThreadPoolExecutor(10) as people:
        list(people.map(lambda at: label(server, sitting, at, verdict="fail"), range(10)))
    assert len(pending(server, sitting)) == 2


@pytest.mark.parametrize(
    ("at", "answer"),
    [(0, {}), (0, {"verdict": "maybe"}), (0, {"score": "nan"}), (2, {"verdict": "pass"})],
)
def test_a_bad_label_is_refused(server, at, answer):
    sitting = sitting_on(server, "refused", [True, False])
    assert label(server, sitting, at, **answer).status_code == 400
    assert len(pending(server, sitting)) == 2


def test_a_judge_that_people_contradict_is_not_validated(server):
    sitting = sitting_on(server, "contradicted", [True] * 5)
    for at in range(5):
        label(server, sitting, at, verdict="fail")
    form = {"evaluator": "contradicted", "by": "simulation"}
    text = Page(server.client.post("/judges/validate", data=form).text).text
    assert "The judge is not validated" in text
    assert "Failures caught 0 of 5" in text


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_pass_is_explained_where_it_is_the_bad_outcome(server, better):
    sitting = sitting_on(server, f"flag_{better}", [True, False], better=better)
    shown = server.client.get("/label/cases", params=sitting).text
    assert (f"pass means that flag_{better} is true" in shown) == (better == "lower")


def scored_sitting(server, criterion, high):
    return sitting_on(server, criterion, [None] * 2, score=[1, 0], score_min=0, score_max=high)


@pytest.mark.parametrize(
    ("typed", "saved"),
    [("0,5", "0.5"), ("0.5", "0.5"), (",25", "0.25"), ("0,125", "0.125"), ("0", "0"), ("7,", "7")],
)
def test_a_score_is_saved_as_it_was_meant(server, typed, saved):
    sitting = scored_sitting(server, "commas", 5000)
    then = label(server, sitting, 0, score=typed).headers["Location"]
    assert f"Saved <b>{saved}</b>" in server.page(then).text


@pytest.mark.parametrize("typed", ["1,000", "1_0", "1,2,3", "1 0", "inf", "5001"])
def test_a_doubtful_score_is_refused_on_its_own_case(server, typed):
    sitting = scored_sitting(server, "doubtful", 5000)
    answer = label(server, sitting, 0, AS_BROWSER, score=typed)
    assert answer.status_code == 400
    assert "Not saved" in answer.text
    assert Page(answer.text).find("input", value=typed)
    assert len(pending(server, sitting)) == 2


def test_two_people_who_take_turns_share_the_cases_out(server):
    sitting = sitting_on(server, "shared_out", [True] * 40)
    shown = {by: server.page(f"/label/cases?{urlencode(sitting | {'by': by})}") for by in "ab"}
    given = 0
    for by in "ab" * 40:
        action = Page(shown[by].text).find("form")[0]["action"]
        if action.startswith("/label"):
            shown[by] = server.client.post(action, data={"verdict": "pass"}, follow_redirects=True)
            given += 1
    assert not pending(server, sitting)
    assert given <= 44


def test_the_judges_page_says_how_often_labellers_agree(server):
    sitting = sitting_on(server, "two_minds", [True] * 8)
    for at in range(8):
        label(server, sitting | {"by": "a"}, at, verdict="pass")
        label(server, sitting | {"by": "b"}, at, verdict="pass" if at else "fail")
    said = label_disagreements(sitting["run"], "two_minds", **places(server)).labellers.summary
    assert "87.5%" in said
    server.upload({"baseline": scores("a_first_by_name", [True])})
    text = Page(server.page("/judges").text).text
    assert text.index(said) < text.index("a_first_by_name")


def test_an_amount_is_never_offered(server):
    report = server.upload({"baseline": table("only")}).json()
    options = [option["value"] for option in Page(server.page("/label").text).find("option")]
    assert "right" in options
    assert "latency_ms" not in options
    asked = {"run": report["runs"][0]["id"], "criterion": "latency_ms", "size": 5, "by": "a"}
    assert "needs no labels" in server.client.get("/label/cases", params=asked).text


def test_a_link_to_a_missing_run_chooses_no_other(server):
    sitting_on(server, "present", [True])
    page = Page(server.page("/label?run=run_gone").text)
    assert "no run 'run_gone'" in page.text
    assert "Choose a run" in page.text


def test_a_report_leads_to_the_sample_that_its_judge_needs(server):
    sitting = sitting_on(server, "led", [True] * 70) | {"size": 65}
    report = server.upload({"baseline": scores("led", [True] * 70, judge="simulated")})

    def led_to():
        links = Page(server.page(report.headers["Content-Location"]).text).find("a")
        [path] = [a["href"] for a in links if a["href"].startswith(("/label?", "/judges/sample"))]
        return dict(server.client.get(path, follow_redirects=True).url.params)

    assert led_to() == {"run": sitting["run"], "criterion": "led", "size": "60"}
    label(server, sitting, 0, verdict="pass")
    assert led_to() == {"run": sitting["run"], "criterion": "led", "size": "65"}


def test_an_open_sample_of_two_runs_is_finished_on_both(server):
    first, second = (sitting_on(server, "paired", [passed] * 5) for passed in (True, False))
    label(server, first | {"other_run": second["run"], "size": 4}, 0, verdict="pass")
    chosen = finish(server, first).url.params
    assert [chosen[f] for f in ("run", "other_run", "size")] == [first["run"], second["run"], "4"]


def test_the_blanks_of_an_imported_sample_lead_to_no_other_sample(server):
    sitting = sitting_on(server, "attested", [True] * 50)
    rows = [{"case_id": f"case-{n}", "passed": True if n else None} for n in range(5)]
    whose = {"run": sitting["run"], "criterion": "attested", "by": "simulation"}
    assert import_labels(rows, random_sample=True, **whose, **places(server)).blank == 1
    assert "fill them in there" in finish(server, sitting).text


def test_a_script_validates_and_downloads_in_mid_sample_unasked(server):
    label(server, sitting_on(server, "scripted", [True, False]), 0, verdict="pass")
    answer = server.client.post("/judges/validate", data={"evaluator": "scripted", "by": "a"})
    assert "The judge is not validated" in answer.text
    assert "attachment" in server.client.get("/judges/file").headers["Content-Disposition"]


def test_a_forgotten_attempt_leads_to_the_judges(server):
    assert server.page("/judges/attempts/0").headers["Location"] == "/judges"
