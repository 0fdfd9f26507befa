import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from inputs import write_pair
from oloproof_core import RunStore, compare
from reporters.support import Page
from web.browsers import press, shows
from web.support import AS_BROWSER, BAD_FILE, BY_MODEL, EXPORTS, GATED, PAIR, scores, started, table


def test_curl_gets_the_commands_own_json(server, need_program, oloproof, example):
    fields = [part for field, path in GATED.items() for part in ("-F", f"{field}=@{path}")]
    curl = [need_program("curl"), "-fsS", "--noproxy", "*", *fields, f"{server.address}/reports"]
    answer = subprocess.run(curl, capture_output=True, check=True).stdout
    command = oloproof("scores", "import", *PAIR.values(), "--policy", "release.yaml", "--json")
    assert json.loads(answer) == json.loads(command.out)


@pytest.mark.parametrize(
    "pattern",
    [
        "deepeval/{}.json",
        "inspect/{}.eval",
        "promptfoo/{}.json",
        "lm_eval/{}/samples_support_mc_*",
    ],
)
def test_an_export_reads_as_it_does_from_disk(server, pattern):
    pair = [next(EXPORTS.glob(pattern.format(name))) for name in ("before", "after")]
    answer = server.upload(dict(zip(PAIR, pair, strict=True))).json()
    assert answer["metrics"] == compare(*pair, judges=None).model_dump(mode="json")["metrics"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_one_scores_file_alone(server, tmp_path, suffix):
    file = write_pair(tmp_path, 30, suffix=suffix)[0]
    assert server.upload({"candidate": file}).json()["metrics"][0]["scored"] == 30


def test_a_link_outlives_the_server_and_offers_each_format(tmp_path):
    with started(tmp_path) as first:
        answer = first.upload(GATED, baseline_name="v1")
    link = answer.headers["Content-Location"]
    with started(tmp_path) as second:
        assert second.client.get(link).json() == answer.json()
        for file in ("report.html", "report.md", "junit.xml"):
            assert "+0.022" in second.client.get(f"{link}/{file}").text
        assert second.client.get(f"{link}/policy.yaml").content == GATED["policy"].read_bytes()
        assert "damaged" in second.client.get(link[:-20]).json()["error"]


def test_a_policy_too_long_for_a_link_still_gives_a_report(server):
    padding = f"\n# {os.urandom(8000).hex()}".encode()
    policy = ("long.yaml", GATED["policy"].read_bytes() + padding)
    text = server.upload(PAIR | {"policy": policy}, AS_BROWSER).text
    assert "Gate: BLOCK" in text
    assert "too long to travel in a link" in text


def test_a_picked_rule_downloads_as_a_policy_that_decides_the_same(server, oloproof):
    rule = {"rule": "non_inferiority", "metric": "faithfulness", "amount": "5%"}
    rule["trust_judge"] = "on"
    answer = server.upload(PAIR, **rule).json()
    Path("your-rules.yaml").write_bytes(server.client.get("/policy", params=rule).content)
    command = oloproof("scores", "import", *PAIR.values(), "--policy", "your-rules.yaml", "--json")
    assert (command.code, json.loads(command.out)) == (0, answer)


def test_false_leaves_the_judge_check_on(server):
    assert server.upload(PAIR, rule="superiority", trust_judge="false").json()["judge_check"]


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        (PAIR | {"polcy": GATED["policy"]}, {}, "Did you mean 'policy'?"),
        (PAIR | {"rule": GATED["policy"]}, {}, "takes text"),
        (PAIR, {"amount": "0.02"}, "pick a rule"),
        (PAIR, {"option:margin": "0.02"}, "pick a rule"),
        (PAIR, {"rule": ["superiority", ""]}, "given twice"),
        (PAIR, {"rule": "min"}, "needs an amount"),
        (PAIR, {"rule": "superiority", "trust_judge": "no"}, "true or false"),
        (PAIR, {"scale": "helpfulness 1"}, "CRITERION LOW HIGH"),
        (GATED, {"rule": "superiority"}, "not both"),
        ({}, {}, "choose a baseline"),
    ],
)
def test_a_slip_in_the_form_never_comes_back_as_a_report(server, files, fields, message):
    answer = server.upload(files, **fields)
    assert answer.status_code == 400
    assert message in answer.json()["error"]


def test_a_bad_file_shows_the_commands_message_and_keeps_the_choices(server, oloproof):
    Path("bad.csv").write_bytes(BAD_FILE)
    files = {"baseline": scores("never_stored", [True]), "candidate": Path("bad.csv")}
    message = server.upload(files).json()["error"]
    assert message.startswith("bad.csv, row 3")
    assert message in oloproof("scores", "import", "bad.csv").err
    answer = server.upload(files, AS_BROWSER, baseline_name="v1", free_text="hash")
    page = Page(answer.text)
    assert answer.status_code == 400
    assert message in page.text
    assert page.find("option", value="hash", selected=None)
    assert page.find("input", name="baseline_name", value="v1")
    assert "never_stored" not in server.page("/runs").text


def test_any_two_stored_runs_compare(server):
    before, after = (run["id"] for run in server.upload(PAIR).json()["runs"])
    assert Page(server.page("/runs").text).find("input", name="run", value=after)
    answer = server.client.post("/runs", data={"baseline": after, "candidate": before})
    assert answer.json()["metrics"][0]["text"] == "-0.022 [-0.057, +0.013]"


def upload_twenty_at_once(server, store):
    def upload(number):
        files = [scores("at_once", [passed] * (number + 1)) for passed in (True, False)]
        return server.upload(dict(zip(PAIR, files, strict=True))).raise_for_status().json()

    with ThreadPoolExecutor(20) as clients:
        reports = list(clients.map(upload, range(20)))
    assert [report["metrics"][0]["paired"] for report in reports] == list(range(1, 21))
    ids = {run["id"] for report in reports for run in report["runs"]}
    assert len(ids) == 40
    assert ids <= {run.id for run in RunStore(store).list()}


def test_twenty_uploads_at_once_lose_nothing(server):
    upload_twenty_at_once(server, server.folder / ".oloproof")


def test_postgresql_serves_the_same(tmp_path, postgresql, page):
    with started(tmp_path, "--store", postgresql) as server:
        upload_twenty_at_once(server, postgresql)
        answer = server.upload(GATED)
        assert server.client.get(answer.headers["Content-Location"]).json() == answer.json()
        ranking = server.client.post("/ranking", files={"files": table("a", "b")}, data=BY_MODEL)
        assert server.client.get(ranking.headers["Content-Location"]).json() == ranking.json()
        page.goto(f"{server.address}/runs")
        for name in ("before", "after"):
            page.check(f"[data-name={name}] input")
        press(page, "Compare")
        press(page, "Use the suggested rules")
        shows(page, "Gate: BLOCK")
        RunStore(postgresql).delete("after")
        page.reload()
        shows(page, "'after' has been deleted")
    assert not (tmp_path / ".oloproof").exists()


@pytest.mark.parametrize("path", ["/reports", "/ranking", "/nothing"])
def test_an_address_without_a_page_says_so(server, path):
    assert "There is no page at this address" in server.page(path).text
