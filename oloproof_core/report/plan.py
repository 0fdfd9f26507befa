"""The typed result of planning."""

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.gate.advice import Advisor, Obstacle, Unit
from oloproof_core.report.results import RunSummary
from oloproof_core.wording import advice


class RulePlan(Model):
    """The cases that one rule needs."""

    rule: str
    metric: str
    kind: str
    unit: Unit
    have: int = Field(description="Today's number of those units.")
    effect: float | None = Field(description="The true change, or value, that the plan assumes.")
    cases_needed: int | None
    obstacle: Obstacle | None = Field(description="Why more cases cannot help.")
    detectable: float | None = Field(
        description="The smallest gain, or distance past a threshold, that today's units can show."
    )
    advice: str
    detectable_advice: str | None


class Plan(Model):
    """What `plan` returns: a `RulePlan` for each rule."""

    schema_version: int = 1
    runs: list[RunSummary]
    confidence_level: float
    method: str
    power: float
    rules: list[RulePlan]


def plan_rule(advisor: Advisor, effect: float | None) -> RulePlan:
    """The advisor's figures with their sentences."""
    rule, needs, smallest = advisor.rule, advisor.needs(effect), advisor.detectable()
    return RulePlan(
        rule=rule.id,
        metric=rule.metric,
        kind=rule.kind,
        unit=needs.unit,
        have=needs.have,
        effect=needs.truth,
        cases_needed=needs.cases,
        obstacle=needs.obstacle,
        detectable=smallest,
        advice=advice.advise(needs, rule, advisor.evidence, advisor.goal),
        detectable_advice=advice.detectable(advisor, needs, smallest),
    )
