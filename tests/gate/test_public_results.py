"""Published per-case results, where OLOPROOF_TEST_DATA names a folder of them."""

import json
from itertools import combinations

import polars as pl
import pytest

from gate.support import BETTER, policy
from oloproof_core import OloproofError, compare


@pytest.fixture
def files(real_data):
    return lambda folder, *names: [real_data / folder / f"{name}.csv" for name in names]


@pytest.fixture
def metrics(oloproof):
    """Each criterion's figures, which the command and Python agree on."""

    def run(paths):
        result, report = oloproof("scores", "import", *paths, "--json"), compare(*paths)
        assert result.code == 0
        assert json.loads(result.out)["metrics"] == report.model_dump(mode="json")["metrics"]
        return {metric.criterion: metric for metric in report.metrics}

    return run


@pytest.mark.parametrize(
    ("names", "criterion", "expected"),
    [
        (("devai", "metagpt", "openhands"), "requirement_met", (0.199454, 0.130112, 0.266856)),
        (("hanna", "gpt-2", "roberta"), "coherence", (-0.305556, -0.534286, -0.059289)),
        (("taubench", "trial0", "trial1"), "task_solved", (0.02, -0.170731, 0.209342)),
        (("ja_mtbench", "alpha-7b", "orca-25k"), "grade", (1.375, 0.669458, 2.006663)),
    ],
)
def test_known_intervals(files, metrics, names, criterion, expected):
    metric = metrics(files(*names))[criterion]
    assert (metric.estimate, metric.lower, metric.upper) == pytest.approx(expected, abs=1e-6)


def test_a_similar_system_establishes_nothing(files, metrics):
    found = metrics(files("hanna", "gpt-2", "gpt-2-tag")).values()
    assert [metric.lower < 0 < metric.upper for metric in found] == [True] * 6


@pytest.mark.parametrize("trials", list(combinations(range(4), 2)))
def test_one_system_run_twice_establishes_nothing(files, metrics, trials):
    metric = metrics(files("taubench", *(f"trial{n}" for n in trials)))["task_solved"]
    assert metric.lower < 0 < metric.upper
    assert 11 <= metric.improved + metric.worsened <= 19


@pytest.mark.parametrize(
    ("names", "why"),
    [
        (("hanna", "gpt-2", "gpt-2.other-judge-version"), "two instruments"),
        (("hanna", "gpt-2.off-scale"), "scale"),
        (("ja_mtbench", "orca-11k.duplicate-row"), "q58"),
    ],
)
def test_known_refusals(files, oloproof, names, why):
    with pytest.raises(OloproofError, match=why):
        compare(*files(*names))
    result = oloproof("scores", "import", *files(*names))
    assert result.code == 2
    assert why in result.err


def test_four_trials_as_repeats_are_fifty_cases(files, metrics, folder):
    paths = files("taubench", *(f"trial{n}" for n in range(4)))
    trials = [pl.read_csv(path).with_columns(repeat=n) for n, path in enumerate(paths)]
    pl.concat(trials).write_csv(folder / "trials.csv")
    metric = metrics([folder / "trials.csv"])["task_solved"]
    assert (metric.scored, metric.repeats) == (50, 4)


def test_requirements_clustered_by_task_are_fifty_five(files):
    paths = files("devai", "metagpt", "openhands")
    settings = policy(BETTER | {"metric": "requirement_met"}, cluster_by="^(.*?)-")
    plain, clustered = compare(*paths).metrics[0], compare(*paths, policy=settings).metrics[0]
    assert (clustered.paired, clustered.clusters) == (366, 55)
    assert clustered.upper - clustered.lower > plain.upper - plain.lower


def test_a_pairwise_judges_preferences(files, metrics):
    metric = metrics(files("pandalm", "pandalm-7b"))["better_answer"]
    counts = metric.preferences
    assert (counts.wins, counts.ties, counts.losses) == (459, 107, 433)
    expected = pytest.approx((0.026026, -0.033554, 0.085458), abs=1e-6)
    assert (metric.estimate, metric.lower, metric.upper) == expected


def test_an_agents_reliability_over_four_trials(files):
    trials = files("taubench", *(f"trial{number}" for number in range(4)))
    written = ["pass^1", "pass^2", "pass^3", "pass^4", "pass@4"]
    rules = [{"metric": "task_solved", "min": 0.5, "tries": tries} for tries in written]
    estimates = [d.estimate for d in compare(trials, policy=policy(*rules)).decisions]
    assert estimates == pytest.approx([0.42, 0.273333, 0.22, 0.2, 0.72], abs=1e-6)


def test_two_models_costs(real_data):
    table = pl.read_csv(real_data / "swebench/results.csv")
    runs = [
        table.filter(model=model).select(
            case_id="instance_id",
            criterion=pl.lit("cost"),
            score="cost",
            score_min=0,
            score_max=float("inf"),
        )
        for model in ("claude-4.5-opus", "gemini-3-pro")
    ]
    metric = compare(*runs).metrics[0]
    measures = {measure.name: measure for measure in metric.measures}
    assert 1 + metric.estimate == pytest.approx(0.703, abs=5e-4)
    assert [1 + end for end in metric.bounds] == pytest.approx([0.662553, 0.734253], abs=1e-6)
    assert 1 + measures["total"].change.estimate == pytest.approx(0.637727, abs=1e-6)
    assert measures["p95"].baseline.bounds == pytest.approx((1.665237, 2.417319), abs=1e-6)
