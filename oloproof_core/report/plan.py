"""The typed result of planning."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.gate.advice import Advisor, Obstacle, Unit
from oloproof_core.gate.context import Context
from oloproof_core.gate.rehearsal import can_rehearse, tries_needed
from oloproof_core.pairing.stages import last_level, suggested_stages
from oloproof_core.policy.rule import Rule
from oloproof_core.report.build import summaries
from oloproof_core.report.results import RunSummary
from oloproof_core.stats.intervals import DEFAULT_METHOD
from oloproof_core.wording import advice
from oloproof_core.wording import plan as words
from oloproof_core.wording.verdicts import statistic_name

_USUAL_DROP = 0.1


class TriesPlan(Model):
    """The tries a side that catch a drop, while an unchanged system seldom fails."""

    drop: float
    if_spread: int | None = Field(description="If every case loses a little.")
    if_broken: int | None = Field(description="If a few cases lose everything.")


class RulePlan(Model):
    """The cases, or tries, that one rule needs."""

    rule: str
    metric: str
    kind: str
    where: dict[str, list[str]] = Field(description="The tags of its cases; its group under `by`.")
    statistic: str | None = Field(description="Such as `p95` or `pass^4`, if the rule names one.")
    unit: Unit
    have: int = Field(description="Today's number of those units.")
    effect: float | None = Field(description="The true change, or value, that the plan assumes.")
    cases_needed: int | None
    obstacle: Obstacle | None = Field(description="Why more cases cannot help.")
    detectable: float | None = Field(
        description="The smallest gain, or distance past a threshold, that today's units can show."
    )
    tries: TriesPlan | None = Field(description="For a rule that compares and has no goal.")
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
    suggested_stages: list[int] = Field(description="Empty if the policy has some, or none suit.")
    notes: list[str]


class Wishes(NamedTuple):
    """What a plan was asked for."""

    power: float
    effect: float | None
    cases: int | None
    """The size of the suite, where the runs only stand in for a pilot."""


def build_plan(contexts: Sequence[Context], wishes: Wishes) -> Plan:
    """A second context has a lone run on both sides, for the rules that compare."""
    first, policy = contexts[0], contexts[0].policy
    units = wishes.cases or max(paired.compared.units for paired in first.paired.values())
    staged = any(size < units for size in policy.stages)
    level = last_level(policy.confidence_level) if staged else policy.confidence_level
    planned = [(first, rule) for rule in first.rules]
    for twice in contexts[1:]:
        planned += [
            (twice, r) for r in twice.rules if r not in first.rules and can_rehearse(twice, r)
        ]
    if not planned:
        first.check_decidable()
    may_stage = not policy.stages and any(rule.compares for rule in policy.rules)
    stages = suggested_stages(units) if may_stage else []

    def notes() -> Iterator[str]:
        done = {rule.id for _, rule in planned}
        if skipped := list(dict.fromkeys(r.id for r in first.skipped if r.id not in done)):
            yield words.needs_both_runs(skipped)
        if wishes.cases:
            yield words.NO_PILOT
        if staged:
            shorter = len(first.runs[-1].case_ids) < len(first.runs[0].case_ids)
            yield words.under_stages(level, partly_run=shorter and not first.stages)
        elif policy.interval == DEFAULT_METHOD and any(rule.cases_needed for rule in rules):
            yield words.fresh_sample(policy.interval)
        if stages:
            waiting = dict.fromkeys(rule.id for rule in policy.rules if not rule.passes_early)
            yield words.try_stages(stages, list(waiting))

    rules = [_plan_rule(context, rule, level, wishes) for context, rule in planned]
    return Plan(
        runs=[] if wishes.cases else summaries(first.runs),
        confidence_level=policy.confidence_level,
        method=policy.interval,
        power=wishes.power,
        rules=rules,
        suggested_stages=stages,
        notes=list(notes()),
    )


def _plan_rule(context: Context, rule: Rule, level: float, wishes: Wishes) -> RulePlan:
    advisor = Advisor(context, rule, wishes.power, level=level, have=wishes.cases)
    evidence, (power, effect, cases) = advisor.evidence, wishes
    # Stand-in runs estimate nothing, so no change is an assumption too.
    needs = advisor.needs(0.0 if cases and rule.compares and effect is None else effect)
    text, tries = advice.advise(needs, rule, evidence, advisor.goal), None
    unplannable = advisor.goal is not None and needs.obstacle == "no_goal"
    smallest = None if unplannable else advisor.detectable()
    if unplannable:
        text = words.NO_PLAN_FOR_STATISTIC
    elif can_rehearse(context, rule):
        drop = abs(effect or _USUAL_DROP * evidence.criterion.width)
        found = tries_needed(context, rule, evidence, drop=drop, power=power, cases=cases)
        tries = TriesPlan(drop=found.drop, if_spread=found.spread, if_broken=found.broken)
        guessed = not (found.knows_noise or cases)
        size = cases or evidence.scored
        text = words.tries_advice(found, evidence.criterion, size, power, guessed=guessed)
    return RulePlan(
        rule=rule.id,
        metric=rule.metric,
        kind=rule.kind,
        where={tag: list(values) for tag, values in rule.where.items()},
        statistic=statistic_name(rule),
        unit=needs.unit,
        have=needs.have,
        effect=needs.truth,
        cases_needed=needs.cases,
        obstacle=needs.obstacle,
        detectable=smallest,
        tries=tries,
        advice=text,
        detectable_advice=None if unplannable else advice.detectable(advisor, needs, smallest),
    )
