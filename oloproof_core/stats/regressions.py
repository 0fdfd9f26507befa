"""Which cases broke, which were fixed, and how many would break by chance."""

from math import comb
from typing import NamedTuple

import numpy as np

from oloproof_core._util.arrays import Mask
from oloproof_core.stats.tries import Sample

_ROUNDING = 1e-12


class Regressions(NamedTuple):
    """Cases whose every candidate try is worse than every baseline try."""

    observed: int
    possible: int
    """Those, and the cases that missing tries could add."""
    by_noise: float
    """How many to expect if nothing had changed."""


def dropped(sample: Sample, margin: float = 0.0) -> Mask:
    """The cases whose scored candidate tries are all below the baseline's, by over the margin."""
    before, after = sample.sides
    gaps = before.fold(np.fmin, before.values) - after.fold(np.fmax, after.values)
    return gaps > _past(sample, margin)


def regressions(sample: Sample, margin: float = 0.0) -> Regressions:
    """Count them, in a sample where higher is better."""
    worst, best = (sample, sample) if sample.complete.all() else sample.extremes()
    counts = (int(dropped(extreme, margin).sum()) for extreme in (best, worst))
    return Regressions(next(counts), next(counts), by_noise(sample, margin))


def by_noise(sample: Sample, margin: float = 0.0) -> float:
    """The regressions to expect if each case's tries were dealt to the two runs at random."""
    expected = 0.0
    for before, after in sample.blocks():
        both, share = np.sort(np.hstack([before, after]), axis=1), after.shape[1]
        separable = both[:, share] - both[:, share - 1] > _past(sample, margin)
        expected += int(separable.sum()) / comb(both.shape[1], share)
    return expected


def _past(sample: Sample, margin: float) -> float:
    """0.8 less 0.7 is a hair over 0.1, and is still within a margin of 0.1."""
    return margin + _ROUNDING * (sample.high - sample.low)
