"""`plan`: how many cases each rule needs."""

from oloproof_core.api.inputs import read_runs
from oloproof_core.errors import OloproofError
from oloproof_core.gate.advice import Advisor
from oloproof_core.gate.context import Context
from oloproof_core.interface import option
from oloproof_core.judges.file import DEFAULT_JUDGES, JudgesFile
from oloproof_core.judges.history import Histories
from oloproof_core.policy.rule import parse_amount
from oloproof_core.policy.settings import PolicyLike, load_policy
from oloproof_core.report.build import summaries
from oloproof_core.report.plan import Plan, plan_rule
from oloproof_core.scores.reading import Scores
from oloproof_core.stats.sample_size import DEFAULT_POWER


def plan(
    baseline: Scores,
    candidate: Scores | None = None,
    *,
    policy: PolicyLike,
    effect: float | str | None = None,
    power: float | str = DEFAULT_POWER,
    judges: JudgesFile | None = DEFAULT_JUDGES,
) -> Plan:
    """For each rule, the fresh sample that passes with this power, and what today's can detect.

    `effect` is the true gain to assume in place of the observed one, in the metric's units and
    positive when better. For a run rule it is the distance past the threshold.
    """
    if not 0 < (power := _amount("power", power)) < 1:
        raise OloproofError(f"{option('power')} must be between 0 and 1, such as 0.8.")
    settings = load_policy(policy)
    context = Context(read_runs(baseline, candidate), settings, Histories.read(judges))
    context.check_decidable()
    widest = max(context.criterion(rule).width for rule in context.rules)
    effect = None if effect is None else _amount("effect", effect)
    if effect is not None and abs(effect) > widest:
        raise OloproofError(
            f"{option('effect')} is wider than the scale. For 5 points of a rate, write 0.05."
        )
    return Plan(
        runs=summaries(context.runs),
        confidence_level=settings.confidence_level,
        method=settings.interval,
        power=power,
        rules=[plan_rule(Advisor(context, rule, power), effect) for rule in context.rules],
    )


def _amount(name: str, given: float | str) -> float:
    try:
        return parse_amount(given)
    except ValueError as error:
        raise OloproofError(f"{option(name)}: {error}.") from None
