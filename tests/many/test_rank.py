"""Ranking systems: its claims, its refusals and its guarantee."""

import json
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from gate.support import decided, rows
from many_runs import error_rates
from oloproof_core import ImportOptions, OloproofError, compare, rank
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.ranking import Contest
from oloproof_core.stats.statistic import Mean
from oloproof_core.stats.tries import Sample, Tries

INFINITE = (0, float("inf"))


def passing(share, cases=200, **columns):
    return rows([case < share * cases for case in range(cases)], **columns)


def costing(each, cases=200):
    values = each if isinstance(each, list) else [each] * cases
    return rows(values, INFINITE, criterion="cost")


def test_it_answers_all_four_questions():
    shares = {"low": (0.5, 1), "dear": (0.8, 9), "cheap": (0.795, 2), "wasteful": (0.7, 3)}
    systems = {name: passing(share) + costing(cost) for name, (share, cost) in shares.items()}
    ranking = rank(systems, margin="5%", cost="cost", baseline="wasteful")
    assert [
        (s.name, s.could_be_best, s.within_margin, s.beats_baseline, s.on_frontier)
        for s in ranking.systems
    ] == [
        ("dear", True, True, True, True),
        ("cheap", True, True, True, True),
        ("wasteful", False, False, None, False),
        ("low", False, False, False, True),
    ]
    assert ranking.cheapest == "cheap"
    assert rank(systems, margin=0.001, cost="cost").cheapest is None
    assert rank(systems, margin=0.5, cost="cost").cheapest == "low"


@pytest.mark.parametrize("scale", [None, (1, 5), INFINITE])
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_each_pair_is_what_two_runs_give_with_clusters_tries_and_gaps(scale, better):
    dice, systems = np.random.default_rng(1), {}
    for name, chance in {"a": 0.2, "b": 0.45, "c": 0.5, "d": 0.8}.items():
        values = dice.binomial(4, chance, (120, 2)) + 1 if scale else dice.random((120, 2)) < chance
        cases = values.tolist()
        cases[int(100 * chance)], cases[3] = None, cases[3][:1]
        clusters = [f"g{case // 2}" for case in range(120)]
        systems[name] = rows(cases, scale, cluster=clusters, better=better)
    ranking, settings = rank(systems, baseline="a"), {"confidence_level": 1 - 0.05 / 3}
    assert ranking.clusters == 60
    assert any(system.beaten_by for system in ranking.systems)
    for rival, name in permutations(systems, 2):
        pair = decided([systems[rival], systems[name]], {"kind": "superiority"}, **settings)
        wins = pair.lower > 0 if better == "higher" else pair.bounds[1] < 0
        assert (name in ranking.system(rival).beaten_by) == wins
        if rival == "a":
            assert ranking.system(name).against_baseline.bounds == pytest.approx(pair.bounds)
    assert ranking.system("b").bounds == pytest.approx(compare(systems["b"]).metrics[0].bounds)


def test_skipping_an_interval_never_changes_an_answer():
    dice, method, answers = np.random.default_rng(2), Method(), set()
    for _ in range(60):
        cases, level = int(dice.choice([5, 12, 40, 300])), dice.choice([0.5, 0.95, 0.9999])
        shape, digits = dice.choice([0.05, 0.5, 20]), int(dice.choice([0, 2]))
        means = dice.uniform(0.05, 0.95) + dice.normal(0, cases**-0.5, 4)
        values = [dice.beta(shape * m, shape * (1 - m), cases) for m in means.clip(0.01, 0.99)]
        samples = [Sample(np.arange(cases), 0, 1, Tries.single(v.round(digits))) for v in values]
        contest = Contest(samples, Mean, method, level)
        for one, other in permutations(range(4), 2):
            lower = contest.change(other, one).interval(method, contest.level).lower
            for margin in (0, 0.1, 0.6):
                answers.add(ahead := contest.ahead(one, other, margin))
                assert ahead == (lower > -margin)
    assert answers == {True, False}


def test_cases_that_a_system_skipped_count_at_their_worst():
    easy_only = [row for row in passing(0.6) if row["passed"]]
    ranking = rank({"partial": easy_only, "whole": passing(0.7)}, margin=0.05)
    partial = ranking.system("partial")
    assert (partial.missing, partial.within_margin) == (80, False)
    assert ranking.system("whole").could_be_best
    assert "80 in partial" in ranking.render()


def test_a_missing_cost_cannot_make_a_system_the_cheapest():
    gaps = costing([1] * 99 + [9] + [None] * 100)
    systems = {"gaps": passing(0.8) + gaps, "full": passing(0.8) + costing(3), "no": passing(0.8)}
    ranking = rank(systems, cost="cost")
    assert ranking.cheapest == "full"
    assert "having no cost: no." in ranking.render()


def test_preferences_rank_by_wins_less_losses():
    def winning(wins):
        sides = ["candidate"] * wins + ["baseline"] * (100 - wins)
        return [{"case_id": f"q{n}", "criterion": "m", "preferred": s} for n, s in enumerate(sides)]

    ranking = rank({"a": winning(40), "b": winning(70)})
    assert [(s.estimate, s.could_be_best) for s in ranking.systems] == [(0.4, True), (-0.2, False)]


@pytest.mark.parametrize(
    ("column", "message"),
    [("judge", "the judge or its version changed"), ("cluster", "is in two clusters")],
)
def test_two_later_systems_are_checked_on_cases_that_the_first_lacks(column, message):
    one, other = ["x"] * 4, ["x", "x", "x", "y"]
    systems = [rows([1] * len(each), **{column: each}) for each in (one[:2], one, other)]
    with pytest.raises(OloproofError, match=message):
        rank(systems)


@pytest.mark.parametrize(
    ("second", "asked", "message"),
    [
        (None, {}, "two systems or more"),
        (passing(0.5, judge="other"), {}, "the judge or its version changed"),
        (rows([3] * 200, (1, 5)), {}, "pass/fail in one file"),
        (rows([1], ids=["other"]), {}, "no case id in common"),
        (passing(0.5, criterion="n"), {}, "Pick it with metric="),
        (passing(0.5, criterion="n"), {"metric": "m"}, "it has no 'm'"),
        (passing(0.5), {"metric": "typo"}, "have no 'typo'"),
        (passing(0.5), {"margin": 5}, "write 0.05 or 5%"),
        (passing(0.5), {"margin": "nan"}, "write 0.05 or 5%"),
        (passing(0.5), {"cost": "m"}, "is pass/fail"),
        (passing(0.5), {"baseline": "c"}, "no system is named 'c'"),
    ],
)
def test_refusals(second, asked, message):
    with pytest.raises(OloproofError, match=message):
        rank({"a": passing(0.6)} | ({"b": second} if second else {}), **asked)


def test_a_direction_is_never_guessed_and_a_policy_can_give_it():
    systems = {"a": passing(0.6, criterion="toxic"), "b": passing(0.1, criterion="toxic")}
    with pytest.raises(OloproofError, match="which way is better"):
        rank(systems)
    policy = {"metrics": {"toxic": {"better": "lower"}}, "exclude": ["q000"]}
    ranking = rank(systems, policy=policy)
    assert (ranking.systems[0].name, ranking.cases) == ("b", 199)
    assert ranking.notes == ["Excluded by the policy: q000."]


def test_the_command_takes_files_and_stored_runs(oloproof, example):
    oloproof("scores", "import", "before.csv", "--name", "old")
    metric = compare("before.csv").metrics[0].criterion
    result = oloproof("rank", "old", "after.csv", "--metric", metric, "--json")
    printed = json.loads(result.out)
    assert (result.code, printed["schema_version"], printed["metric"]) == (0, 1, metric)
    assert {system["name"] for system in printed["systems"]} == {"old", "after"}
    assert printed["judges"][0]["status"] == "unchecked"
    assert "given twice" in oloproof("rank", "after.csv", "./after.csv").err


def test_a_reworded_rubric_is_refused():
    systems = [
        passing(0.5),
        passing(0.5, rubric="Is it polite?"),
        passing(0.6, rubric="Is it kind?"),
    ]
    with pytest.raises(OloproofError, match="a rubric or grading prompt changed"):
        rank(systems)


@pytest.mark.parametrize("shape", ["verdicts", "failures lost"])
@pytest.mark.parametrize("systems", [2, 7])
def test_the_true_best_of_equal_systems_is_seldom_dropped(systems, shape):
    assert max(error_rates(systems, shape, 200)) <= 0.045


def test_one_table_of_several_systems(oloproof, folder):
    table = [
        {"model": name, "id": f"q{case}", "solved": case < solved, "cost": cost, "short": case < 9}
        for name, solved, cost in (("a", 20, 0.1), ("b", 60, 0.9), ("c", 59, 0.5))
        for case in range(80)
    ]
    pl.DataFrame(table).write_csv("results.csv")
    asked = ["rank", "results.csv", "--system", "model", "--metric", "solved", "--cost", "cost"]
    printed = json.loads(oloproof(*asked, "--json").out)
    assert (printed["cheapest"], [s["name"] for s in printed["systems"]]) == ("c", ["b", "c", "a"])
    assert "b is the best of the 2" in oloproof(*asked, "--select", "a", "--select", "b").out
    for given in (table, pl.DataFrame(table)):
        ranking = rank(given, metric="solved", cost="cost", options=ImportOptions(system="model"))
        assert ranking.cheapest == "c"


def test_plain_values_are_paired_by_index():
    assert not rank({"a": [True] * 20, "b": [False] * 20}).system("b").could_be_best
    with pytest.raises(OloproofError, match="differ in length"):
        rank([[True] * 20, [False] * 19])


@pytest.mark.parametrize(
    ("margin", "close", "cheapest"), [(0.1, 3, "gemini-3-pro"), (0.15, 6, "gpt-5.1")]
)
def test_the_published_ranking_of_24_models(real_data, margin, close, cheapest):
    file, options = real_data / "swebench/results.csv", ImportOptions(system="model")
    ranking = rank(file, metric="resolved", margin=margin, cost="cost", options=options)
    best = [system.name for system in ranking.systems if system.could_be_best]
    assert best == ["claude-4.5-opus", "gemini-3-pro", "claude-4.5-sonnet"]
    assert (sum(s.within_margin for s in ranking.systems), ranking.cheapest) == (close, cheapest)


def test_a_system_that_mostly_crashed_is_not_recommended():
    crashed = rows([1] * 5 + [None] * 195) + costing(0.1)
    ranking = rank({"sound": passing(0.9) + costing(1), "crashed": crashed}, cost="cost")
    assert ranking.cheapest == "sound"


def test_a_policy_may_speak_of_a_column_that_is_not_ranked(oloproof, folder):
    for name, correct in (("a", 1), ("b", 0)):
        lines = "".join(f"q{case},{correct},{case % 2}\n" for case in range(30))
        (folder / f"{name}.csv").write_text(f"id,correct,Toxic\n{lines}")
    ranked = ("rank", "a.csv", "b.csv", "--metric", "correct", "--policy", "policy.yaml")
    (folder / "policy.yaml").write_text("metrics: {toxic: {better: lower}}")
    printed = " ".join(oloproof(*ranked).out.split())
    assert "a is the best" in printed
    assert printed.count("Read as a table") == 1
    assert "a.csv and b.csv: Read as a table" in printed
    (folder / "policy.yaml").write_text("metrics: {corect: {better: lower}}")
    assert "the runs have no 'corect'" in oloproof(*ranked).err
