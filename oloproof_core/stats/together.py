"""Several claims at once, with one chance of error among them all."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def shared_level(level: float, claims: int) -> float:
    """The level at which this many intervals hold together (Bonferroni)."""
    return level if claims <= 1 else 1 - (1 - level) / claims


def holm(claims: Iterable[T], level: float, holds: Callable[[T, float], bool]) -> dict[T, float]:
    """The claims that hold together, each with the level at which it did (Holm's method)."""
    open_claims = list(claims)
    remaining = len(open_claims)
    established: dict[T, float] = {}
    # One that fails by itself fails at any stricter level too.
    open_claims = [claim for claim in open_claims if holds(claim, level)]
    while open_claims:
        strict = shared_level(level, remaining)
        if not (found := [claim for claim in open_claims if holds(claim, strict)]):
            break
        established |= dict.fromkeys(found, strict)
        open_claims = [claim for claim in open_claims if claim not in established]
        remaining -= len(found)
    return established
