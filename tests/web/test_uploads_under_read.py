import pytest

from oloproof_plugins.web.policies import OWN_NAME
from web.support import table


def test_an_upload_is_read_as_its_policy_says(server):
    scores = b"case_id,criterion,score\na,stars,4\nb,stars,5\n"
    policy = b"read: {scales: {stars: [1, 5]}}\nrules: [{id: r, metric: stars, min: 2}]"
    answer = server.upload({"candidate": ("stars.csv", scores), "policy": ("p.yaml", policy)})
    assert answer.json()["metrics"][0]["candidate_mean"] == 4.5


def conversations(name, wrong):
    rows = "".join(f"q{n},c{n // 20},{n >= wrong},{n % 2 == 0}\n" for n in range(200))
    return name, f"id,conv,right,even\n{rows}".encode()


TALKS = {"baseline": conversations("b.csv", 80), "candidate": conversations("c.csv", 40)}
BETTER = {"rule": "superiority", "metric": "right", "trust_judge": "true"}
CLUSTERED = {
    "policy": (
        "p.yaml",
        b"require_validated_evaluators: false\nread: {cluster: conv}\n"
        b"rules: [{id: r, metric: right, kind: superiority}]",
    )
}


def edited(server, answer, edit, **form):
    return server.client.post(f"{answer.headers['Content-Location']}/{edit}", **form)


def outcome(answer):
    return answer.json()["gate"]["outcome"]


def test_a_policy_added_to_a_link_never_has_its_read_passed_over(server):
    assert outcome(server.upload(TALKS, **BETTER)) == "ALLOW"
    refused = edited(server, server.upload(TALKS), "add-policy", files=CLUSTERED)
    assert "how to read the files (cluster)" in refused.json()["error"]
    alike = server.upload(TALKS, cluster="conv")
    assert outcome(edited(server, alike, "add-policy", files=CLUSTERED)) == "BLOCK"


def test_rules_download_with_the_read_of_a_policy_that_was_removed(server):
    bare = edited(server, server.upload(TALKS | CLUSTERED), "remove-policy", data={"remove": "0"})
    ruled = edited(server, bare, "add-rule", data=BETTER)
    policy = server.client.get(f"{ruled.headers['Content-Location']}/policy.yaml").content
    again = server.upload(TALKS | {"policy": ("policy.yaml", policy)})
    assert outcome(ruled) == outcome(again) == "BLOCK"


def test_a_policy_with_a_read_can_join_rules_made_on_the_page(server):
    link = server.upload(TALKS, **BETTER).headers["Content-Location"]
    assert outcome(server.upload(TALKS | CLUSTERED, report=link.rpartition("/")[2])) == "BLOCK"


@pytest.mark.parametrize(("option", "decisions"), [("by: topic", 2), ("where: {topic: bills}", 1)])
def test_a_forms_rule_has_its_tags_read_as_a_policys_has(server, option, decisions):
    files = {"candidate": table("only")}
    rule = {"rule": "min", "metric": "right", "amount": "0.1", "rule_options": option}
    answer = server.upload(files, **rule)
    policy = server.client.get(f"{answer.headers['Content-Location']}/policy.yaml").content
    assert len(answer.json()["decisions"]) == decisions
    assert server.upload(files | {"policy": (OWN_NAME, policy)}).json() == answer.json()
