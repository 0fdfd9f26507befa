"""How far a judge reads above people, and below them."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class Leniency(NamedTuple):
    """How far a judge was measured to read above people, and below them."""

    above: float = 0.0
    below: float = 0.0

    @classmethod
    def worst(cls, measured: Iterable["Leniency"]) -> Self:
        """The largest of each."""
        return cls(*map(max, zip(cls(), cls(), *measured, strict=True)))
