"""One look at a sample: its share of the allowed error, and what it finds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oloproof_core.judges.events import Bars
from oloproof_core.judges.label import Label
from oloproof_core.judges.leniency import Leniency
from oloproof_core.scores.run import Better
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.observations import Estimate

_LEAST_ALPHA = 1e-9

Shortfall = Literal["agreement", "bias", "chance", "failures_caught", "concordance", "no_pairs"]
Flaw = Literal["below_bar", "biased", "blind", "misses_failures", "fails_at_best"]
"""A fault that more labels would only confirm."""


class Judged(NamedTuple):
    """The judge's value for an answer, and people's label."""

    judge: float
    label: Label


@dataclass(frozen=True)
class Look:
    """How a sample is to be measured."""

    bars: Bars
    better: Better | None
    number: int = 1
    at_best: bool = False
    """Blanks count in the judge's favour. Otherwise they count against it."""

    @property
    def alpha(self) -> float:
        """One-sided. Halving it at each look keeps all looks together within the policy's."""
        return max(math.ldexp(1 - self.bars.confidence_level, -self.number), _LEAST_ALPHA)

    @property
    def level(self) -> float:
        """The two-sided confidence level of this look's intervals."""
        return 1 - 2 * self.alpha

    def share(self, outcomes: Sequence[float]) -> Estimate:
        """The mean of outcomes from 0 to 1."""
        if not outcomes:
            return Estimate(None, 0.0, 1.0)
        tally = Tally.of(outcomes, 0, 1)
        lower, upper, _ = Method().interval(tally, self.level)
        return Estimate(tally.mean, lower, upper)


class Table(NamedTuple):
    """Cases by the judge's verdict and people's. `pass` is true, whichever way is better."""

    both_pass: int
    judge_only: int
    people_only: int
    both_fail: int

    def failures(self, better: Better | None) -> tuple[int, int]:
        """The failures that the judge caught, and all that people found.

        Where nothing says which way is better, this is the outcome that it catches less often.
        """
        ways = {
            "higher": (self.both_fail, self.both_fail + self.judge_only),
            "lower": (self.both_pass, self.both_pass + self.people_only),
        }
        return ways[better] if better else min(ways.values(), key=lambda w: w[0] / (w[1] or 1))


class Remedy(NamedTuple):
    """What could make a judge validate."""

    action: Literal["label_blanks", "improve_judge", "extend_sample", "label_larger_run"]
    flaw: Flaw | None = None
    needed: int = 0
    """The cases that it may take."""
    available: int = 0
    """The cases that the run has."""


@dataclass(frozen=True)
class Finding:
    """A judge against people's labels."""

    look: Look
    labels: int
    blank: int
    bar: float
    outcomes: Sequence[float]
    main: Estimate
    """Agreement or concordance: the mean of `outcomes`."""
    leniency: Leniency
    shortfalls: Sequence[Shortfall]
    flaw: Flaw | None = None
    cells: Mapping[tuple[float, float], int] | None = None
    """Cases by the judge's choice and people's. A judge that gives scores has none."""
    table: Table | None = None
    """The same, for a pass/fail judge."""
    failures: tuple[int, int] | None = None
    """Those that the judge caught, and all that people found."""
    kappa: float | None = None
    width: float = 1.0
    """Of a score's scale."""
    bias: Estimate | None = None
    chance: float | None = None
    sharpness: Estimate | None = None
    """The share of a true change that the judge's verdicts show (Youden's J)."""
    tied: int = 0
    changed: int = 0
    remedy: Remedy | None = None

    @property
    def passes(self) -> bool:
        """Whether it meets every bar."""
        return not self.shortfalls

    @property
    def labels_needed(self) -> int | None:
        """The size of the sample to ask for next, if a larger one could help."""
        if self.remedy and self.remedy.action == "extend_sample":
            return min(self.remedy.needed, self.remedy.available)
        return None
