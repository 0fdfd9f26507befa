"""Names for the numpy arrays that the core passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]


def run_starts(ordered: Indices) -> Mask:
    """Where each stretch of equal values begins."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts
