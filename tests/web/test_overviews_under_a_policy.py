"""A ranking and a trend take a policy's settings, as their commands do."""

import json
from pathlib import Path

import pytest

from reporters.support import Page
from web.support import AS_BROWSER, EXPORTS, scores

VIEWS = pytest.mark.parametrize(("view", "command"), [("ranking", "rank"), ("trend", "trend")])
SETTINGS = (
    "s.yaml",
    b"confidence_level: 0.9\nmetrics: {slips: {better: lower, deterministic: true}}",
)
READING = "r.yaml", b"read: {system: model, cluster: talk, scales: {stars: [1, 5]}}"
FILES = [(f"v{n}.csv", scores("slips", [True] * n + [False] * (50 - n))[1]) for n in (45, 40, 5)]
ROWS = [f"q{n},t{n // 2},m{m},{1 + m + n % 2},{m + 1}\n" for m in range(3) for n in range(60)]
TABLE = "stars.csv", ("id,talk,model,stars,outlay\n" + "".join(ROWS)).encode()


def sent(server, view, files, *policies, headers=None, **fields):
    uploads = [*(("files", file) for file in files), *(("policy", one) for one in policies)]
    return server.client.post(f"/{view}", files=uploads, data=fields, headers=headers)


def by_command(oloproof, command, files, policy, *flags):
    for name, content in (*files, policy):
        Path(name).write_bytes(content)
    names = [name for name, _ in files]
    return json.loads(oloproof(command, *names, "--policy", policy[0], "--json", *flags).out)


@VIEWS
@pytest.mark.parametrize(
    ("files", "policy", "metric"), [(FILES, SETTINGS, "slips"), ([TABLE], READING, "stars")]
)
def test_the_answer_is_the_commands(server, oloproof, view, command, files, policy, metric):
    answer = sent(server, view, files, policy, metric=metric)
    link = answer.headers["Content-Location"]
    expected = by_command(oloproof, command, files, policy, "--metric", metric)
    assert answer.json() == server.client.get(link).json() == expected
    assert server.client.get(f"{link.partition('?')[0]}/policy.yaml").content == policy[1]


def test_a_cost_column_is_read_because_it_is_asked_for(server, oloproof):
    choices = {"metric": "stars", "cost": "outlay", "margin": "0.5"}
    flags = [f"--{key}={value}" for key, value in choices.items()]
    expected = by_command(oloproof, "rank", [TABLE], READING, *flags)
    assert sent(server, "ranking", [TABLE], READING, **choices).json() == expected


@VIEWS
def test_a_policy_is_added_to_a_link_and_removed(server, oloproof, view, command):
    plain = sent(server, view, FILES)
    link = plain.headers["Content-Location"]
    added = server.client.post(f"{link}/add-policy", files={"policy": SETTINGS})
    assert plain.json() != added.json() == by_command(oloproof, command, FILES, SETTINGS)
    link = added.headers["Content-Location"]
    assert server.client.post(f"{link}/remove-policy", data={"remove": "0"}).json() == plain.json()


def test_a_policy_that_cannot_be_followed_is_refused(server):
    assert "one policy" in sent(server, "trend", FILES, SETTINGS, READING).json()["error"]
    assert "contradicts" in sent(server, "trend", [TABLE], READING, system="talk").json()["error"]
    link = sent(server, "trend", FILES).headers["Content-Location"]
    page = server.client.post(f"{link}/add-policy", files={"policy": READING}, headers=AS_BROWSER)
    assert page.status_code == 400
    assert all(said in Page(page.text).text for said in ("how to read the files", "How it moved"))


def test_a_trend_links_its_cases(server):
    files = [(f"n{n}.csv", scores("linked", [n < 3, True])[1]) for n in range(8)]
    page = server.page(sent(server, "trend", files).headers["Content-Location"])
    assert Page(page.text).find("a", href="https://evals.example/cases/case-0")


def test_a_ranking_that_needs_a_direction_asks_for_a_policy_file(server):
    files = [(f"t{n}.csv", scores("toxic", [True] * n + [False])[1]) for n in (1, 2)]
    assert "or a policy file with" in sent(server, "ranking", files).json()["error"]


def test_runs_uploaded_together_keep_their_order_on_the_runs_page(server):
    files = [(f"o{n}.csv", scores("ordered", [k < n for k in range(9)])[1]) for n in range(7)]
    runs = sent(server, "trend", files).json()["runs"]
    ticked = sorted(run["id"] for run in runs)
    assert server.client.post("/runs", data={"run": ticked, "view": "trend"}).json()["runs"] == runs


def test_a_refusal_names_the_field_that_a_ranking_takes(server):
    export = EXPORTS / "promptfoo" / "two_prompts.json"
    error = sent(server, "ranking", [(export.name, export.read_bytes())]).json()["error"]
    assert "(select)" in error
