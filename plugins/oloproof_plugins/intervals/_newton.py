"""Newton's method on a logarithmic scale; importing scipy's would slow every gate."""

import math
from collections.abc import Callable

_SMALLEST, _LARGEST = math.log(1e-100), math.log(1e100)
_MOST_STEPS = 200


def positive_root(
    rising: Callable[[float], tuple[float, float]], start: float, tolerance: float
) -> float:
    """Find the x > 0 where a rising function, given with its slope in log x, crosses zero.

    One more step follows once the function is within the tolerance, which squares the error.
    """
    below, above = _SMALLEST, _LARGEST
    position, stride = math.log(start), 1.0
    for _ in range(_MOST_STEPS):
        value, slope = rising(math.exp(position))
        step = -value / slope if slope > 0 else math.copysign(math.inf, -value)
        if abs(step) > stride:
            step = math.copysign(stride, step)
            stride *= 2
        elif abs(value) < tolerance or position + step == position:
            return math.exp(position + step)
        if value < 0:
            below = position
        else:
            above = position
        position = position + step if below < position + step < above else (below + above) / 2
        if position in (below, above):
            break
    return math.exp(below)
