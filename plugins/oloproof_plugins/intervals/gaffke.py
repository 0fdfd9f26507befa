"""Gaffke's interval, the default: guaranteed for a number of cases fixed in advance.

The lower bound is a quantile of the mean, under flat Dirichlet weights, of the values and one
more at the low end. That mean is below t when the sum of Gamma(count) * (t - value) is positive,
so inverting the sum's Laplace transform gives

    P(mean < t) = 1/(2 pi i) * integral of prod((1 + s * (value - t)) ** -count) ds / s

along any path that rises through the real axis between 0 and 1/t. A path through the saddle
point keeps the relative error small however far out the tail is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from oloproof_core import Interval, Tally, hookimpl
from oloproof_core.kit import Floats

from ._newton import positive_root
from ._two_sided import guaranteed_interval

Complexes = NDArray[np.complex128]

_LOG_NEGLIGIBLE = math.log(1e-11)


@hookimpl
def oloproof_interval(tally: Tally, level: float) -> Interval:
    return guaranteed_interval(_lower_bound, tally, level)


def _lower_bound(values: Floats, counts: Floats, miss: float) -> float:
    values, counts = np.concatenate(([0.0], values)), np.concatenate(([1.0], counts))
    size, log_miss = float(counts.sum()), math.log(miss)

    def rough_excess(shift: float) -> tuple[float, float]:
        log_tail, slope = _Saddle(values, counts, size, shift).rough_log_tail()
        return log_tail - log_miss, slope

    def excess(shift: float) -> tuple[float, float]:
        log_tail, slope = _Saddle(values, counts, size, shift).log_tail()
        return log_tail - log_miss, slope

    squares = counts @ (values - counts @ values / size) ** 2
    shift = math.sqrt(squares / (-2 * log_miss))  # about right for normal data
    shift = positive_root(rough_excess, shift, tolerance=0.2)
    shift = positive_root(excess, shift, tolerance=3e-5)
    return _Saddle(values, counts, size, shift).t


class _Saddle:
    """The integrand for the one t whose saddle point is s = 1 / (t + shift).

    t rises with the shift and follows from it directly, so searching over shifts spares a search
    for each saddle point. Both tails come with their slope in log(shift).
    """

    def __init__(self, values: Floats, counts: Floats, size: float, shift: float) -> None:
        shifted = values + shift
        weights = counts / shifted
        self.t = float(weights @ values + 1) / float(weights.sum())
        gaps = self.t - values
        self.counts, self.size = counts, size
        self.log_height = -float(counts @ np.log1p(gaps / -(self.t + shift)))
        # At s * (1 + d), each value multiplies the height by (1 - d * rate) ** -count.
        self.rates = gaps / shifted
        self.curvature = float(counts @ self.rates**2) + 1
        self.shift_share = shift / (self.t + shift)

    def rough_log_tail(self) -> tuple[float, float]:
        """Take the integrand for a bell curve, which is cheap and right to about 10%."""
        slope = self.shift_share * (self.curvature * self.size / (self.size + 1) - 1)
        return self.log_height - math.log(2 * math.pi * self.curvature) / 2, slope

    def log_tail(self) -> tuple[float, float]:
        width = self.curvature**-0.5
        offsets, terms = self._terms(width)
        tail = float(terms.sum().imag)
        density = float((terms @ (1 + offsets)).imag) * (self.size - 1)
        slope = density / tail * self.shift_share * self.curvature / (self.size + 1)
        return self.log_height + math.log(tail * width / math.pi), slope

    def _terms(self, width: float) -> tuple[Complexes, Complexes]:
        """The nodes and terms of the trapezoid rule on the first path where it is accurate."""
        for nodes, log_weights in _PATHS:
            offsets = nodes * width
            logs = self._log_product(offsets) - np.log1p(offsets) + log_weights
            faded = logs.real < _LOG_NEGLIGIBLE
            end = int(np.argmax(faded))
            # The rule misreads terms that turn a full circle a step, so those must be tiny.
            turns = np.abs(logs.imag[1:] - logs.imag[:-1])
            if faded[end] and (logs.real[:end] + 3 * turns[:end]).max() < 1:
                terms = np.exp(logs[:end])
                terms[0] /= 2
                return offsets[:end], terms
        raise ArithmeticError("the integral for Gaffke's bound did not converge")

    def _log_product(self, offsets: Complexes) -> Complexes:
        # In real parts: numpy's complex log1p is several times slower, and inexact near zero.
        real = np.multiply.outer(-offsets.real, self.rates)
        imaginary = np.multiply.outer(-offsets.imag, self.rates)
        log_modulus = np.log1p(real * (real + 2) + imaginary**2) @ self.counts / 2
        angle = np.arctan2(imaginary, real + 1) @ self.counts
        return np.asarray(-log_modulus - 1j * angle)


def _hyperbola(lean: float, nodes: int, step: float = 0.11) -> tuple[Complexes, Complexes]:
    """The upper half of a path, in widths from the saddle point, and its nodes' log weights."""
    along = step * np.arange(nodes)
    weights = step * (lean * np.sinh(along) + 1j * np.cosh(along))
    return lean * (np.cosh(along) - 1) + 1j * np.sinh(along), np.log(weights)


# Most integrands end within the short path. With few cases or nearly constant values they decay
# slowly and oscillate; leaning to one side, which depends on the data, damps that.
_PATHS = [_hyperbola(lean, nodes) for nodes in (56, 280) for lean in (0.4, -0.4)]
