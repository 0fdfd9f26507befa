"""`rank`: which of several systems could be the best, and which of those is cheapest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from oloproof_core.api.many import (
    Many,
    criteria_in,
    criterion_named,
    judge_of,
    read_many,
    settings,
    told_apart,
)
from oloproof_core.errors import OloproofError, quote_name, suggest
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.pairing.lineup import Lined, Lineup, Suite
from oloproof_core.policy.rule import Amount, check_amount
from oloproof_core.policy.settings import Policy, PolicyLike
from oloproof_core.report.ranking import Cost, Entrant, Ranking, cost_of, rank_entrants
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.store.runs import StoreLike
from oloproof_core.wording.overview import input_notes, twins


def rank(
    systems: Many,
    *,
    metric: str | None = None,
    margin: float | str | None = None,
    cost: str | None = None,
    baseline: str | None = None,
    policy: PolicyLike | None = None,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    store: StoreLike | None = None,
    select: Sequence[str] = (),
    importer: str | None = None,
    options: ImportOptions | None = None,
) -> Ranking:
    """Rank systems on one criterion. Nothing is written.

    `systems` is a list of inputs, a dict of them by name, or one table of several systems.
    `cost` names an amount, and `baseline` a system. Only a policy's settings are used.
    """
    policy = settings(policy)
    runs = read_many(
        systems,
        metrics=[] if metric is None else [metric],
        amounts=[] if cost is None else [cost],
        policy=policy,
        select=select,
        store=store,
        importer=importer,
        options=options,
    )
    runs = _with_distinct_names(told_apart(runs))
    if len(runs) < 2:
        raise OloproofError(
            f"a ranking needs two systems or more. Give a file for each, or name the column that "
            f"tells them apart with {option('system', 'KEY')}."
        )
    suite = Suite(runs)
    name = _only_criterion(runs) if metric is None else criterion_named(metric, runs)
    for run in runs:
        if name not in run.criteria:
            why = run.left_out.get(name, "Score it, or leave this system out.")
            raise OloproofError(f"{run.origin}: it has no {quote_name(name)}. {why}")
    lined = _line_up(suite, name, policy)
    cost = None if cost is None else criterion_named(cost, runs)
    costs = [None] * len(runs) if cost is None else _costs(suite, cost, policy)
    return rank_entrants(
        lined.criterion,
        [
            Entrant(run.name, run.id, sample, spent)
            for run, sample, spent in zip(runs, lined.samples, costs, strict=True)
        ],
        policy,
        margin=None if margin is None else checked_margin(margin, lined.criterion),
        baseline=baseline,
        cost=cost,
        judges=[judge_of(lined.criterion, Histories.read(judges), policy)],
        notes=[*twins(runs), *input_notes(runs, policy, suite.case_ids)],
    )


def checked_margin(margin: float | str, criterion: Criterion) -> float:
    """A margin as a policy would take it: a number, or a percentage such as `5%`."""
    try:
        amount: float = TypeAdapter(Amount).validate_python(margin)
    except ValidationError:
        amount = -1
    if not 0 <= amount < criterion.width:
        raise OloproofError(
            f"{option('margin')} must be at least 0, and less than the width of the scale. "
            "For 5 points of a pass rate, write 0.05 or 5%."
        )
    check_amount(amount, criterion, change=True)
    return float(amount)


def _with_distinct_names(runs: Sequence[Run]) -> list[Run]:
    """Stored runs of one name, such as a history's, are known by their ids too."""
    names = Counter(run.name for run in runs)
    runs = [replace(r, name=f"{r.name} ({r.id})") if names[r.name] > 1 else r for r in runs]
    for name, times in Counter(run.name for run in runs).items():
        if times > 1:
            raise OloproofError(f"{quote_name(name)} is given twice. Give each system once.")
    return runs


def _only_criterion(runs: Sequence[Run]) -> str:
    """Amounts come along with most scores, so they are ranked only on request or when alone."""
    scores = {n for run in runs for n, found in run.criteria.items() if found.kind != "amount"}
    if len(names := scores or set(criteria_in(runs))) > 1:
        raise OloproofError(
            f"a ranking is on one criterion. Pick it with {option('metric', 'NAME')}. "
            + suggest("", names)
        )
    return names.pop()


def _line_up(suite: Suite, name: str, policy: Policy) -> Lined:
    lineup = Lineup(suite, name, policy)
    for placed in suite.runs:
        if name in placed.run.criteria:
            lineup.admit(placed)
    return lineup.lined()


def _costs(suite: Suite, name: str, policy: Policy) -> list[Cost | None]:
    lined = _line_up(suite, name, policy)
    if lined.criterion.kind != "amount" or lined.criterion.better == "higher":
        raise OloproofError(
            f"{option('cost')} takes an amount of which less is better, and {quote_name(name)} is "
            "not one. In a scores file, an amount has score_min 0 and score_max inf."
        )
    costs = (cost_of(sample, lined.criterion) for sample in lined.samples)
    return [next(costs) if name in run.criteria else None for run, _ in suite.runs]
