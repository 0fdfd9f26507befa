"""The benchmark's simulations at a small size, independent references, and public data."""

import numpy as np
import pytest
from scipy import stats

from judge_validation import SCENARIOS
from judges.support import flipped

TRIALS = 25


@pytest.mark.parametrize(
    "scenario",
    [one for one in SCENARIOS if one.target != "none"],
    ids=lambda scenario: scenario.name,
)
def test_simulated_rate_is_consistent_with_its_target(scenario):
    count = scenario.count(TRIALS)
    assert stats.binom.ppf(0.005, TRIALS, scenario.least) <= count
    assert count <= stats.binom.ppf(0.995, TRIALS, scenario.most)


@pytest.mark.parametrize("seed", range(4))
def test_figures_match_clopper_pearson_and_fisher(project, truth, seed):
    dice = np.random.default_rng(seed)
    people = flipped(truth, [case for case in truth if dice.random() < 0.1 + 0.12 * seed])
    for look, size in enumerate((40, 90), 1):
        project.label("run", people, size=size)
        measured, cases = project.validate()["measurement"], project.order("run", size)
        table = [
            [sum((truth[c], people[c]) == (judge, said) for c in cases) for said in (True, False)]
            for judge in (True, False)
        ]
        assert list(measured["table"].values()) == [*table[0], *table[1]]
        exact = stats.binomtest(table[0][0] + table[1][1], size).proportion_ci(1 - 0.1 / 2**look)
        agreement = measured["agreement"]
        assert (agreement["lower"], agreement["upper"]) == pytest.approx(exact, abs=1e-6)
        assert measured["chance"] == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
        assert measured["bias"]["estimate"] == pytest.approx((table[0][1] - table[1][0]) / size)


def import_with_people(project, folder, *runs):
    for run in runs:
        project.ok("scores", "import", folder / f"{run}.csv")
        project.ok("labels", "import", folder / f"{run}.people.csv", "--run", run, "--by", "source")


def test_devai_judge_validates(project, real_data):
    import_with_people(project, real_data / "devai", "metagpt")
    result = project.validate("requirement_met")
    assert result["validated"]
    assert list(result["measurement"]["table"].values()) == [69, 17, 12, 268]


def test_hanna_coherence_judge_does_not_validate(project, real_data):
    import_with_people(project, real_data / "hanna", "gpt-2")
    assert project.oloproof("evaluators", "validate", "coherence", "--by", "simulation").code == 3


def test_hanna_drop_is_not_established_by_people(project, real_data):
    import_with_people(project, real_data / "hanna", "gpt-2", "roberta")
    rules = [
        {"id": basis, "kind": "superiority", "metric": "coherence", "basis": basis}
        for basis in ("judge", "people")
    ]
    policy = project.policy(rules=rules, require_validated_evaluators=False)
    report = project.json("scores", "compare", "gpt-2", "roberta", "--policy", policy)
    by_judge, by_people = report["decisions"]
    assert by_judge["state"] == "FAIL"
    assert by_people["reason"] == "interval_overlaps_zero"
    assert by_people["estimate"] == pytest.approx(-0.07, abs=0.005)
