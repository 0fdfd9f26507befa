"""How often a bound on a quantile, typical change or pass^k misses. At most 2.5% may."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from interval_simulation import SEED, print_table
from oloproof_core import compare
from oloproof_core.kit import Floats

Random = np.random.Generator


class Scenario(NamedTuple):
    """Runs as matrices with a row for each case, and the true value of the rule's figure."""

    draw: Callable[[Random], list[Floats]]
    rule: dict[str, object]
    truth: float
    cluster_size: int = 1


def _slowest_are_blank(random: Random) -> list[Floats]:
    values = random.lognormal(size=(200, 1))
    return [np.where(values > np.quantile(values, 0.97), np.nan, values)]


def _worst_rises_are_blank(random: Random) -> list[Floats]:
    before, after = random.lognormal(size=(2, 200, 1))
    return [before, np.where(after / before > 8, np.nan, after)]


def _quantile(share: float) -> dict[str, object]:
    return {"quantile": share, "max": 1e9}


_CHANGE: dict[str, object] = {"kind": "superiority"}
_P95 = math.exp(NormalDist().inv_cdf(0.95))
SCENARIOS = {
    "p95; heavy tail (Pareto, no mean), 200 cases": Scenario(
        lambda r: [1 / r.random((200, 1))], _quantile(0.95), 20
    ),
    "median; ties (whole numbers 1 to 5), 40 cases": Scenario(
        lambda r: [r.integers(1, 6, (40, 1)).astype(float)], _quantile(0.5), 3
    ),
    "median; 40% zeros, 60 cases": Scenario(
        lambda r: [np.maximum(r.random((60, 1)) - 0.4, 0)], _quantile(0.5), 0.1
    ),
    "p95; 3 tries that share their case's level, 150 cases": Scenario(
        lambda r: [np.exp((r.normal(size=(150, 1)) + r.normal(size=(150, 3))) / math.sqrt(2))],
        _quantile(0.95),
        _P95,
    ),
    "median; 40 clusters of 5 equal cases": Scenario(
        lambda r: [r.lognormal(size=(40, 1)).repeat(5, axis=0)], _quantile(0.5), 1, 5
    ),
    "median; the slowest 3% are blank, 200 cases": Scenario(_slowest_are_blank, _quantile(0.5), 1),
    "typical change; heavy tail, 100 cases": Scenario(
        lambda r: list(1 / r.random((2, 100, 1))), _CHANGE, 0
    ),
    "typical change; 30% zeros, 100 cases": Scenario(
        lambda r: list(np.maximum(r.random((2, 100, 1)) - 0.3, 0)), _CHANGE, 0
    ),
    "typical change; 5 + 1 tries, 100 cases": Scenario(
        lambda r: [r.lognormal(0, 1.5, (100, k)) for k in (5, 1)], _CHANGE, 0
    ),
    "typical change; 40 clusters of 5 equal cases": Scenario(
        lambda r: list(r.lognormal(size=(2, 40, 1)).repeat(5, axis=1)), _CHANGE, 0, 5
    ),
    "typical change; the largest rises are blank": Scenario(_worst_rises_are_blank, _CHANGE, 0),
    "change in p90; 200 cases": Scenario(
        lambda r: list(r.lognormal(size=(2, 200, 1))), _CHANGE | {"quantile": 0.9}, 0
    ),
    "pass^3 of 5 tries; uniform chances, 60 cases": Scenario(
        lambda r: [r.random((60, 5)) < r.random((60, 1))], {"tries": "pass^3", "min": 0.5}, 0.25
    ),
}


def _rows(values: Floats, cluster_size: int) -> pl.DataFrame:
    case, repeat = np.indices(values.shape).reshape(2, -1)
    columns = {"case_id": case, "repeat": repeat, "cluster": case // cluster_size}
    frame = pl.DataFrame(columns).with_columns(criterion=pl.lit("m"))
    if values.dtype == bool:
        return frame.with_columns(passed=values.ravel())
    return frame.with_columns(score=values.ravel(), score_min=0, score_max=math.inf)


def miss_rates(scenario: Scenario, trials: int) -> tuple[float, float]:
    """How often the lower bound is above the truth, and the upper below it."""
    random, policy = (
        np.random.default_rng(SEED),
        {"rules": [{"id": "r", "metric": "m"} | scenario.rule]},
    )
    bounds = np.array(
        [
            compare(
                *(_rows(values, scenario.cluster_size) for values in scenario.draw(random)),
                policy=policy,
                judges=None,
            )
            .decisions[0]
            .bounds
            for _ in range(trials)
        ]
    )
    return float(np.mean(bounds[:, 0] > scenario.truth)), float(
        np.mean(bounds[:, 1] < scenario.truth)
    )


if __name__ == "__main__":
    print_table(
        "Quantiles, amounts and tries",
        ["figure and data", "lower bound missed", "upper bound missed"],
        [
            [name, *(f"{rate:.1%}" for rate in miss_rates(scenario, 1000))]
            for name, scenario in SCENARIOS.items()
        ],
    )
