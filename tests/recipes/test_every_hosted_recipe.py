"""What the three hosted recipes all promise."""

import json
import shutil
import sys
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from .loopback import HANG_UP


@pytest.fixture(params=["braintrust", "langsmith", "langfuse"])
def tool(request):
    return request.param


@pytest.fixture
def five_cases(service):
    for number in range(5):
        service.case(f"q{number}", quality=number / 4)
    return {"quality": {f"q{number}": [number / 4] for number in range(5)}}


def test_reads_every_page_past_an_empty_one(service, recipe, five_cases):
    assert recipe.values() == five_cases
    assert recipe.scales() == {"quality": (0, 1)}
    assert recipe.column("repeat") == {"quality": None}
    for route in service.paged_routes:
        assert "3" in {r.get("cursor") for r in service.requests if r.route == route}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_two_downloads_gate_a_release(service, loopback_server, recipe, tmp_path, suffix):
    files = [tmp_path / f"before{suffix}", tmp_path / f"after{suffix}"]
    for number in range(30):
        service.case(f"q{number}", quality=0.5 + number / 100)
    recipe.out = files[0]
    assert recipe.run("--judge", "large") == 0

    later = loopback_server.service = type(service)()
    later.case("q0", crashed=True)
    for number in reversed(range(1, 30)):
        later.case(f"q{number}", quality=number / 100)
    recipe.out = files[1]
    assert recipe.run("--judge", "large") == 0
    assert later.violations == []

    policy = tmp_path / "policy.yaml"
    policy.write_text(
        "require_validated_evaluators: false\n"
        "rules: [{id: better, kind: superiority, metric: quality}]\n"
    )
    status, report = recipe.imported(*files, "--policy", policy)
    (metric,) = report["metrics"]
    assert (metric["paired"], metric["missing"]) == (29, 1)
    assert metric["estimate"] == pytest.approx(-0.5)
    assert (status, report["decisions"][0]["reason"]) == (1, "difference_below_zero")


def test_a_copy_runs_alone(recipe, five_cases, tmp_path_factory):
    recipe.script = shutil.copy(recipe.script, tmp_path_factory.mktemp("copy"))
    recipe.own_process = True
    assert recipe.values() == five_cases
    assert recipe.messages == ""


def test_the_suffix_picks_the_format(recipe, five_cases):
    recipe.out = recipe.out.with_suffix(".jsonl")
    assert recipe.run() == 0
    rows = map(json.loads, recipe.out.read_text().splitlines())
    assert {row["case_id"]: [row["score"]] for row in rows} == five_cases["quality"]


def test_crashed_and_ungraded_cases_are_unscored(service, recipe):
    service.case("graded", quality=0.0, style=1.0)
    service.case("half-graded", quality=0.5)
    service.case("crashed", crashed=True)
    service.case("crashed-and-graded", crashed=True, quality=0.0)
    blank = {"crashed": [None], "crashed-and-graded": [None]}
    assert recipe.values() == {
        "quality": {"graded": [0], "half-graded": [0.5], **blank},
        "style": {"graded": [1], "half-graded": [None], **blank},
    }


def test_tries_at_one_case_are_repeats(service, recipe):
    service.case("q1", quality=0.25)
    service.case("q2", quality=0.5)
    service.case("q1", crashed=True)
    service.case("q1", quality=0.75)
    assert recipe.values() == {"quality": {"q1": [0.25, None, 0.75], "q2": [0.5]}}


def test_an_old_experiment_is_read_whole(service, recipe):
    for days in [900, 450, 3]:
        service.case(f"q{days}", days_old=days, quality=0.5)
    assert recipe.values() == {"quality": {"q900": [0.5], "q450": [0.5], "q3": [0.5]}}


def test_more_cases_than_fit_one_request(service, recipe):
    service.page_size = 100
    for number in range(120):
        service.case(f"q{number}", quality=0.5)
    assert recipe.values() == {"quality": {f"q{number}": [0.5] for number in range(120)}}


def test_judges_come_from_the_options(service, recipe):
    service.case("q1", quality=0.5, exact=1.0)
    one = ("--judge-of", "quality", "large")
    assert recipe.column("judge", *one) == {"quality": "large", "exact": None}
    assert recipe.column("judge", "--judge", "small", *one) == {
        "quality": "large",
        "exact": "small",
    }
    assert "'qualty'" in recipe.refusal("--judge-of", "qualty", "large")


def test_a_skip_that_names_nothing(recipe, five_cases):
    assert recipe.values("--skip", "qualty") == five_cases
    assert "--skip 'qualty' names no criterion" in recipe.messages


@pytest.mark.parametrize(
    "flags", ["--judge a --judge b", "--judge-of quality a --judge-of quality b"]
)
def test_an_option_given_twice(recipe, five_cases, flags):
    assert recipe.run(*flags.split()) == 2
    assert "given twice" in recipe.messages
    assert recipe.column("judge", *flags.replace(" b", " a").split()) == {"quality": "a"}


def test_the_released_recipe_still_runs_and_gives_the_same_run(service, recipe, five_cases):
    service.case("q1", crashed=True)
    ids = set()
    released = Path(__file__).parents[1] / "released" / "recipes" / recipe.script.name
    for script in [recipe.script, released]:
        recipe.script = script
        assert recipe.run("--judge", "large") == 0
        ids.add(recipe.imported(recipe.out)[1]["runs"][0]["id"])
    assert len(ids) == 1


def test_a_refused_key(service, recipe):
    service.fault = lambda request: 401
    recipe.own_process = True  # Under pytest, the SDK's log lines would not reach the terminal.
    message = recipe.refusal()
    assert "401" in message
    assert service.key_variable in message


def test_a_missing_key(service, recipe, monkeypatch):
    monkeypatch.delenv(service.key_variable)
    recipe.own_process = True
    assert service.key_variable in recipe.refusal()


def test_a_missing_sdk(tool, recipe, monkeypatch):
    monkeypatch.setitem(sys.modules, tool, None)
    assert f"pip install -U {tool}" in recipe.refusal()


@pytest.mark.parametrize("retry_after", [None, "60", "1", "soon"])
def test_every_request_outlasts_a_minutes_rate_limit(
    service, recipe, five_cases, waits, retry_after
):
    windows = {}

    def limit_each_route_once(request):
        return 429 if sum(waits) < windows.setdefault(request.route, sum(waits) + 60) else None

    service.fault, service.retry_after = limit_each_route_once, retry_after
    assert recipe.values() == five_cases
    assert windows.keys() >= set(service.paged_routes)
    assert waits == ([60] if retry_after == "60" else [1, 2, 4, 8, 16, 32]) * len(windows)
    assert recipe.messages.count("HTTP 429. Trying again in") == len(waits)


def test_retry_after_as_a_date(service, recipe, five_cases, waits, monkeypatch):
    now = int(time.time())
    monkeypatch.setattr(time, "time", lambda: now)
    statuses = iter([429])
    service.fault = lambda request: request.get("cursor") and next(statuses, None)
    service.retry_after = formatdate(now + 90, usegmt=True)
    assert recipe.values() == five_cases
    assert waits == [90]


@pytest.mark.parametrize("fault", [503, HANG_UP])
def test_a_short_outage(service, recipe, five_cases, waits, fault):
    faults = iter([fault] * 3)
    service.fault = lambda request: request.get("cursor") and next(faults, None)
    assert recipe.values() == five_cases
    assert waits == [1, 2, 4]


def test_a_rate_limit_is_given_up_on(service, recipe, five_cases, waits):
    service.fault = lambda request: request.get("cursor") and 429
    assert "rate limit (HTTP 429)" in recipe.refusal()
    assert 240 <= sum(waits) <= 300


@pytest.mark.parametrize("first_page_works", [False, True])
def test_a_rate_limit_that_does_not_clear(service, recipe, five_cases, waits, first_page_works):
    service.fault = lambda request: 429 if request.get("cursor") or not first_page_works else None
    service.retry_after = "3600"
    assert "rate limit (HTTP 429)" in recipe.refusal()
    assert waits == []
    assert "3,600 s" in recipe.messages


def test_a_failed_later_page_keeps_the_old_file(service, recipe, five_cases):
    recipe.out.write_text("the earlier download")
    for route in service.paged_routes:
        service.fault = lambda r, route=route: r.route == route and r.get("cursor") == "3" and 500
        assert "HTTP 500" in recipe.refusal()


def test_a_lost_connection(service, recipe, five_cases):
    service.fault = lambda request: request.get("cursor") and HANG_UP
    assert "Check the connection" in recipe.refusal()


def test_an_unknown_experiment(recipe, five_cases):
    recipe.arguments[0] = "mistyped"
    message = recipe.refusal()
    assert "no experiment" in message
    assert "mistyped" in message


@pytest.mark.parametrize("crashed", [False, True])
def test_an_experiment_without_scores(service, recipe, crashed):
    service.case("q1", crashed=crashed, **({"quality": 0.0} if crashed else {}))
    assert "no scores" in recipe.refusal()


def test_an_output_that_cannot_be_written(recipe, five_cases):
    recipe.out.mkdir()
    assert "scores.csv" in recipe.refusal()
