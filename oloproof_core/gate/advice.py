"""Puts a rule's plan into figures and a sentence."""

from dataclasses import dataclass
from typing import Literal

from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError, counted
from oloproof_core.gate.context import Scene
from oloproof_core.policy.rule import Rule, check_percent
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.sample_size import DEFAULT_POWER, Planner, Population
from oloproof_core.wording.figures import Units

Obstacle = Literal["wrong_side", "missing_cases", "too_small", "no_goal"]


class RulePlan(Model):
    rule: str
    metric: str
    kind: str
    unit: Literal["case", "cluster"]
    have: int
    """Today's number of those units."""
    effect: float | None
    """The true change, or for a run rule the true mean, that the plan assumes."""
    cases_needed: int | None
    obstacle: Obstacle | None
    """Why more cases cannot help."""
    detectable: float | None
    """The smallest gain, or distance past a run rule's threshold, that today's units can show."""
    advice: str
    detectable_advice: str | None


@dataclass
class Advisor:
    scene: Scene
    rule: Rule
    power: float = DEFAULT_POWER

    def __post_init__(self) -> None:
        self.seen = self.scene.observations(self.rule)
        self.criterion = self.scene.paired[self.rule.metric].criterion
        self.goal = self.scene.goal(self.rule)
        self.units = Units.of(self.criterion, self.rule.compares)
        self.planner = Planner(self.scene.method, self.scene.policy.confidence_level, self.power)
        self.today = Population.like(*self.seen.tallies)
        self.have = round(self.seen.tallies[0].size)
        self.unit: Literal["case", "cluster"] = "case" if self.seen.clusters is None else "cluster"
        # The way that is better for a change, or that clears a run rule's threshold.
        downward = self.goal is not None and self.goal.low is None
        self.side = -1 if (self.scene.turns(self.rule) if self.rule.compares else downward) else 1
        ends = [end for end in self.goal or () if end is not None]
        self.edge = 0.0 if self.rule.compares or not ends else ends[0]

    def plan(self, effect: float | None = None, *, detectable: bool = False) -> RulePlan:
        truth = self.seen.mean if effect is None else self._assumed(effect)
        needed, obstacle = self._needed(truth)
        smallest = self._smallest() if detectable else None
        return RulePlan(
            rule=self.rule.id,
            metric=self.rule.metric,
            kind=self.rule.kind,
            unit=self.unit,
            have=self.have,
            effect=truth,
            cases_needed=needed,
            obstacle=obstacle,
            detectable=smallest,
            advice=self._sentence(truth, needed, obstacle, assumed=effect is not None),
            detectable_advice=self._smallest_sentence(smallest) if detectable else None,
        )

    def _assumed(self, effect: float) -> float:
        try:
            check_percent(effect, self.criterion)
        except OloproofError as error:
            raise OloproofError(f"--effect: {error}") from None
        # One effect serves every rule, so it may reach past the end of this rule's scale.
        return min(max(self.edge + self.side * effect, self.seen.low), self.seen.high)

    def _at(self, truth: float) -> Population:
        if self.seen.mean is None or truth == self.seen.mean:
            return self.today
        verdicts = self.criterion.kind == "pass_fail" and len(self.today.lows.values) <= 3
        return self.today.moved((truth - self.seen.mean) * self.seen.known.mean(), verdicts)

    def _needed(self, truth: float | None) -> tuple[int | None, Obstacle | None]:
        if self.goal is None:
            return None, "no_goal"
        if truth is None or self.seen.mean is None:
            return None, "missing_cases"
        if not self.goal.holds(truth, truth):
            return None, "wrong_side"
        population = self._at(truth)
        lows, highs = self.seen.tallies
        if lows is not highs and not population.can_reach(self.goal):
            return None, "missing_cases"
        cases, scored = len(self.seen.cases), int(self.seen.known.sum())
        if (cases - scored) / cases > self.rule.max_missing_fraction:
            return None, "missing_cases"
        if (needed := self.planner.cases_needed(population, self.goal)) is None:
            return None, "too_small"
        for_support = -(-self.rule.min_support * self.have // scored)
        return _rounded_up(max(needed, for_support)), None

    def _smallest(self) -> float | None:
        if self.goal is None:
            return None
        beyond = Goal(self.edge, None) if self.side == 1 else Goal(None, self.edge)
        widest = self.seen.high - self.edge if self.side == 1 else self.edge - self.seen.low
        return self.planner.smallest_gap(
            lambda gap: self._at(self.edge + self.side * gap), beyond, self.have, widest
        )

    def _sentence(
        self, truth: float | None, needed: int | None, obstacle: Obstacle | None, assumed: bool
    ) -> str:
        amount = self.units.apart(truth, self.goal or ())
        if needed:
            labelled = "labelled " if self.rule.basis == "people" else ""
            sample = counted(needed, labelled + self.unit)
            return f"If {amount} is true, a fresh sample of about {sample} passes {self._often}."
        if obstacle == "no_goal":
            return "This rule has no target for an interval, so there is no sample size to plan."
        if obstacle == "missing_cases" and self.rule.basis == "people":
            return missing_labels(self.criterion)
        if obstacle == "missing_cases":
            return "More cases cannot help while so many are missing. Score those first."
        subject = f"the {'assumed effect' if assumed else 'estimate'}, {amount},"
        if obstacle == "wrong_side":
            return f"More cases cannot help it pass: {subject} is not on the passing side."
        return f"More cases cannot help: {subject} is too close to call with a billion."

    def _smallest_sentence(self, smallest: float | None) -> str | None:
        if self.goal is None:
            return None
        today = f"Today's {counted(self.have, self.unit)}"
        if smallest is None:
            return f"{today} cannot reliably show an effect of any size."
        amount = self.units.apart(self.edge + self.side * smallest, [self.edge])
        what = "a true change" if self.rule.compares else "a pass at a true value"
        return f"{today} can show {what} of {amount} or better, {self._often}."

    @property
    def _often(self) -> str:
        return f"{100 * self.power:.10g}% of the time"


def missing_labels(criterion: Criterion) -> str:
    if criterion.kind == "score":
        return "Sampled cases lack a person's score; pass or fail will not do. Score those first."
    return "People's labels are missing for sampled cases. Label those first."


def _rounded_up(cases: int) -> int:
    """To three significant digits, which is more than a plan can promise."""
    step = 10 ** max(0, len(str(cases)) - 3)
    return int(-(-cases // step) * step)
