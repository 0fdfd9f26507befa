"""`no_regression`: these cases did no worse than run-to-run noise explains."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from oloproof_core import Evidence, Rule, Ruling, hookimpl
from oloproof_core.kit import Estimate, Kind, Sample
from oloproof_core.wording import Units
from oloproof_plugins.rules._permutation import chance_of_so_low


class NoRegression(Rule):
    """It did not get worse on these cases.

    Fails on a drop that chance does not explain. It asks nothing about unseen cases, so it suits a
    small suite.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score")
    shares_alpha: ClassVar[bool] = True

    def decide(self, evidence: Evidence) -> Ruling:
        sample, allowed = evidence.tries(), (1 - evidence.level) / 2
        chance = chance_of_so_low(sample)
        if chance <= allowed:
            return Ruling.failed("drop_beyond_noise", _drop(evidence, chance), chance=chance)
        if not sample.complete.all() and chance_of_so_low(sample.extremes()[0], allowed) <= allowed:
            why = "It would fail if the missing tries went badly. Score them."
            return Ruling.undecided("missing_could_change_outcome", why, chance=chance)
        if sample.clusters is not None and chance_of_so_low(sample, allowed, pad=True) <= allowed:
            why = (
                "These cases may have got worse, but the cases of a cluster have different numbers "
                "of tries, so the test could not use them all. Give them the same number."
            )
            return Ruling.undecided("missing_could_change_outcome", why, chance=chance)
        if (lost := _all_lost(sample)) and chance_of_so_low(lost, allowed) > allowed:
            why = "It could not fail even if every try did. Add cases, or run each more often."
            return Ruling.undecided("too_few_cases_to_fail", why, chance=chance)
        hidden = max(-_interval(evidence).lower, 0)
        size = Units.of(evidence.criterion, change=True).amount(hidden).removeprefix("+")
        why = "No drop beyond run-to-run noise is shown."
        why += f" That is no proof: a drop of up to {size} could still hide." * (hidden > 0)
        return Ruling.passed("no_drop_shown", why, chance=chance, could_hide=hidden)


def _interval(evidence: Evidence) -> Estimate:
    """It only describes, so the rule stays exact under a method with no guarantee."""
    return replace(evidence, needs_guarantee=False).interval()


def _all_lost(sample: Sample) -> Sample | None:
    """The sample if every candidate try were the worst; None if the baseline's all are."""
    if not (sample.sides[0].values > sample.low).any():
        return None
    worst = np.full(len(sample.candidate.values), sample.low)
    return replace(sample, candidate=replace(sample.candidate, values=worst))


def _drop(evidence: Evidence, chance: float) -> str:
    often = f"{100 * chance:.2g}%" if chance >= 1e-4 else "under 0.01%"
    why = f"These cases got worse: noise alone would bring such a drop {often} of the time."
    if _interval(evidence).upper >= 0:
        why += (
            " The interval still includes zero because it also allows for cases that you did not "
            "run. This rule asks only about the ones that you did."
        )
    return why


@hookimpl
def oloproof_rule() -> type[Rule]:
    return NoRegression
