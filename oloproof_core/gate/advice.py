"""How many cases would settle a rule, or why more cannot."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

from oloproof_core.errors import OloproofError
from oloproof_core.gate.context import Context
from oloproof_core.interface import option
from oloproof_core.policy.rule import Rule, check_amount
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.sample_size import DEFAULT_POWER, Planner

Obstacle = Literal["wrong_side", "missing_cases", "too_small", "too_few_to_plan", "no_goal"]
Unit = Literal["case", "cluster"]

_FEWEST_TO_GIVE_UP = 10


class Needs(NamedTuple):
    """The facts of one rule's plan."""

    unit: Unit
    have: int
    power: float
    truth: float | None
    """The true change, or for a run rule the true value, that the plan assumes."""
    assumed: bool
    """Whether the user gave it, or it is the estimate."""
    cases: int | None
    obstacle: Obstacle | None


class Advisor:
    """Reads today's runs as a pilot for one rule.

    `level` and `have` stand in for the level of today's look and for today's number of units.
    """

    def __init__(
        self,
        context: Context,
        rule: Rule,
        power: float = DEFAULT_POWER,
        *,
        level: float | None = None,
        have: int | None = None,
    ) -> None:
        self.rule, self.power = rule, power
        self.evidence = replace(context.evidence(rule), level=level or context.level)
        self.goal = context.goal(rule)
        self.statistic = self.evidence.statistic
        self.planner = Planner(context.method, self.evidence.level, power)
        self.have = have or self.evidence.sample.units
        # The way that is better for a change, or that clears a run rule's threshold.
        downward = self.goal is not None and self.goal.low is None
        self.side = -1 if (context.turns(rule) if rule.compares else downward) else 1
        ends = [end for end in self.goal or () if end is not None]
        self.edge = 0.0 if rule.compares or not ends else ends[0]

    def needs(self, effect: float | None = None) -> Needs:
        """The fresh sample that passes often enough, if the estimate or this effect is true."""
        truth = self.statistic.estimate if effect is None else self._assumed(effect)
        cases, obstacle = self._needed(truth)
        few = effect is None and self.have < _FEWEST_TO_GIVE_UP
        if few and obstacle in ("wrong_side", "too_small"):
            obstacle = "too_few_to_plan"
        unit: Unit = "case" if self.evidence.sample.clusters is None else "cluster"
        return Needs(unit, self.have, self.power, truth, effect is not None, cases, obstacle)

    def detectable(self) -> float | None:
        """The smallest gain, or distance past a threshold, that today's cases can show."""
        if self.goal is None:
            return None
        beyond = Goal(self.edge, None) if self.side == 1 else Goal(None, self.edge)
        low, high = self.statistic.scale
        widest = high - self.edge if self.side == 1 else self.edge - low
        if math.isinf(widest):
            widest = 10 * (self.edge - low)
        return self.planner.smallest_gap(
            lambda gap: self.statistic.pilot(beyond, self.edge + self.side * gap),
            self.have,
            widest * (1 - 1e-9),
        )

    def _assumed(self, effect: float) -> float:
        try:
            check_amount(effect, self.evidence.criterion, self.rule.compares)
        except OloproofError as error:
            raise OloproofError(f"{option('effect')}: {error}") from None
        # One effect serves every rule, so it may reach past the end of this rule's scale.
        low, high = self.statistic.scale
        return min(max(self.edge + self.side * effect, low), high)

    def _needed(self, truth: float | None) -> tuple[int | None, Obstacle | None]:
        if self.goal is None:
            return None, "no_goal"
        if truth is None or self.statistic.estimate is None:
            return None, "missing_cases"
        if not self.goal.holds(truth, truth):
            return None, "wrong_side"
        if (pilot := self.statistic.pilot(self.goal, truth)) is None:
            return None, "no_goal"
        population, target = pilot
        if population.lows.mean < population.highs.mean and not population.can_reach(target):
            return None, "missing_cases"
        scored, missing = self.evidence.scored, self.evidence.missing
        if missing / (scored + missing) > self.rule.max_missing_fraction:
            return None, "missing_cases"
        pilots = [pilot]
        if None in target and None not in self.goal:
            # Each end of a quantile's goal is a target for another mean.
            ends = Goal(low=self.goal.low), Goal(high=self.goal.high)
            pilots = [found for end in ends if (found := self.statistic.pilot(end, truth))]
        if (needed := self.planner.cases_needed(*pilots[0], *pilots[1:])) is None:
            return None, "too_small"
        for_support = -(-self.rule.min_support * self.evidence.sample.units // scored)
        return _rounded_up(max(needed, for_support)), None


def _rounded_up(cases: int) -> int:
    """To three significant digits, which is more than a plan can promise."""
    step = 10 ** max(0, len(str(cases)) - 3)
    return int(-(-cases // step) * step)
