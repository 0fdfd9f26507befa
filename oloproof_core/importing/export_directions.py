"""Checks which way a score is better against the verdicts that the tool gave with it."""

import polars as pl


def contradicted_directions(scores: pl.DataFrame, verdicts: pl.DataFrame) -> set[str]:
    """Which of `higher` and `lower` the verdicts rule out. Both frames are of one metric."""
    both = scores.join(verdicts, on="case", suffix="_verdict").select(
        "value",
        passed=pl.col("value_verdict") == 1,
        threshold=pl.coalesce("threshold_verdict", "threshold"),
    )
    both = both.drop_nulls(["value", "passed"])
    return {name for name, sign in (("higher", 1), ("lower", -1)) if _contradict(both, sign)}


def _contradict(both: pl.DataFrame, sign: int) -> bool:
    merit, passed = pl.col("value") * sign, pl.col("passed")
    margin, unmarked = merit - pl.col("threshold") * sign, pl.col("threshold").is_null()
    agrees = (margin != 0) & (passed == (margin > 0))
    signs = both.select(
        passes_on_the_bad_side=(passed & (margin < 0)).any(),
        # A judge may fail an answer whatever its score, so this counts only if nothing agrees.
        fails_on_the_good_side=(~passed & (margin > 0)).any() & ~agrees.any(),
        every_pass_is_worse=merit.filter(unmarked & passed).max()
        < merit.filter(unmarked & ~passed).min(),
    )
    return any(signs.row(0))
