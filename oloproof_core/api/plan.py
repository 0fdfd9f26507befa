"""`plan`: how many cases, or tries, each rule needs."""

import numpy as np
import polars as pl

from oloproof_core.api.inputs import Side, read_runs
from oloproof_core.errors import OloproofError
from oloproof_core.gate.context import Context
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.policy.rule import EVERY_METRIC, parse_amount
from oloproof_core.policy.settings import Policy, PolicyLike, check_attempt, load_policy
from oloproof_core.report.plan import Plan, Wishes, build_plan
from oloproof_core.scores.run import Run
from oloproof_core.stats.sample_size import DEFAULT_POWER

_STAND_IN_CASES = 2000
_MOST_CASES = 100_000
_NEED_A_PILOT = ("cases", "where", "by", "tries", "quantile")


def plan(
    baseline: Side | None = None,
    candidate: Side | None = None,
    *,
    policy: PolicyLike,
    effect: float | str | None = None,
    power: float | str = DEFAULT_POWER,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    cases: int | None = None,
    pass_rate: float | str | None = None,
    attempt: str | None = None,
) -> Plan:
    """For each rule, the fresh sample that passes with this power, and what today's can detect.

    `effect` is the true gain to assume in place of the observed one, in the metric's units and
    positive when better. For a run rule it is the distance past the threshold. A rule that only
    looks for a drop gets the tries that catch one of that size.
    With no pilot, give `cases` and `pass_rate`. `attempt` is for a pilot that stopped at a stage.
    """
    power, settings = _share("power", power), load_policy(policy)
    effect = None if effect is None else _amount("effect", effect)
    if baseline is not None and cases is None and pass_rate is None:
        runs = read_runs(baseline, candidate, policy=settings)
    elif baseline is None and candidate is None and cases is not None and pass_rate is not None:
        if not 1 <= cases <= _MOST_CASES:
            raise OloproofError(f"{option('cases')} must be from 1 to {_MOST_CASES:,}.")
        runs = _stand_ins(settings, cases, _share("pass_rate", pass_rate))
    else:
        raise OloproofError(
            f"give a pilot's runs, or else both {option('cases')} and {option('pass_rate')}."
        )
    if attempt is not None:
        if cases:
            raise OloproofError(f"{option('attempt')} is for a pilot's runs. Leave it out.")
        check_attempt([settings], attempt)
    histories = Histories.read(judges)
    contexts = [Context(runs, settings, histories, attempt)]
    if any(contexts[0].goal(rule) is None for rule in contexts[0].skipped):
        # Tries can be planned from the baseline alone, which then stands on both sides.
        contexts.append(Context(runs * 2, settings, histories))
    widest = max((c.criterion(rule).width for c in contexts for rule in c.rules), default=np.inf)
    if effect is not None and abs(effect) > widest:
        raise OloproofError(
            f"{option('effect')} is wider than the scale. For 5 points of a rate, write 0.05."
        )
    return build_plan(contexts, Wishes(power, effect, cases))


def _stand_ins(policy: Policy, cases: int, rate: float) -> list[Run]:
    """Two runs with that pass rate, which agree on a case no more than chance has it."""
    if policy.cluster_by:
        raise policy.error(("cluster_by",), "planning with clusters needs a pilot's runs.")
    for rule in policy.rules:
        keys = [key for key in _NEED_A_PILOT if getattr(rule, key)]
        if keys := keys + ["basis"] * (rule.basis == "people"):
            raise policy.rule_error(rule, keys[0], "planning this needs a pilot's runs.")
    size = max(cases, _STAND_IN_CASES)
    passes, flips = round(size * rate), round(size * rate * (1 - rate))
    names = {*policy.metrics, *(rule.metric for rule in policy.rules)} - {EVERY_METRIC}
    criteria = pl.DataFrame({"criterion": sorted(names) or ["every_criterion"]})
    sides = [
        pl.DataFrame({"case_id": np.arange(size), "passed": np.roll(np.arange(size) < passes, by)})
        for by in (0, flips)
    ]
    return read_runs(*(side.join(criteria, how="cross") for side in sides))


def _share(name: str, given: float | str) -> float:
    if not 0 < (share := _amount(name, given)) < 1:
        raise OloproofError(f"{option(name)} must be between 0 and 1, such as 0.8.")
    return share


def _amount(name: str, given: float | str) -> float:
    try:
        return parse_amount(given)
    except ValueError as error:
        raise OloproofError(f"{option(name)}: {error}.") from None
