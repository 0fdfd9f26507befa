from concurrent.futures import ThreadPoolExecutor

import pytest

from oloproof_core import LabelSample
from reporters.support import Page
from web.support import AS_BROWSER, scores


def sitting_on(server, criterion, passed, **columns):
    report = server.upload({"baseline": scores(criterion, passed, judge="simulated", **columns)})
    run = report.json()["runs"][0]["id"]
    return {"run": run, "criterion": criterion, "size": len(passed), "by": "simulation"}


def label(server, sitting, at, **answer):
    return server.client.post("/label/cases", params=sitting | {"at": at}, data=answer)


def pending(server, sitting):
    places = {
        "store": server.folder / ".oloproof",
        "judges": server.folder / "oloproof-judges.jsonl",
    }
    return LabelSample(sitting["run"], sitting["criterion"], sitting["size"], **places).pending()


def test_the_flow_is_the_same_whatever_the_judge_said(server):
    """Two runs with opposite verdicts give the same bytes, so no response can carry a verdict."""

    def flow(passed):
        sitting = sitting_on(server, "blind", passed)
        responses = []
        for at in range(len(passed)):
            responses += [
                server.client.get("/label/cases", params=sitting),
                label(server, sitting, at, verdict="pass"),
                server.client.get("/label/cases", params=sitting | {"at": at}),
            ]
        responses.append(server.client.get("/label/cases", params=sitting))
        assert "All 3 are labelled" in responses[-1].text
        return [
            f"{r.status_code} {r.headers.get('location')} {r.text}".replace(sitting["run"], "")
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
    text = Page(server.client.post("/judges/validate", data=form, headers=AS_BROWSER).text).text
    assert "The judge is not validated" in text
    assert "Failures caught 0 of 5" in text


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_pass_is_explained_where_it_is_the_bad_outcome(server, better):
    sitting = sitting_on(server, f"flag_{better}", [True, False], better=better)
    shown = server.client.get("/label/cases", params=sitting).text
    assert (f"pass means that flag_{better} is true" in shown) == (better == "lower")
