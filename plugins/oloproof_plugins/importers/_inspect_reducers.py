"""Inspect's reducers, which make one value of a sample's epochs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

_WITH_K = re.compile(r"(at_least|pass_at|pass_k)_([1-9]\d{0,5})")


class Reducer(NamedTuple):
    """A reducer other than the mean."""

    reduce: Callable[[Sequence[float]], float | None]
    is_verdict: bool | None
    """None where it gives one of its values, whose kind it then has."""
    version: str
    """Keeps runs apart whose epochs were reduced differently."""

    def settled(self, values: Sequence[float | None], low: float, high: float) -> float | None:
        """The result, if it is the same whatever the unscored epochs would have been."""
        known = [value for value in values if value is not None]
        if len(known) == len(values):
            return self.reduce(known)
        possible = {
            self.reduce([guess if value is None else value for value in values])
            for guess in {low, high, *known}
        }
        return possible.pop() if len(possible) == 1 else None


def reducer(name: str, epochs: int) -> Reducer | None:
    """The reducer that a log calls by this name; None for one of the task's own."""
    version = f"{name} of {epochs} epochs"
    if name in _PICKERS:
        return Reducer(_PICKERS[name], False if name == "median" else None, version)
    if not (named := _WITH_K.fullmatch(name)):
        return None
    k = int(named[2])
    if named[1] == "at_least":
        return Reducer(lambda values: float(_passes(values) >= k), True, version)
    # These two estimate the same chance from any number of epochs.
    return Reducer(partial(_pass_at if named[1] == "pass_at" else _pass_k, k), False, name)


def _passes(values: Sequence[float]) -> int:
    return sum(value >= 1 for value in values)


def _pass_at(k: int, values: Sequence[float]) -> float | None:
    """The chance that any of k tries passes."""
    tries = len(values)
    return None if tries < k else 1 - math.comb(tries - _passes(values), k) / math.comb(tries, k)


def _pass_k(k: int, values: Sequence[float]) -> float | None:
    """The chance that all of k tries pass."""
    tries = len(values)
    return None if tries < k else math.comb(_passes(values), k) / math.comb(tries, k)


def _mode(values: Sequence[float]) -> float:
    return Counter(values).most_common(1)[0][0]


def _majority(values: Sequence[float]) -> float | None:
    commonest = _mode(values)
    return commonest if values.count(commonest) * 2 > len(values) else None


_PICKERS: dict[str, Callable[[Sequence[float]], float | None]] = {
    "max": max,
    "min": min,
    "median": median,
    "mode": _mode,
    "majority": _majority,
}
