"""What the fields mean, and that none gives a verdict which the command would not."""

import json
from pathlib import Path

import pytest

from oloproof_core import RunStore
from oloproof_plugins.web.site import Site
from reporters.support import Page
from web.support import AS_BROWSER, BY_MODEL, EXPORTS, PAIR, scores, started, table

TRUSTED = {"trust_judge": "true"}
PICKS = BY_MODEL | {"baseline_select": "old", "candidate_select": "new"}


def two_criteria(*names):
    rows = [f"c{case},{name},true\n" for case in range(200) for name in names]
    return "scores.csv", ("case_id,criterion,passed\n" + "".join(rows)).encode()


def saved(file, name=None):
    Path(name or file[0]).write_bytes(file[1])
    return name or file[0]


def test_a_candidate_cannot_pass_every_criterion_by_losing_one(server):
    files = {"baseline": two_criteria("kept", "lost"), "candidate": two_criteria("kept")}
    answer = server.upload(files, rule="non_inferiority", amount="10%", **TRUSTED)
    assert answer.json() == {"error": "'lost' is in one file only. Score it in both."}


def test_lower_is_better_is_never_said_of_every_criterion(server):
    rule = {"rule": "superiority", "lower_is_better": "true"}
    assert "one criterion at a time" in server.upload(PAIR, **rule).json()["error"]
    metrics = server.upload(PAIR, metric="faithfulness", **rule).json()["metrics"]
    assert [m["criterion"] for m in metrics if m["better"] == "lower"] == ["faithfulness"]


def test_a_name_of_unclear_direction_is_asked_about_with_the_rule(server):
    files = {"baseline": scores("toxic", [True] * 40), "candidate": scores("toxic", [False] * 40)}
    link = server.upload(files).headers["Content-Location"]
    assert Page(server.page(link).text).find("select", name="better:toxic")
    rule = {"rule": "superiority"} | TRUSTED
    refusal = server.client.post(f"{link}/add-rule", data=rule).json()["error"]
    assert ("which way is better" in refusal, "metrics:" in refusal) == (True, False)
    for better, outcome in (("lower", "ALLOW"), ("higher", "BLOCK")):
        answer = server.client.post(f"{link}/add-rule", data=rule | {"better:toxic": better})
        assert answer.json()["gate"]["outcome"] == outcome


def test_rules_add_up_and_each_link_keeps_its_own(server):
    links = [server.upload(PAIR).headers["Content-Location"]]
    for margin in ("5%", "10%", "20%"):
        rule = {"rule": "non_inferiority", "metric": "faithfulness", "option:margin": margin}
        answer = server.client.post(f"{links[-1]}/add-rule", data=rule)
        links.append(answer.headers["Content-Location"])
    assert [len(server.client.get(link).json()["decisions"]) for link in links] == [0, 1, 2, 3]


def test_one_file_in_both_slots_is_refused_unless_the_runs_are_named(server):
    files = dict.fromkeys(PAIR, PAIR["baseline"])
    assert "the same file" in server.upload(files).json()["error"]
    named = server.upload(files, baseline_name="monday", candidate_name="tuesday").json()
    assert [run["name"] for run in named["runs"]] == ["monday", "tuesday"]
    files = dict.fromkeys(PAIR, table("old", "new"))
    assert server.upload(files, **PICKS).status_code == 200
    assert "twice" in server.upload(files, **PICKS | {"candidate_select": "old"}).json()["error"]


def test_one_pick_serves_both_files_only_if_both_hold_it(server):
    files = {"baseline": table("old", "new"), "candidate": table("new", "old")}
    runs = server.upload(files, candidate_select="new", **BY_MODEL).json()["runs"]
    assert [run["name"] for run in runs] == ["new", "new"]
    exports = [EXPORTS / "promptfoo" / name for name in ("before.json", "two_prompts.json")]
    files = dict(zip(PAIR, exports, strict=True))
    assert server.upload(files, candidate_select="2").status_code == 200
    assert server.upload(files, candidate_select="9").json()["error"].startswith("two_prompts")


def test_the_policy_of_a_rule_on_every_criterion_downloads(server):
    assert "metric: '*'" in server.client.get("/policy?rule=superiority").text


def test_the_suggested_rules_are_the_commands(server, oloproof):
    file = table("old", "new")
    link = server.upload({"baseline": file}, tags="topic", **PICKS).headers["Content-Location"]
    link = server.client.post(f"{link}/suggest").headers["Content-Location"]
    flags = ["--system=model", "--select=old", "--select=new", "--tag=topic"]
    command = oloproof("policy", "suggest", saved(file), *flags)
    assert server.client.get(f"{link}/policy.yaml").text == command.out


def test_reading_options_groups_and_policies_are_the_commands(server, oloproof):
    file = table("old", "new", spent=3, stars=4)
    policies = [
        (f"{kind}.yaml", f"rules: [{{id: r, metric: right, kind: {kind}, by: topic}}]".encode())
        for kind in ("superiority", "no_regression")
    ]
    fields = PICKS | {"metrics": ["right", "stars"], "amounts": "spent", "scale": "stars 1 5"}
    answer = server.client.post(
        "/reports",
        files=[("baseline", file), *(("policy", policy) for policy in policies)],
        data=fields | {"case_id": "id", "cluster": "id", "by": "topic"},
    )
    flags = (
        "--system model --select old --select new --metric right --metric stars --amount spent "
        "--scale stars 1 5 --case-id id --cluster id --by topic --json"
    )
    policy_flags = [f"--policy={saved(policy)}" for policy in policies]
    command = json.loads(
        oloproof("scores", "import", saved(file), *flags.split(), *policy_flags).out
    )
    linked = server.client.get(answer.headers["Content-Location"]).json()
    assert command["metrics"][0]["groups"]
    for part in ("runs", "gate", "decisions", "metrics"):
        assert answer.json()[part] == linked[part] == command[part]


def test_a_stage_keeps_its_attempt_in_the_link(server, oloproof):
    policy = "s.yaml", b"stages: [20, 60]\nrules: [{id: r, metric: staged, kind: no_regression}]"
    baseline = scores("staged", [True] * 60)
    flags = [f"--policy={saved(policy)}", "--attempt=abc"]
    ids = oloproof("scores", "next", saved(baseline), *flags).out.split()
    candidate = "part.csv", scores("staged", [False] * len(ids), case_id=ids)[1]
    files = {"baseline": baseline, "candidate": candidate, "policy": policy}
    answer = server.upload(files, attempt="abc")
    command = json.loads(
        oloproof("scores", "import", baseline[0], saved(candidate), *flags, "--json").out
    )
    assert command["stage"]
    assert answer.json() == server.client.get(answer.headers["Content-Location"]).json() == command


def test_several_files_on_a_side_are_its_tries(server, oloproof):
    sides = [("baseline", 3), ("baseline", 4), ("candidate", 5)]
    files = [
        (role, (f"{n}.csv", scores("tried", [True] * n + [False] * (9 - n))[1]))
        for role, n in sides
    ]
    command = oloproof("scores", "import", *(f"--{role}={saved(f)}" for role, f in files), "--json")
    assert server.client.post("/reports", files=files).json() == json.loads(command.out)


@pytest.mark.parametrize(("view", "command"), [("ranking", "rank"), ("trend", "trend")])
def test_a_ranking_and_a_trend_are_the_commands(server, oloproof, view, command):
    files = [(f"v{n}.csv", scores("many", [True] * n + [False] * (50 - n))[1]) for n in (45, 40, 9)]
    answer = server.client.post(f"/{view}", files=[("files", file) for file in files])
    expected = json.loads(oloproof(command, *map(saved, files), "--json").out)
    assert answer.json() == server.client.get(answer.headers["Content-Location"]).json() == expected


def test_uploads_under_one_name_make_a_history_to_follow(server):
    for passes in (40, 39, 10):
        file = scores("followed", [True] * passes + [False] * (40 - passes))
        server.upload({"baseline": file}, baseline_name="nightly")
    assert "Trend of nightly (3 runs)" in server.page("/runs").text
    trend = server.client.post("/runs", data={"history": "nightly"}).json()
    assert [run["name"] for run in trend["runs"]] == [f"nightly ({n})" for n in (1, 2, 3)]


def test_runs_of_one_name_are_told_apart_and_one_uploaded_again_comes_first(server):
    files = [scores("again", [passed] * 3) for passed in (True, False)]
    answer = server.upload(dict(zip(PAIR, files, strict=True)))
    title = "scores (baseline) → scores (candidate)"
    assert title in Page(server.page(answer.headers["Content-Location"]).text).text
    server.upload({"baseline": files[0]})
    with started(server.folder) as restarted:
        listed = Page(restarted.page("/runs").text).find("input", name="run")
    assert [row["value"] for row in listed[:2]] == [run["id"] for run in answer.json()["runs"]]


def test_a_link_to_a_deleted_run_says_so(server):
    answer = server.upload({"baseline": scores("deleted", [True])}, baseline_name="short-lived")
    RunStore(server.folder / ".oloproof").delete("short-lived")
    page = server.page(answer.headers["Content-Location"])
    assert (page.status_code, "has been deleted" in page.text) == (404, True)


def test_a_regression_keeps_its_direction_under_an_unvalidated_judge(server):
    files = {"baseline": scores("fell", [True] * 40), "candidate": scores("fell", [False] * 40)}
    text = Page(
        server.page(server.upload(files, AS_BROWSER, rule="superiority").headers["Location"]).text
    ).text
    assert "got worse" in text
    assert not any(words in text for words in ("Is it real? Yes", "exit "))


def test_the_sample_files_compare(server):
    files = {
        role: (name, server.client.get(f"/samples/{name}").content)
        for role, name in zip(PAIR, ("sample-before.csv", "sample-after.csv"), strict=True)
    }
    kinds = {metric["kind"] for metric in server.upload(files).json()["metrics"]}
    assert kinds == {"pass_fail", "score", "amount"}


def test_a_case_links_to_its_run_and_id():
    site = Site("memory", "judges.jsonl", "https://evals.example/{run}/{case_id}?r={run_id}")
    assert (
        site.case_link("a/{run}", "v 2", "run_1")
        == "https://evals.example/v%202/a%2F%7Brun%7D?r=run_1"
    )


def test_a_direction_is_removed_with_its_last_rule(server):
    rows = "id,right,even\n" + "".join(f"q{n},{{0}},{n % 2 == 0}\n" for n in range(40))
    worse = {"baseline": ("b.csv", rows.format(True)), "candidate": ("c.csv", rows.format(False))}
    answer = server.upload(worse, rule="max_failures", metric="even", amount="20")
    better = {"rule": "superiority", "metric": "right", "trust_judge": "true"}
    for edit, fields in (
        ("add-rule", better | {"lower_is_better": "on"}),
        ("remove-rule", {"remove": "right-superiority"}),
        ("add-rule", better),
    ):
        answer = server.client.post(f"{answer.headers['Content-Location']}/{edit}", data=fields)
    assert answer.json()["decisions"][-1]["state"] == "FAIL"
