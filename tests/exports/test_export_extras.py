"""Tags, latency, cost and tokens from every tool's export, which are read only on request."""

from statistics import median

import pytest

from exports.support import FILES, load, noted, read, refusal, save, stated, values
from exports.test_fed_in_values import case_id
from oloproof_core import ExportRows, ImportOptions, Source, compare, hashed_id


def flat(run, criterion):
    return [value for tries in values(run, criterion).values() for value in tries]


def tags(run, name):
    return dict(run.to_frame().select("case_id", f"tag_{name}").iter_rows())


@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ("junit", "before.xml"),
        ("mlflow", "before.csv"),
        ("phoenix", "before.csv"),
        ("pydantic_evals", "before.json"),
        ("ragas", "experiment_before.csv"),
    ],
)
def test_tags_are_those_fed_in(tool, name):
    path, importer = f"{tool}/{name}", "ragas" if tool == "ragas" else None
    fed_in = load(f"{tool}/expected.json")["files"][name]["tags"]["topic"]
    found = {
        case: tag
        for case, tag in tags(read(path, importer, tags=["topic"]), "topic").items()
        if tag
    }
    assert len(found) >= 10
    assert found.items() <= {(case_id(tool, name, "", key), tag) for key, tag in fed_in.items()}
    assert not read(path, importer).tags
    assert "topic" in refusal(path, importer, tags=["topics"]).replace("topics", "")


@pytest.mark.parametrize(
    ("tool", "name", "amount", "measure"),
    [
        ("mlflow", "before.csv", "tokens", "total_tokens"),
        ("mlflow", "sdk_before.jsonl", "cost", "cost"),
        ("pydantic_evals", "before.json", "cost", "cost"),
        ("pydantic_evals", "before.json", "input_tokens", "input_tokens"),
    ],
)
def test_amounts_are_those_fed_in(tool, name, amount, measure):
    run = read(f"{tool}/{name}", amounts=[amount], judge="judge-1")
    assert values(run, amount) == load(f"{tool}/expected.json")["files"][name]["measures"][measure]
    assert run.criteria[amount].kind == "amount" and stated(run, amount, "judge") == {None}


def test_latency_is_in_seconds_and_blank_for_a_crash():
    latency = values(read("phoenix/before.json", amounts=["latency"]), "latency")
    assert latency[case_id("phoenix", "", "", "q01")] == [pytest.approx(0.008434)]
    assert latency[case_id("phoenix", "", "", "q09")] == [None]
    run = read("pydantic_evals/before.json", amounts=["latency", "tokens"])
    assert values(run, "latency")["q01"] == [pytest.approx(7.8277e-05)]
    assert values(run, "tokens")["q01"] == [48 + 43]
    run = read("junit/before.xml", amounts=["latency", "tokens"])
    assert values(run, "latency")["tests.test_support.test_answer/q07"] == [0.004]
    assert values(run, "tokens")["tests.test_support.test_answer/q07"] == [92]


def test_promptfoos_latency_takes_the_name_from_its_assertion():
    old, new = (
        read("promptfoo/latency.json", select=s, amounts=["latency"]) for s in ("old", "new")
    )
    assert median(flat(old, "latency")) == pytest.approx(0.315, abs=0.005)
    assert median(flat(new, "latency")) == pytest.approx(1.215, abs=0.005)
    unasked = read("promptfoo/latency.json", select="old")
    assert values(old, "latency_check") == values(unasked, "latency") and noted(
        old, "latency_check"
    )
    change = next(m for m in compare(old, new, judges=None).metrics if m.criterion == "latency")
    assert change.lower > 2


def test_promptfoos_zeros_errors_and_cached_answers_are_blank(tmp_path):
    assert "no case has 'cost'" in refusal("promptfoo/latency.json", select="old", amounts=["cost"])
    changes = [
        {"cost": 0.5, "tokenUsage": {"total": 7, "assertions": {"total": 99}}},
        {"response": {"cached": True}},
        {"failureReason": 2, "cost": 0.5},
    ]
    results = [
        {"success": True, "latencyMs": 250, "cost": 0, "testCase": {"description": f"c{n}"}} | more
        for n, more in enumerate(changes)
    ]
    export = save(tmp_path, {"evalId": "e", "results": {"results": results}})
    run = read(export, amounts=["latency", "cost", "tokens"])
    assert [flat(run, name) for name in ("latency", "cost", "tokens")] == [
        [0.25, None, None],
        [0.5, None, None],
        [7, None, None],
    ]


def test_deepeval_gives_the_apps_figures_and_not_the_judges(tmp_path):
    assert "records none" in refusal("deepeval/before.json", amounts=["latency"])
    document = load("deepeval/before.json")
    document["testCases"][0] |= {"completionTime": 2, "tokenCost": 0.1, "tags": ["b", "a"]}
    document["testCases"][0] |= {"inputTokenCount": 3, "outputTokenCount": 4}
    run = read(save(tmp_path, document), amounts=["latency", "cost", "tokens"], tags=["tags"])
    found = [stated(run, name, "score") for name in ("latency", "cost", "tokens")]
    assert found == [{2}, {0.1}, {7}] and "a+b" in tags(run, "tags").values()


def test_inspect_counts_the_solvers_and_not_the_scorers():
    json_log, archive = (
        read(f"inspect/before.{suffix}", amounts=["latency", "tokens"])
        for suffix in ("json", "eval")
    )
    sample = load("inspect/before.json")["samples"][0]
    assert sum(usage["total_tokens"] for usage in sample["model_usage"].values()) == 20
    assert stated(json_log, "tokens", "score") == stated(archive, "tokens", "score") == {10}
    # The solvers' span of this sample runs from 0.014033 to 0.017463 of its 0.07 seconds.
    assert values(json_log, "latency")[sample["id"]][0] == pytest.approx(0.00343, abs=1e-5)
    assert values(archive, "latency")["q09"] == [None, None]


def test_inspect_and_promptfoo_and_lm_eval_have_tags(tmp_path):
    log, results = load("inspect/before.json"), load("promptfoo/before.json")
    for sample in log["samples"]:
        sample["metadata"] = {"team": "red"}
    for result in results["results"]["results"]:
        result["testCase"]["metadata"] = {"team": "red"}
    for document in (log, results):
        assert set(tags(read(save(tmp_path, document), tags=["team"]), "team").values()) == {"red"}
    run = read("lm_eval/before", tags=["task"])
    assert set(tags(run, "task").values()) == {"support_gen", "support_mc"}
    assert "records none" in refusal("lm_eval/before", amounts=["tokens"])


@pytest.mark.parametrize(
    ("value", "tag"),
    [
        (2.0, "2"),
        (True, "true"),
        ("Is SECRET-CONTENT so?", hashed_id("Is SECRET-CONTENT so?")),
        (["SECRET-CONTENT a"], hashed_id(["SECRET-CONTENT a"])),
        ({"a": "SECRET-CONTENT"}, hashed_id({"a": "SECRET-CONTENT"})),
    ],
)
def test_a_tag_holds_no_sentence_or_structure(tmp_path, value, tag):
    report = load("pydantic_evals/before.json")
    report["cases"][0]["metadata"] = {"topic": value}
    assert tags(read(save(tmp_path, report), tags=["topic"]), "topic")["q01"] == tag


def test_a_metric_with_two_stated_scales_is_left_out():
    rows = ExportRows(Source(FILES / "ragas/before.csv"), ImportOptions(), tool="acme")
    case = rows.add_case("row 1", name="a")
    for metric, high in [("stars", 5), ("points", 5), ("points", 10)]:
        rows.state_scale(metric, 1, high)
    rows.add_score(case, "stars", 4)
    rows.add_score(case, "points", 4)
    imported = rows.imported()
    assert imported.rows["score_max"].to_list() == [5] and "points" in imported.left_out
