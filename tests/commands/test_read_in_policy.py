"""A policy's `read`."""

import json
from pathlib import Path

import pytest

import oloproof_core as core
from exports.support import save_lines
from exports.test_promptfoo import outcome, row
from judges.support import write_rows

STARS = {"scales": {"stars": [1, 5]}}


def policy(name, metric="stars", **read):
    rule = {"id": "r", "kind": "non_inferiority", "metric": metric, "margin": 0.9}
    settings = {"require_validated_evaluators": False, "read": read, "rules": [rule]}
    Path(name).write_text(json.dumps(settings))
    return name


@pytest.fixture
def files(folder):
    for name, stars in (("a.csv", 3), ("b.csv", 4)):
        rows = [{"case_id": f"c{n}", "criterion": "stars", "score": stars} for n in range(60)]
        write_rows(name, rows)
    return "a.csv", "b.csv"


def test_every_command_reads_by_it(oloproof, files):
    option = ("--policy", policy("p.yaml", **STARS))
    assert oloproof("scores", "import", *files).code == 2
    assert oloproof("scores", "import", *files, *option).code == 0
    assert oloproof("scores", "import", *files, *option, "--scale", "stars", 1, 5).code == 0
    assert oloproof("scores", "compare", "a", "b", *option).code == 0
    for command in ("plan", "rank", "trend"):
        assert oloproof(command, *files, *option).code == 0
    assert core.plan(*files, policy="p.yaml").rules[0].rule == "r"
    staged = json.loads(Path("p.yaml").read_text()) | {"stages": [20]}
    assert len(core.next_cases("a.csv", policy=staged, attempt="x")) == 20


def test_keys_that_no_input_can_use_are_passed_over(files):
    table = {"case_id": "id", "system": "model", "sheet": "s", "repeat": "n"}
    lists = {"metrics": ["stars"], "tags": ["repo"], "amounts": ["cost"]}
    found = core.compare(*files, policy=policy("p.yaml", **STARS, **table, **lists))
    assert found.metrics == core.compare(*files, policy=policy("q.yaml", **STARS)).metrics


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (("--scale", "stars", 0, 100), "contradicts --scale"),
        (("--case-id", "other"), "contradicts --case-id"),
        (("--policy", "wide.yaml"), "contradicts the `read` of p.yaml"),
        (("--sheet", "s"), "--sheet has no effect"),
        (("--select", "x"), "--select has no effect"),
    ],
)
def test_contradictions_and_idle_options_are_refused(oloproof, files, options, phrase):
    policy("wide.yaml", scales={"stars": [0, 100]})
    own = policy("p.yaml", case_id="id", **STARS)
    result = oloproof("scores", "import", *files, "--policy", own, *options)
    assert (result.code, phrase in result.err) == (2, True), result.err


def test_a_silent_policy_accepts_what_makes_a_file_readable(files):
    report = core.compare(*files, policy=[policy("org.yaml"), policy("team.yaml", **STARS)])
    assert [decision.state for decision in report.decisions] == ["PASS", "PASS"]


@pytest.mark.parametrize("read", [{"case_id": "other"}, {"scales": {"m": [0, 100]}}])
def test_one_policy_cannot_change_what_another_sees(folder, read):
    def export(name):
        graded = outcome("llm-rubric", 1, metric="m")
        rows = [row(f"case {n}", graded, test={"vars": {"other": f"k{n}"}}) for n in range(9)]
        return save_lines(folder, rows, name)

    files, target, own = map(export, ["a.jsonl", "b.jsonl"]), "target.yaml", "own.yaml"
    policies = [policy(target, "m"), policy(own, "m", **read)]
    with pytest.raises(core.OloproofError, match=r"target.yaml.*another policy's `read`"):
        core.compare(*files, policy=policies)


@pytest.mark.parametrize(
    ("read", "phrase"),
    [({"tag": ["x"]}, "Did you mean 'tags'"), ({"scales": {"x": [5, 1]}}, "low end first")],
)
def test_mistakes_are_named(files, read, phrase):
    with pytest.raises(core.OloproofError, match=phrase):
        core.compare(*files, policy=policy("p.yaml", **read))


def test_the_schema_has_every_option_but_select():
    keys = core.policy_schema()["$defs"]["ReadSettings"]["properties"]
    assert {*keys, "select"} == set(vars(core.ImportOptions()))


def test_a_rule_on_a_metric_left_out_gets_the_same_error_from_the_store(oloproof, folder):
    rows = [row(f"case {n}", outcome("javascript", 7, metric="m")) for n in range(3)]
    export = save_lines(folder, rows, "run.jsonl")
    Path("p.yaml").write_text("rules: [{id: r, metric: m, min: 0.5}]")
    assert oloproof("scores", "import", export).code == 0
    from_file = oloproof("scores", "import", export, "--policy", "p.yaml").err
    assert "Left out m" in from_file
    assert oloproof("scores", "compare", "run", "--policy", "p.yaml").err == from_file


def test_one_policy_serves_a_table_a_committed_file_and_a_stored_run(oloproof, folder):
    for name, step in (("a.csv", 3), ("b.csv", 4)):
        rows = [{"key": f"k{n}", "kind": "xy"[n % 2], "stars": 1 + n % step} for n in range(40)]
        write_rows(name, rows)
    option = ("--policy", policy("p.yaml", case_id="key", **STARS), "--by", "kind", "--json")
    expected = json.loads(oloproof("scores", "import", "a.csv", "b.csv", *option).out)["metrics"]
    assert len(expected[0]["groups"]) == 2
    core.write_scores(core.RunStore().get("a"), "committed.csv")
    for baseline in ("committed.csv", "a"):
        found = oloproof("scores", "import", baseline, "b.csv", *option)
        assert json.loads(found.out)["metrics"] == expected
