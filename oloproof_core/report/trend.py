"""The typed result of following runs in order."""

from typing import ClassVar, Literal

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.pairing.series import Break
from oloproof_core.report.overview import Overview, Scaled
from oloproof_core.report.results import CASES_LISTED, Bounded, Movement


class TrendRun(Model):
    """A run, in its place in the order."""

    id: str
    name: str


class Change(Bounded):
    """A run's change from an earlier one, on the earlier one's cases."""

    against: int = Field(description="The earlier run's position in `points`, from 0.")
    movement: Movement
    missing: int


class Point(Model):
    """One run. Its change is from the first run that it can be compared with, so 0 for that one."""

    id: str
    name: str
    mean: float | None = Field(description="Over its own scored cases. The median of an amount.")
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    text: str = Field(description="The change and its bounds, rounded outward for people.")
    against: int | None = Field(
        default=None, description="That run's position in `points`, from 0."
    )
    movement: Movement | None = None
    missing: int = 0
    line_break: Break | None = None
    on_new_suite: Change | None = Field(
        default=None, description="Once the suite has changed, also the change from its first run."
    )

    @property
    def movements(self) -> set[Movement | None]:
        """What its one or two comparisons show."""
        return {self.movement, self.on_new_suite.movement if self.on_new_suite else self.movement}


class CaseHistory(Model):
    """A case's verdicts over the runs."""

    case_id: str
    passes: int = Field(description="Runs in which every try passed.")
    runs: int
    failing_since: int | None = Field(description="A position in `points`, if it is failing.")


class CaseHistories(Model):
    """Some cases, the clearest first."""

    count: int
    cases: list[CaseHistory] = Field(description=f"The first {CASES_LISTED}.")


class MetricTrend(Scaled):
    """One criterion over all the runs."""

    criterion: str
    pair_level: float = Field(description="Of each comparison, so that all hold together.")
    first_drop: str | None = Field(description="The first run that is shown to be worse.")
    points: list[Point] = Field(description="One for each run, in order.")
    stayed_broken: CaseHistories | None = Field(description="For verdicts, under the last judge.")
    flaky: CaseHistories | None

    def first(self, *movements: Movement) -> int | None:
        """The position of the first point that is shown to have moved in one of these ways."""
        moved = (n for n, point in enumerate(self.points) if point.movements & set(movements))
        return next(moved, None)


class Trend(Overview):
    """What `trend` returns."""

    noun: ClassVar[str] = "trend"

    result: Literal["trend"] = "trend"
    runs: list[TrendRun]
    metrics: list[MetricTrend]

    def metric(self, criterion: str) -> MetricTrend:
        """The figures of one criterion."""
        return {metric.criterion: metric for metric in self.metrics}[criterion]
