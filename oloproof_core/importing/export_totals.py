"""Checks our reading of an export against the totals that its tool states."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

How: TypeAlias = Literal["mean", "sum"] | Callable[[Mapping[int, float]], float]


class Total(NamedTuple):
    """A figure that the tool states for a metric, and how the tool arrives at it."""

    stated: float
    how: How
    unscored: float | Mapping[int, float] | None
    cases: Collection[int] | None
    tolerance: float

    def disagreement(self, rows: pl.DataFrame) -> str | None:
        """Why the metric's rows do not give this total, if they do not."""
        if self.cases is not None:
            rows = rows.filter(pl.col("case").is_in(list(self.cases)))
        values = rows["value"]
        if isinstance(self.unscored, Mapping):
            counted = list(map(self.unscored.get, rows["case"])) if self.unscored else [None]
            values = values.fill_null(pl.Series(counted, dtype=pl.Float64, strict=False))
        elif self.unscored is not None:
            values = values.fill_null(self.unscored)
        cases, values = rows["case"].filter(values.is_not_null()), values.drop_nulls()
        if values.is_empty():
            # Tools write 0 for the total of nothing.
            ours = 0.0
        elif callable(self.how):
            ours = self.how(dict(zip(cases.to_list(), values.to_list(), strict=True)))
        else:
            ours = values.sum() / (len(values) if self.how == "mean" else 1)  # type: ignore[assignment]
        if math.isclose(ours, self.stated, abs_tol=self.tolerance):
            return None
        return (
            f"the file states a total of {self.stated:.6g}, but its cases give {ours:.6g}. "
            "Either the tool counts it in a way that the file does not show, or cases were "
            "removed or edited."
        )
