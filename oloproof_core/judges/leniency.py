"""How far a judge was measured to stray from people, each way."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class Leniency(NamedTuple):
    """How far a judge's values were measured to lie above people's, and below them."""

    above: float = 0.0
    below: float = 0.0

    @classmethod
    def worst(cls, measured: Iterable["Leniency"]) -> Self:
        """The largest gap in each direction."""
        return cls(*map(max, zip(cls(), cls(), *measured, strict=True)))
