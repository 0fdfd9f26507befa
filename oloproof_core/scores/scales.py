"""Each row's scale, from its own cells or from the user's options."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.errors import quote_name
from oloproof_core.interface import option
from oloproof_core.scores.cells import Cells, Names
from oloproof_core.scores.imported import ImportOptions

AMOUNT = (0.0, np.inf)
ROUNDING = 1e-6
"""A score this far past an end of its scale, as a share of the scale's width, is that end."""


def criterion_meant(name: str, criteria: Collection[str]) -> str | None:
    """The criterion that an option names: `Answer Relevancy` also finds `answer_relevancy`."""
    if name in criteria:
        return name
    alike = [criterion for criterion in criteria if _letters(criterion) == _letters(name)]
    return alike[0] if len(alike) == 1 else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def read_scales(
    cells: Cells, criterion: Names, passed: Floats, options: ImportOptions
) -> tuple[Floats, Floats]:
    """Each row's lowest and highest score. A given scale fills in blanks, and overrides nothing."""
    low, high = cells.numbers("score_min"), cells.numbers("score_max", endless=True)
    given = [(name, scale, "scales") for name, scale in options.scales.items()]
    given += [(name, AMOUNT, "amounts") for name in options.amounts]
    for name, (least, most), keyword in given:
        if (meant := criterion_meant(name, criterion.values.to_list())) is None:
            continue
        rows = criterion.where(criterion.values == meant)
        low[rows & np.isnan(low)], high[rows & np.isnan(high)] = least + 0.0, most + 0.0
        for contradicts, what in (
            (~np.isnan(passed), "is pass/fail"),
            ((low != least) | (high != most), "has another scale"),
        ):
            cells.refuse(
                np.flatnonzero(rows & contradicts)[:1],
                f"{quote_name(meant)} {what}, which contradicts {option(keyword)}. "
                "Correct the file, or leave the option out.",
            )
    return low, high


def within_rounding(score: Floats, low: Floats, high: Floats) -> Floats:
    """The scores, with each one that only rounding error put off its scale moved to the end."""
    off = np.flatnonzero(((score < low) | (score > high)) & np.isfinite(high))
    end = np.clip(score[off], low[off], high[off])
    near = np.abs(score[off] - end) <= ROUNDING * high[off] - ROUNDING * low[off]
    score[off[near]] = end[near]
    return score
