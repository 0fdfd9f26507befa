"""The bins of a criterion's histogram."""

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.report.results import Bin
from oloproof_core.scores.run import Criterion

_BINS = 21
_LARGEST_RATIO = 1000
_SMALLEST_SHOWN = 1e-9


def spread(values: Floats, criterion: Criterion, is_change: bool) -> list[Bin]:
    """Those of equal bins that hold cases. For changes, the middle bin is centred on zero."""
    if criterion.kind == "amount":
        return _on_log_scale(values + is_change, is_change)
    low, high = criterion.low, criterion.high
    if is_change:
        largest = float(np.abs(values).max(initial=0))
        high = largest if largest > 1e-12 * criterion.width else criterion.width
        low = -high
    return [Bin(low=start, high=end, count=count) for start, end, count in _bins(values, low, high)]


def _on_log_scale(values: Floats, is_change: bool) -> list[Bin]:
    """Amounts, or ratios. Zero, infinity and the most extreme ratios join the end bins."""
    with np.errstate(divide="ignore"):
        logs = np.log(values)
    seen = logs[np.isfinite(logs)]
    low, high = (seen.min(), seen.max()) if len(seen) else (0.0, 0.0)
    if is_change:
        high = min(max(-low, high), np.log(_LARGEST_RATIO))
        low = -high
    if high - low < _SMALLEST_SHOWN:
        low, high = low - 1, high + 1
    return [
        Bin(low=np.exp(start) - is_change, high=np.exp(end) - is_change, count=count)
        for start, end, count in _bins(logs.clip(low, high), low, high)
    ]


def _bins(values: Floats, low: float, high: float) -> list[tuple[float, float, int]]:
    step = (high - low) / (_BINS - 1)
    counts = np.bincount(np.rint((values - low) / step).astype(np.intp)).tolist()
    return [
        (low + (index - 0.5) * step, low + (index + 0.5) * step, count)
        for index, count in enumerate(counts)
        if count
    ]
