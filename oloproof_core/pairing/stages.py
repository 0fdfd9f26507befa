"""Stages: a fixed order of the baseline's cases, and how far a candidate has come through it."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask

_LAST_SHARE = 0.7
_SMALLEST_WORTH_A_LOOK = 25


class Stages(NamedTuple):
    """Each of a comparison's cases belongs to one stage. Stages are counted from 0."""

    attempt: str
    of_case: Indices
    """The stage of each case. One that is excluded belongs to none, and has -1."""
    last: int
    untried: int
    """How many units at the end of the stage reached the candidate has not come to."""
    reached: int
    """The smallest stage that holds every case that the candidate has."""

    @property
    def within(self) -> Mask:
        """The cases of the stage reached, and of those before it."""
        return self.of_case <= self.reached

    def level(self, overall: float) -> float:
        """The confidence level of this look. All looks together err no more than `overall` does."""
        if not self.last:
            return overall
        if self.reached == self.last:
            return last_level(overall)
        return 1 - (1 - _LAST_SHARE) / self.last * (1 - overall)


def last_level(overall: float) -> float:
    """The confidence level of the look at the whole suite, after earlier ones."""
    return 1 - _LAST_SHARE * (1 - overall)


def suggested_stages(units: int) -> list[int]:
    """An eighth, a quarter and a half of the suite, in round numbers, where those are of use."""
    sizes = [
        units // part // 5 * 5 for part in (8, 4, 2) if units // part >= _SMALLEST_WORTH_A_LOOK
    ]
    return sizes if len(sizes) > 1 else []


def staged(
    sizes: Sequence[int],
    attempt: str,
    units: pl.Series,
    *,
    in_baseline: Mask,
    in_candidate: Mask,
    excluded: Mask,
) -> Stages:
    """`units` names each case's cluster, or else the case. The attempt sets their order."""
    planned = in_baseline & ~excluded
    order = sorted(
        units.filter(planned).unique(),
        key=lambda unit: hashlib.sha256(f"{attempt}\0{unit}".encode()).digest(),
    )
    early = [size for size in sizes if size < len(order)]
    of_unit = np.searchsorted(early, np.arange(len(order)), "right")
    of_case = units.replace_strict(order, of_unit, default=len(early)).to_numpy().astype(int)
    # A case that the baseline lacks is in no sample of it, so it waits for the last stage.
    of_case[~in_baseline], of_case[excluded] = len(early), -1
    reached = int(of_case[in_candidate].max(initial=0))
    begun = pl.Series(order, dtype=pl.String).is_in(units.filter(in_candidate).implode()).arg_true()
    untried = [*early, len(order)][reached] - (int(begun[-1]) + 1 if len(begun) else 0)
    return Stages(attempt, of_case, len(early), untried, reached)
