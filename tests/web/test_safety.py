import json
import select
import shutil
from contextlib import closing
from http.client import HTTPConnection

import pytest

from oloproof_core import read_run
from reporters.support import MARKUP, Page
from web.support import AS_BROWSER, BAD_FILE, EXPORTS, PAIR, TOKEN, scores, started

MIB = 1024**2
OWN_SCRIPTS = (["/static/web.js"], ["/static/label.js"])
PAGES = ("/", "/several", "/runs", "/label", "/judges")


def test_it_listens_on_loopback(server):
    assert server.address.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--host", "0.0.0.0"), "needs an access token"),
        (("--host", ""), "needs an access token"),
        (("--allow-host", "evals.example"), "needs an access token"),
        (("--token", "short"), "at least 16 characters"),
        (("--case-url", "javascript:{case_id}"), "must start with http"),
    ],
)
def test_an_unsafe_start_is_refused(oloproof, monkeypatch, arguments, message):
    monkeypatch.delenv("OLOPROOF_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    result = oloproof("serve", *arguments)
    assert result.code == 2
    assert message in result.err


def test_a_busy_port_is_a_clear_error(server, oloproof):
    result = oloproof("serve", "--port", server.client.base_url.port)
    assert result.code == 2
    assert "cannot listen" in result.err


def test_nothing_answers_without_the_token(locked):
    for path in (*PAGES, "/judges/file", "/label/cases", "/policy", "/reports/any"):
        assert locked.client.get(path).status_code == 401
    assert locked.upload(PAIR).status_code == 401
    assert locked.upload(PAIR, {"Authorization": "Bearer wrong"}).status_code == 401
    assert locked.upload(PAIR, {"Authorization": f"Bearer {TOKEN}"}).status_code == 200


@pytest.mark.parametrize(("then", "lands"), [("/runs", "/runs"), ("//other.example", "/")])
def test_signing_in_trades_the_token_for_a_cookie(locked, then, lands):
    assert locked.client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    answer = locked.client.post("/sign-in", data={"token": TOKEN, "then": then})
    signed_in = locked.page("/runs")
    locked.client.cookies.clear()
    assert (answer.headers["Location"], signed_in.status_code) == (lands, 200)
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    assert TOKEN not in answer.headers["Set-Cookie"]


def test_the_host_is_checked(server, locked):
    def status(running, host):
        headers = {"Host": host, "Authorization": f"Bearer {TOKEN}"}
        return running.client.get("/", headers=headers).status_code

    assert [status(server, host) for host in ("localhost:1", "evals.example")] == [200, 400]
    assert [status(locked, host) for host in ("evals.example", "other.example")] == [200, 400]


def test_the_origin_is_checked(server):
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        assert server.upload(PAIR, {"Origin": origin}).status_code == 403
    assert server.upload(PAIR, {"Origin": server.address}).status_code == 200


def test_uploads_are_discarded_whether_or_not_they_are_read(server):
    secret = "a-customer-wrote-this"
    export = json.loads((EXPORTS / "deepeval" / "before.json").read_bytes())
    # Large enough that the server spools it to disk.
    export["testCases"][0]["actualOutput"] = secret * 60_000
    good = ("discarded.json", json.dumps(export).encode())
    bad = ("bad.csv", BAD_FILE + f"c,ok,{secret}\n".encode())
    answers = [server.upload({"baseline": file}) for file in (good, bad)]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert not any(secret in answer.text for answer in answers)
    assert list((server.folder / "temporary").iterdir()) == []
    kept = [path.read_bytes() for path in server.folder.rglob("*") if path.is_file()]
    assert any(b"discarded" in content for content in kept)
    assert not any(secret.encode() in content for content in kept)


def begin_upload(server, header, value):
    connection = HTTPConnection(server.address.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/reports")
    connection.putheader("Content-Type", "multipart/form-data; boundary=edge")
    connection.putheader(header, value)
    connection.endheaders()
    return closing(connection)


def test_a_stated_size_past_the_limit_is_refused_unread(server):
    with begin_upload(server, "Content-Length", 256 * MIB + 1) as connection:
        answer = connection.getresponse()
        assert answer.status == 413
        assert b"256 MiB" in answer.read()


def test_an_unstated_size_is_refused_while_it_streams(server):
    chunk = b'--edge\r\nContent-Disposition: form-data; name="baseline"; filename="a.csv"\r\n\r\n'
    with begin_upload(server, "Transfer-Encoding", "chunked") as connection:
        for _ in range(300):
            connection.send(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            chunk = b"x" * MIB
            if select.select([connection.sock], [], [], 0)[0]:
                break
        # The body was never finished.
        assert connection.getresponse().status == 413


def test_no_request_names_a_path_a_store_or_code(server, tmp_path):
    path, elsewhere = str(PAIR["baseline"]), str(tmp_path / "elsewhere")
    answers = [
        server.upload({}, baseline=path),
        server.upload(PAIR, policy=path),
        server.upload(PAIR, store=elsewhere),
        server.upload(PAIR, judges=elsewhere),
        server.upload(PAIR, **{"from": "oloproof_plugins.importers.csv"}),
        server.client.post("/runs", data={"baseline": path}),
        server.client.get("/label/cases", params={"run": path, "size": 1, "by": "sim"}),
    ]
    assert [answer.status_code for answer in answers] == [400] * len(answers)
    assert server.client.get("/static/%2e%2e/server.py").status_code == 404
    answer = server.upload({"baseline": (f"{elsewhere}.csv", PAIR["baseline"].read_bytes())})
    assert answer.json()["runs"][0]["name"] == "elsewhere"
    assert list(tmp_path.iterdir()) == []


def test_names_stay_text_on_every_page(server):
    ids = [f"{MARKUP}{number}" for number in range(2)]
    files = [scores(MARKUP, [passed] * 2, case_id=ids, judge=MARKUP) for passed in (True, False)]
    answer = server.upload(dict(zip(PAIR, files, strict=True)), candidate_name=MARKUP, tool=MARKUP)
    sitting = {"run": answer.json()["runs"][1]["id"], "criterion": MARKUP, "size": 2, "by": MARKUP}
    link, ids = answer.headers["Content-Location"], [run["id"] for run in answer.json()["runs"]]
    rule = {"rule": "superiority", "metric": MARKUP}
    ruled = server.client.post(f"{link}/add-rule", data=rule, headers=AS_BROWSER)
    overviews = [
        server.client.post("/runs", data={"run": ids, "view": view}, headers=AS_BROWSER)
        for view in ("ranking", "trend")
    ]
    pages = [
        server.client.get("/label/cases", params=sitting),
        *map(server.page, (*PAGES[2:], link, ruled.headers["Location"])),
        *(server.page(overview.headers["Location"]) for overview in overviews),
        server.upload({}, AS_BROWSER, tool=MARKUP, scale=f"</textarea>{MARKUP}"),
        server.upload({"baseline": ("t.csv", b"id,<img src=x>\n")}, AS_BROWSER, tags=MARKUP),
    ]
    for response in pages:
        page = Page(response.text)
        assert MARKUP in page.text or page.find("option", value=MARKUP)
        assert [script.get("src") for script in page.find("script")] in OWN_SCRIPTS
        assert not page.find("img")
        assert "script-src 'self';" in response.headers["Content-Security-Policy"]


def test_a_broken_store_is_not_described_to_visitors(tmp_path):
    with started(tmp_path, "--store", "runs.sqlite") as server:
        server.upload(PAIR).raise_for_status()
        (tmp_path / "runs.sqlite").write_bytes(b"damaged" * 1000)
        answer = server.upload(PAIR)
    assert answer.status_code == 503
    assert "runs.sqlite" not in answer.text


@pytest.mark.parametrize("name", ["temporary", "../temporary/", "/", "n" * 3000 + ".csv"])
def test_a_file_name_never_leads_to_the_servers_disk(server, name):
    rows = b"case_id,criterion,passed\nuploaded,named,true\n"
    answer = server.upload({"baseline": (name, rows)})
    assert [metric["criterion"] for metric in answer.json()["metrics"]] == ["named"]


def test_an_uploaded_export_is_read_as_the_file_alone_would_be(server, tmp_path):
    samples = next((EXPORTS / "lm_eval" / "before").glob("samples_*.jsonl"))
    for path in (
        samples,
        EXPORTS / "inspect" / "before.eval",
        EXPORTS / "promptfoo" / "before.json",
    ):
        answer = server.upload({"baseline": (path.name, path.read_bytes())})
        assert answer.json()["runs"][0]["id"] == read_run(shutil.copy(path, tmp_path)).id
