"""Patterns on case ids. polars matches in linear time, so no pattern can hang a gate."""

import unicodedata

import polars as pl

from oloproof_core._util.arrays import Mask
from oloproof_core.errors import OloproofError


def first_group(case_ids: pl.Series, pattern: str) -> pl.Series:
    """What the pattern's first group, or else all of it, matches in each id; null if nothing."""
    pattern = unicodedata.normalize("NFC", pattern)  # As ids are.
    try:
        whole, group = (case_ids.str.extract(pattern, index) for index in (0, 1))
    except pl.exceptions.PolarsError:
        raise OloproofError(
            "it is not a valid regular expression. Write .* for any text; look-around and "
            "back-references are not supported."
        ) from None
    return group.fill_null(whole)


def matched(case_ids: pl.Series, pattern: str) -> pl.Series:
    """`first_group`, for a pattern that must match some case."""
    groups = first_group(case_ids, pattern)
    if groups.is_null().all():
        raise OloproofError("the pattern matches no case. Check it against the case ids.")
    return groups


def matching(case_ids: pl.Series, pattern: str) -> Mask:
    """Which ids the pattern is found in. It must be found in some."""
    return matched(case_ids, pattern).is_not_null().to_numpy()
