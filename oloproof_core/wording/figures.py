"""Figures as people read them, rounded so that they never seem to contradict a decision."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Self

from oloproof_core.scores.run import Criterion
from oloproof_core.stats.observations import Estimate

_EXACT = Context(prec=400)


@dataclass(frozen=True)
class Units:
    """A rate is shown in percent and its change in points; a score as it is."""

    rate: bool
    change: bool
    width: float = 1.0

    @classmethod
    def of(cls, criterion: Criterion, change: bool) -> Self:
        """The units of a criterion's values, or of its changes."""
        return cls(criterion.kind == "pass_fail", change, criterion.width)

    def amount(self, value: float | None, digits: int | None = None) -> str:
        """One figure with its unit."""
        if value is None:
            return "no estimate"
        unit = "" if not self.rate else " points" if self.change else "%"
        return self._text(self._scaled(value), self._digits if digits is None else digits) + unit

    def exact(self, value: float) -> str:
        """A margin or threshold as it was given, with no sign added."""
        digits = max(0, -int(self._scaled(value).normalize(_EXACT).as_tuple().exponent))
        return self.amount(value, digits).removeprefix("+")

    def apart(self, value: float | None, landmarks: Iterable[float | None]) -> str:
        """The amount, with enough digits to tell it from every landmark that it is not on."""
        gaps = [abs(value - mark) for mark in landmarks if value is not None and mark is not None]
        # Closer than this is the noise of averaging.
        gaps = [gap for gap in gaps if gap > 1e-12 * self.width]
        needed = (-self._scaled(gap).adjusted() for gap in gaps)
        return self.amount(value, max([self._digits, *needed]))

    def interval(self, shown: Estimate, landmarks: Iterable[float | None] = ()) -> str:
        """Bounds round outward, with enough digits to stay on their side of every landmark."""
        lower, upper = self._scaled(shown.lower), self._scaled(shown.upper)
        marks = [self._scaled(m) for m in (*landmarks, 0 if self.change else None) if m is not None]
        for digits in range(self._digits, self._digits + 18):
            step = Decimal(1).scaleb(-digits)
            down = lower.quantize(step, ROUND_FLOOR, _EXACT)
            up = upper.quantize(step, ROUND_CEILING, _EXACT)
            if not any(down <= mark < lower or upper < mark <= up for mark in marks):
                break
        bounds = f"[{self._text(down, digits)}, {self._text(up, digits)}]"
        return f"{self.amount(shown.estimate, digits)} {bounds}"

    @property
    def _digits(self) -> int:
        return 1 if self.rate else max(0, 3 - math.floor(math.log10(self.width)))

    def _scaled(self, value: float) -> Decimal:
        return Decimal(repr(float(value))).scaleb(2 if self.rate else 0, _EXACT)

    def _text(self, value: Decimal, digits: int) -> str:
        return f"{value:{'+' if self.change else ''}z.{digits}f}"
