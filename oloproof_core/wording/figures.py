"""Figures as people read them, rounded so that they never seem to contradict a decision."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import NamedTuple, Self

from oloproof_core.scores.run import Criterion, Kind
from oloproof_core.stats.observations import Estimate

_EXACT = Context(prec=400)


class Units(NamedTuple):
    """A rate is shown in percent and its change in points; a score as it is."""

    rate: bool
    change: bool
    width: float = 1.0
    """Infinite for an amount, whose change is in percent."""

    @classmethod
    def of(cls, criterion: Criterion, change: bool) -> Self:
        """The units of a criterion's values, or of its changes."""
        return cls.for_kind(criterion.kind, change, criterion.width)

    @classmethod
    def for_kind(cls, kind: Kind, change: bool, width: float) -> Self:
        """The same, from a report's own fields."""
        rate = kind in ("pass_fail", "preference") or (kind == "amount" and change)
        return cls(rate, change, width)

    def amount(self, value: float | None, digits: int | None = None) -> str:
        """One figure with its unit."""
        if value is None:
            return "no estimate"
        if math.isinf(value):
            return "unbounded"
        unit = "" if not self.rate else " points" if self.change and self.width < math.inf else "%"
        digits = self._digits(value) if digits is None else digits
        return self._text(self._scaled(value), digits) + unit

    def exact(self, value: float) -> str:
        """A margin or threshold as it was given, with no sign added."""
        digits = max(0, -int(self._scaled(value).normalize(_EXACT).as_tuple().exponent))
        return self.amount(value, digits).removeprefix("+")

    def apart(self, value: float | None, landmarks: Iterable[float | None]) -> str:
        """The amount, with enough digits to tell it from every landmark that it is not on."""
        gaps = [abs(value - mark) for mark in landmarks if value is not None and mark is not None]
        # Closer than this is the noise of averaging.
        gaps = [gap for gap in gaps if 1e-12 * min(self.width, 1) < gap < math.inf]
        needed = (-self._scaled(gap).adjusted() for gap in gaps)
        return self.amount(value, max([self._digits(value), *needed]))

    def interval(self, shown: Estimate, landmarks: Iterable[float | None] = ()) -> str:
        """Bounds round outward, with enough digits to stay on their side of every landmark."""
        unbounded = math.isinf(shown.upper)
        lower = self._scaled(shown.lower if math.isfinite(shown.lower) else 0)
        upper = lower if unbounded else self._scaled(shown.upper)
        marks = [self._scaled(m) for m in (*landmarks, 0 if self.change else None) if m is not None]
        fewest = self._digits(shown.estimate or shown.lower)
        for digits in range(fewest, fewest + 18):
            step = Decimal(1).scaleb(-digits)
            down = lower.quantize(step, ROUND_FLOOR, _EXACT)
            up = upper.quantize(step, ROUND_CEILING, _EXACT)
            if not any(down <= mark < lower or upper < mark <= up for mark in marks):
                break
        top = "no upper bound" if unbounded else self._text(up, digits)
        bounds = f"[{self._text(down, digits)}, {top}]"
        return f"{self.amount(shown.estimate, digits)} {bounds}"

    def _digits(self, value: float | None) -> int:
        if self.rate:
            return 1
        # An amount has no scale to go by, so it gets four significant digits.
        size = self.width if self.width < math.inf else abs(value or 1)
        return max(0, 3 - math.floor(math.log10(size))) if size < math.inf else 0

    def _scaled(self, value: float) -> Decimal:
        return Decimal(repr(float(value))).scaleb(2 if self.rate else 0, _EXACT)

    def _text(self, value: Decimal, digits: int) -> str:
        return f"{value:{'+' if self.change else ''}z.{digits}f}"


def tries_text(values: Sequence[float], criterion: Criterion) -> str:
    """One run's scored tries at a case: `3 of 5`, or the range of its scores."""
    if not values:
        return "not scored"
    if criterion.kind == "pass_fail":
        return f"{sum(values):.0f} of {len(values)}"
    ends = map(Units.of(criterion, change=False).amount, (min(values), max(values)))
    return " to ".join(dict.fromkeys(ends))
