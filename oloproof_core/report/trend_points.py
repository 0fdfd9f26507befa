"""Follows one criterion through runs in order."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask
from oloproof_core._util.progress import PROGRESS
from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.gate.statistic import usual_statistic
from oloproof_core.pairing.lineup import Lined, Suite
from oloproof_core.pairing.series import Break, Series, split, suite_changes
from oloproof_core.policy.direction import direction
from oloproof_core.policy.settings import Policy
from oloproof_core.report.measures import bounded, finite
from oloproof_core.report.results import CASES_LISTED, movement_of
from oloproof_core.report.trend import CaseHistories, CaseHistory, Change, MetricTrend, Point
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.ranking import against
from oloproof_core.stats.streaks import Streaks
from oloproof_core.stats.together import shared_level
from oloproof_core.wording import trend as words
from oloproof_core.wording.figures import Units


class Follower:
    """Compares each run with the first of its series, and with the first on its own suite."""

    def __init__(self, suite: Suite, name: str, policy: Policy, method: Method) -> None:
        self._suite, self._method = suite, method
        series, self._breaks = split(suite, name, policy)
        if not series:
            raise OloproofError(f"no run has a score for {quote_name(name)}.")
        self._lined = [(one, one.lineup.lined()) for one in series]
        self._latest = max(self._lined, key=lambda pair: pair[0].runs[-1])
        self.criteria = [lined.criterion for _, lined in self._lined]
        """The criterion as each series has it."""
        self.guaranteed = True
        self._starts = {
            index: start for one, lined in self._lined for index, start in self._suites(one, lined)
        }
        claims = len(suite.runs) - 1 + len(self._starts)
        self._level = shared_level(policy.confidence_level, claims)

    def describe(self) -> MetricTrend:
        """The points, the first drop, and the cases worth a look."""
        measured = dict(point for pair in self._lined for point in self._points(*pair))
        points = [
            measured.get(index) or Point(id=run.id, name=run.name, mean=None, text=words.UNSCORED)
            for index, (run, _) in enumerate(self._suite.runs)
        ]
        criterion = self._latest[1].criterion
        broken, flaky = _cases(*self._latest, self._suite.case_ids)
        return MetricTrend(
            criterion=criterion.name,
            kind=criterion.kind,
            score_min=criterion.low,
            score_max=finite(criterion.high),
            better=direction(criterion),
            pair_level=self._level,
            first_drop=next((point.id for point in points if "worse" in point.movements), None),
            points=points,
            stayed_broken=broken,
            flaky=flaky,
        )

    def _suites(self, series: Series, lined: Lined) -> Iterator[tuple[int, int]]:
        """Notes where the suite changed, and gives each later run the member at which it did."""
        changes: Mapping[int, Break] = dict(suite_changes(lined))
        start = None
        for member, index in enumerate(series.runs):
            if member in changes:
                self._breaks.setdefault(index, changes[member])
                start = member
            elif start:
                yield index, start

    def _points(self, series: Series, lined: Lined) -> Iterator[tuple[int, Point]]:
        criterion, total = lined.criterion, len(self._suite.runs)
        for member, index in enumerate(series.runs):
            PROGRESS.info("Comparing run %d of %d...", index + 1, total)
            run, sample = self._suite.runs[index].run, lined.samples[member]
            scored = sample.where(sample.known)
            figures = {"estimate": 0, "lower": 0, "upper": 0, "against": index, "text": words.START}
            if member:
                figures = self._change(series, lined, 0, member).model_dump()
            start = self._starts.get(index)
            point = Point(
                id=run.id,
                name=run.name,
                mean=usual_statistic(criterion, scored).estimate if len(scored.cases) else None,
                line_break=self._breaks.get(index),
                on_new_suite=self._change(series, lined, start, member) if start else None,
                **figures,  # type: ignore[arg-type]
            )
            yield index, point

    def _change(self, series: Series, lined: Lined, earlier: int, later: int) -> Change:
        """Cases that the earlier run lacks are left out, so a larger suite changes nothing."""
        first, criterion = lined.samples[earlier], lined.criterion
        has = first.candidate.given > 0
        sample = against(first, lined.samples[later]).where(has if has.any() else ~has)
        statistic = usual_statistic(criterion, sample)
        shown = statistic.bounded(self._method, self._level)
        self.guaranteed &= statistic.interval(self._method, self._level).guaranteed
        return Change(
            **bounded(shown, Units.of(criterion, change=True)),
            against=series.runs[earlier],
            movement=movement_of(shown.lower, shown.upper, direction(criterion)),
            missing=int((~statistic.known).sum()),
        )


def _cases(
    series: Series, lined: Lined, ids: pl.Series
) -> tuple[CaseHistories, CaseHistories] | tuple[None, None]:
    """Those that have stayed broken and those that are flaky, if they are still in the suite."""
    if lined.criterion.kind != "pass_fail" or not (better := direction(lined.criterion)):
        return None, None
    latest = lined.samples[-1]
    tries = (sample.candidate for sample in lined.samples)
    streaks = Streaks(tries, len(latest.cases), good=float(better == "higher"))

    def listed(chosen: Mask, clearness: Indices) -> CaseHistories:
        rows = np.flatnonzero(chosen & (latest.candidate.given > 0))
        cases = [
            CaseHistory(
                case_id=ids[int(latest.cases[row])],
                passes=streaks.passes[row],
                runs=streaks.scored[row],
                failing_since=series.runs[streaks.since[row]] if streaks.failing[row] else None,
            )
            for row in rows[np.argsort(-clearness[rows], kind="stable")[:CASES_LISTED]]
        ]
        return CaseHistories(count=len(rows), cases=cases)

    return listed(streaks.broken, streaks.failing), listed(streaks.flaky, streaks.flips)
