"""How much a criterion moves between runs of one system, and the limits that this noise stays in.

Whatever the files cannot show is taken at its noisiest, so that an unchanged system passes.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import polars as pl

from oloproof_core import Run

_FALSE_ALARMS = 0.005
# In standard errors: 2 for the interval's own reach, and the rest for an unlucky run.
_UNLUCKY = 2.7
_REACH = 2 + _UNLUCKY
_FEWEST_AMOUNTS = 10


def cases_of(run: Run, name: str, *, logs: bool = False) -> pl.DataFrame:
    """A row for each case: its `unit`, its tries `given` and `scored`, and their spread."""
    rows, value = run.rows_of(name), pl.col("value")
    clusters = run.clusters.gather(rows.case)
    tries = pl.DataFrame(
        {"case": run.case_ids.gather(rows.case), "cluster": clusters, "value": rows.value},
        nan_to_null=True,
    )
    if logs:
        tries = tries.with_columns(pl.when(value > 0).then(value.log()))
    return tries.group_by("case", maintain_order=True).agg(
        unit=pl.when(pl.first("cluster") != "")
        .then(pl.first("cluster"))
        .otherwise(pl.first("case")),
        given=pl.len(),
        scored=value.count(),
        mean=value.mean(),
        variance=value.var(),
        low=value.min(),
        high=value.max(),
    )


def regression_limit(cases: pl.DataFrame, tries: Sequence[int], *, verdicts: bool) -> int:
    """The most cases that noise would break, from how many vary between the baseline's tries."""
    before, after = tries[0], tries[-1]
    chances = np.linspace(0.001, 0.999, 999)
    breaks = chances**before * (1 - chances) ** after
    any_order = 0 if verdicts else 1 / math.comb(before + after, after)
    each, exposed = max(float(breaks.max()), any_order), len(cases)
    if before > 1:
        varies = int((cases["low"] < cases["high"]).sum())
        varying = varies + 2 * math.sqrt(varies) + 1
        per_varying = float((breaks / (1 - chances**before - (1 - chances) ** before)).max())
        each = min(each, varying * max(per_varying, any_order) / exposed)
    return _binomial_limit(exposed, max(each, 1e-300))


def mean_margin(sides: Sequence[pl.DataFrame], width: float) -> float:
    """The margin that an unchanged mean stays within, interval and all."""
    variance, units = _change(sides)
    return _margin(variance, units, width)


def preference_margin(cases: pl.DataFrame) -> float:
    """The same for wins less losses, were they as many as now and evenly split."""
    means = _unit_means(cases, "mean")
    if not len(means):
        return math.inf
    # An unscored try counts as a loss.
    unscored = 1 - float((cases["scored"] / cases["given"]).to_numpy().mean())
    return _margin(float(np.mean(means**2)), len(means), 1) + unscored


def amount_margin(logs: Sequence[pl.DataFrame]) -> float:
    """The same for an amount's typical change and its total, from the logs of its values."""
    variance, units = _change(logs)
    if units < _FEWEST_AMOUNTS or (logs[0]["scored"] < logs[0]["given"]).sum() > len(logs[0]) / 10:
        return math.inf
    # A ratio is of single tries, which vary more than a case's mean.
    spread = math.sqrt(variance * len(logs[0]) / units * logs[0]["given"].to_numpy().mean())
    share = min(0.5 + _REACH / 2 / math.sqrt(units) + 1 / units, 1 - _FALSE_ALARMS / units)
    sizes = np.exp(logs[0]["mean"].drop_nulls().to_numpy())
    total = _UNLUCKY * math.sqrt(float(sizes @ sizes)) / float(sizes.sum())
    return math.expm1(min(spread * max(NormalDist().inv_cdf(share), total), 10))


def _margin(variance: float, units: int, width: float) -> float:
    # With no spread at all, an interval still allows for a few cases that were not seen.
    return _REACH * math.sqrt(variance / units) + 4 * width / units if units > 1 else math.inf


def _change(sides: Sequence[pl.DataFrame]) -> tuple[float, int]:
    """The variance of one unit's change between runs, and the number of units."""
    before = sides[0]
    means = _unit_means(before, "mean")
    if len(means) < 2:
        return math.inf, len(means)
    found = []
    if len(sides) == 2:
        paired = before.join(sides[1], on="case").with_columns(
            change=pl.col("mean_right") - pl.col("mean")
        )
        if len(changes := _unit_means(paired, "change")) > 1:
            found.append(float(changes.var(ddof=1)))
    within = (before["variance"] / before["scored"]).drop_nulls().to_numpy()
    if 2 * len(within) > len(before) == before["unit"].n_unique():
        found.append(2 * float(within.mean()))
    return max(found, default=2 * float(means.var(ddof=1))), len(means)


def _unit_means(cases: pl.DataFrame, column: str) -> np.typing.NDArray[np.float64]:
    means = cases.group_by("unit", maintain_order=True).agg(pl.mean(column))
    return means[column].drop_nulls().to_numpy()


def _binomial_limit(size: int, chance: float) -> int:
    counts = np.arange(1, size + 1)
    steps = np.log((size - counts + 1) / counts * chance / (1 - chance))
    logs = size * math.log1p(-chance) + np.concatenate([[0], steps.cumsum()])
    return int(np.searchsorted(np.exp(logs).cumsum(), 1 - _FALSE_ALARMS))
