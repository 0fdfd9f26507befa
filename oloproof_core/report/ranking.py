"""The typed result of ranking systems, and how it is made from each system's sample."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core._util.progress import PROGRESS
from oloproof_core.errors import OloproofError, quote_name, suggest
from oloproof_core.gate.statistic import usual_statistic
from oloproof_core.interface import option
from oloproof_core.policy.direction import direction
from oloproof_core.policy.settings import Policy
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.measures import bounded, finite
from oloproof_core.report.overview import Overview, Scaled
from oloproof_core.report.results import Bounded
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.ranking import Contest
from oloproof_core.stats.tries import Sample
from oloproof_core.wording.figures import Units


class Cost(Model):
    """What a system spends on a case."""

    mean: float
    missing: int = Field(description="Cases without the amount, each taken as its dearest case.")
    text: str


class RankedSystem(Bounded):
    """One system. Its interval is its own; every claim comes from comparing pairs case by case."""

    name: str
    id: str
    could_be_best: bool = Field(description="No other system is shown to beat it.")
    within_margin: bool | None = Field(description="Shown to be, of every other. None if unasked.")
    beats_baseline: bool | None = Field(description="None for the baseline, or without one.")
    against_baseline: Bounded | None
    beaten_by: list[str]
    scored: int
    missing: int
    incomplete: int = Field(description="Scored cases that lack a try.")
    cost: Cost | None
    on_frontier: bool | None = Field(description="No other has both a better estimate and cost.")


class Ranking(Scaled, Overview):
    """What `rank` returns."""

    noun: ClassVar[str] = "ranking"

    result: Literal["ranking"] = "ranking"
    metric: str
    pair_level: float = Field(description="Of each comparison of two systems.")
    cases: int
    clusters: int | None
    margin: float | None
    baseline: str | None
    cost: str | None = Field(description="The amount that `cheapest` goes by.")
    cheapest: str | None = Field(
        description="Of those within the margin, or without one, of those that could be the best."
    )
    systems: list[RankedSystem] = Field(description="The best estimate first.")

    def system(self, name: str) -> RankedSystem:
        """The figures of one system."""
        return {system.name: system for system in self.systems}[name]


class Entrant(NamedTuple):
    """A system to rank. Every entrant's sample is of the same cases, and has no baseline."""

    name: str
    id: str
    sample: Sample
    cost: Cost | None = None


def rank_entrants(
    criterion: Criterion,
    entrants: Sequence[Entrant],
    policy: Policy,
    *,
    margin: float | None = None,
    baseline: str | None = None,
    cost: str | None = None,
    judges: Sequence[JudgeStanding] = (),
    notes: Sequence[str] = (),
) -> Ranking:
    """Rank systems with distinct names, by the policy's level and method."""
    names, better = [entrant.name for entrant in entrants], direction(criterion)
    if better is None:
        raise OloproofError(
            f"nothing says which way is better for {quote_name(criterion.name)}. Give the files a "
            f"`better` column, or a {option('policy')} with `metrics: {{NAME: {{better: lower}}}}`."
        )
    if baseline is not None and baseline not in names:
        raise OloproofError(
            f"no system is named {quote_name(baseline)}. {suggest(baseline, names)}"
        )
    method, first = Method(policy.interval), entrants[0].sample
    contest = Contest(
        [entrant.sample for entrant in entrants],
        partial(usual_statistic, criterion),
        method,
        policy.confidence_level,
        lower_is_better=better == "lower",
    )
    frontier, systems = _frontier(contest, entrants), []
    for place, index in enumerate(contest.order, 1):
        PROGRESS.info("Comparing system %d of %d...", place, len(entrants))
        entrant, own = entrants[index], contest.own[index]
        change = beats = None
        if baseline not in (None, entrant.name):
            rival = names.index(baseline)
            shown = contest.change(rival, index).bounded(method, contest.level)
            change = Bounded(**bounded(shown, Units.of(criterion, change=True)))
            beats = contest.ahead(index, rival)
        beaten_by = [names[rival] for rival in contest.beaten_by(index)]
        systems.append(
            RankedSystem(
                name=entrant.name,
                id=entrant.id,
                **bounded(own.bounded(method, policy.confidence_level), Units.of(criterion, False)),
                could_be_best=not beaten_by,
                within_margin=None if margin is None else contest.within(index, margin),
                beats_baseline=beats,
                against_baseline=change,
                beaten_by=beaten_by,
                scored=int(own.known.sum()),
                missing=int((~own.known).sum()),
                incomplete=int((own.known & ~entrant.sample.complete).sum()),
                cost=entrant.cost,
                on_frontier=index in frontier if entrant.cost else None,
            )
        )
    good_enough = {
        system.name: system.cost.mean
        for index, system in zip(contest.order, systems, strict=True)
        if system.cost
        and system.scored
        and (system.could_be_best if margin is None else system.within_margin)
        # Cases that crashed are cheap, and must not be what keeps a system in the running.
        and (margin is not None or contest.holds_at_worst(index))
    }
    return Ranking(
        metric=criterion.name,
        kind=criterion.kind,
        score_min=criterion.low,
        score_max=finite(criterion.high),
        better=better,
        confidence_level=policy.confidence_level,
        pair_level=contest.level,
        method=method.plugin.name,
        guaranteed=contest.own[0].interval(method, policy.confidence_level).guaranteed,
        cases=len(first.cases),
        clusters=None if first.clusters is None else first.units,
        margin=margin,
        baseline=baseline,
        cost=cost,
        cheapest=min(good_enough, key=good_enough.__getitem__, default=None),
        systems=systems,
        judges=list(judges),
        notes=list(notes),
    )


def cost_of(sample: Sample, amount: Criterion) -> Cost | None:
    """The mean over cases, which is what the bill goes by. None if no case has the amount."""
    tries = sample.candidate
    if not sample.known.any():
        return None
    # An amount has no worst value, and leaving a case out would favour a system that timed out.
    filled = tries.filled(float(np.nanmax(tries.values)))
    mean = float(filled.mean(filled.values, 0, 0).values.mean())
    text = Units.of(amount, change=False).amount(mean)
    return Cost(mean=mean, missing=int((~sample.complete).sum()), text=text)


def _frontier(contest: Contest, entrants: Sequence[Entrant]) -> set[int]:
    """Those that no other matches in both estimate and cost while beating them in one."""
    estimates = [own.estimate for own in contest.own]
    ordered = [estimates[index] for index in contest.order]
    points = {
        index: (ordered.index(estimates[index]), entrant.cost.mean)
        for index, entrant in enumerate(entrants)
        if entrant.cost and estimates[index] is not None
    }
    return {
        index
        for index, own in points.items()
        if not any(p != own and p[0] <= own[0] and p[1] <= own[1] for p in points.values())
    }
