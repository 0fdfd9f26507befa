"""A suggested policy lets an unchanged system through, and stops a broken one."""

from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

from gate.support import rows
from oloproof_core import OloproofError, compare, read_run
from oloproof_plugins.rules.suggestion import suggest_policy
from suites import chances, frame, tried


def suggested(*runs):
    return yaml.safe_load(suggest_policy(*map(read_run, runs)))


def exit_code(policy, *runs):
    """As it will be once the judges are validated."""
    return compare(*runs, policy=policy | {"require_validated_evaluators": False}).gate.exit_code


def system(dice, kind, cases, tries, cluster=1):
    """Makes a fresh run of one system, or of a much worse one."""
    chance, size = dice.permutation(chances(dice, cases)), dice.lognormal(0, 0.8, (cases, 1))
    more = {"cluster": np.arange(cases) // cluster} if cluster > 1 else {}

    def of_kind(kind, worse):
        verdicts = tried(dice, chance * (0 if worse else 1), tries, cluster)
        if kind == "cost":
            costs = size * dice.lognormal(0, 0.15, verdicts.shape) * (3 if worse else 1)
            return frame(costs, kind, (0, np.inf), **more)
        if kind == "rating":
            return frame(
                1 + 3 * verdicts + dice.integers(0, 2, verdicts.shape), kind, (1, 5), **more
            )
        if kind == "score":
            return frame(0.8 * verdicts + dice.random(verdicts.shape) / 5, kind, (0, 1), **more)
        return frame(1 - verdicts if kind == "toxicity" else verdicts, kind, **more)

    def run(worse=False):
        return pl.concat([of_kind(one, worse) for one in kind.split()], how="diagonal")

    return run


SHAPES = [
    ("correct", 6, 1),
    ("correct", 30, 1),
    ("correct", 30, 2),
    ("correct", 50, 5),
    ("correct", 2000, 3),
    ("correct", 60, 3, 5),
    ("toxicity", 40, 3),
    ("rating", 40, 3),
    ("score", 80, 4),
    ("cost", 60, 3),
    ("correct cost", 20, 1),
    ("correct toxicity rating score cost", 100, 2),
]


@pytest.mark.parametrize("with_candidate", [False, True])
def test_an_unchanged_system_passes_and_a_broken_one_fails(with_candidate):
    dice, blocked = np.random.default_rng(1), {}
    for shape in SHAPES:
        run = system(dice, *shape)
        baseline = run()
        policy = suggested(baseline, *[run()] * with_candidate)
        assert "require_validated_evaluators" not in policy
        assert exit_code(policy, baseline, run(worse=True)) == 1, shape
        blocked[shape] = sum(exit_code(policy, baseline, run()) != 0 for _ in range(8))
    assert sum(blocked.values()) <= 7, blocked
    assert max(blocked.values()) <= 3, blocked


def test_a_large_suite_gets_a_margin_and_tries_get_a_limit():
    def kinds(*shape):
        rules = suggested(system(np.random.default_rng(0), *shape)())["rules"]
        return [rule.get("kind", "max_regressions") for rule in rules]

    assert kinds("correct", 30, 1) == ["no_regression"]
    assert kinds("correct", 50, 5) == ["no_regression", "max_regressions"]
    assert kinds("correct", 2000, 3)[-1] == "non_inferiority"


def test_preferences_get_a_margin():
    dice = np.random.default_rng(0)

    def run(wins):
        preferred = dice.choice(["candidate", "baseline", "tie"], 400, p=[wins, 0.7 - wins, 0.3])
        return pl.DataFrame({"case_id": range(400), "criterion": "m", "preferred": preferred})

    policy = suggested(run(0.35))
    assert [exit_code(policy, run(wins)) for wins in (0.35, 0.35, 0.35, 0.05)] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "name", ["no", "1.10", "a: b # c", 'say "x"', "null", "error 😀", "[x", "*"]
)
def test_names_stay_text(name):
    run = rows([[1, 1, 1]] * 30 + [[None] * 3], criterion=name, ids=[*map(str, range(30)), "1e3"])
    if "error" in name:
        run = [row | {"passed": row["passed"] and False} for row in run]
    policy = suggested(run)
    assert {rule["metric"] for rule in policy["rules"]} == {"*", name}
    assert policy["metrics"][name]["exclude"] == ["1e3"]
    assert exit_code(policy, run, run) == 0


def test_more_tries_of_some_cases_do_not_block():
    run = rows([[1] * 5] * 10 + [[1]] * 20)
    assert exit_code(suggested(run), run, run) == 0


def test_a_criterion_that_cannot_be_gated_is_named():
    shared = rows([1] * 30) + rows([1] + [0] * 29, criterion="rare")
    text = suggest_policy(read_run(shared + rows([1] * 30, criterion="old")), read_run(shared))
    assert text.count("NOT GATED") == 2
    assert [rule["metric"] for rule in yaml.safe_load(text)["rules"]] == ["m"]


def test_a_suite_too_small_for_any_rule_is_refused():
    with pytest.raises(OloproofError, match="Add cases"):
        suggested(rows([1]))


def test_the_examples_policy_waits_for_its_judge_and_then_passes(oloproof, example):
    Path("first.yaml").write_text(oloproof("policy", "suggest", "before.csv", "after.csv").out)
    gate = ("scores", "import", "before.csv", "after.csv", "--policy", "first.yaml")
    assert "evaluator_not_validated" in oloproof(*gate, "--json").out
    for line in (example / "README.md").read_text(encoding="utf-8").splitlines():
        if line.startswith(("oloproof labels", "oloproof evaluators")):
            oloproof(*line.split()[1:])
    assert oloproof(*gate).code == 0


def test_every_rerun_of_a_real_agent_passes(real_data):
    for baseline, rerun in permutations(sorted(real_data.glob("taubench/*.csv")), 2):
        assert exit_code(suggested(baseline), baseline, rerun) == 0


def test_real_stories_pass_unless_they_got_worse(real_data):
    baseline, alike, worse = (
        real_data / f"hanna/{n}.csv" for n in ("gpt-2", "gpt-2-tag", "roberta")
    )
    assert [exit_code(suggested(baseline), baseline, run) for run in (alike, worse)] == [0, 1]


def test_the_options_for_reading_go_into_the_policy(oloproof):
    table = pl.DataFrame({"case_id": range(40), "criterion": "no", "score": [4, 5] * 20})
    for name in ("before.csv", "after.csv"):
        table.write_csv(name)
    reading = "--scale", "no", 1, 5
    text = oloproof("policy", "suggest", "before.csv", *reading).out
    assert yaml.safe_load(text)["read"] == {"scales": {"no": [1, 5]}}
    Path("first.yaml").write_text(text)
    assert (
        oloproof("scores", "import", "before.csv", "after.csv", "--policy", "first.yaml").code == 3
    )
    assert oloproof("plan", "before.csv", "--policy", "first.yaml").code == 0


def test_one_criterions_blanks_take_no_case_from_another():
    def run(passed):
        costs = rows([None] * 9 + [1] * 41, (0, float("inf")), criterion="cost")
        return rows([[passed] * 3] * 9 + [[1] * 3] * 41) + costs

    policy = suggested(run(1))
    assert (exit_code(policy, run(1), run(1)), exit_code(policy, run(1), run(0))) == (0, 1)
