"""`trend`: whether runs in order have drifted from the first."""

import os
from collections.abc import Sequence

from oloproof_core._util.progress import PROGRESS
from oloproof_core.api.many import (
    Many,
    criteria_in,
    criterion_named,
    judge_of,
    read_many,
    settings,
    told_apart,
)
from oloproof_core.errors import OloproofError
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.pairing.lineup import Suite
from oloproof_core.policy.settings import PolicyLike
from oloproof_core.report.trend import Trend, TrendRun
from oloproof_core.report.trend_points import Follower
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.run import Run
from oloproof_core.stats.intervals import Method
from oloproof_core.store.runs import RunStore, StoreLike
from oloproof_core.wording.overview import input_notes, not_followed


def trend(
    runs: Many,
    *,
    metric: str | Sequence[str] = (),
    policy: PolicyLike | None = None,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    store: StoreLike | None = None,
    select: Sequence[str] = (),
    importer: str | None = None,
    options: ImportOptions | None = None,
) -> Trend:
    """Compare each run with the first, on every criterion or on those named. Nothing is written.

    `runs` is a list of inputs, oldest first, a dict of them by name, or a stored name for its
    whole history. Only a policy's settings are used.
    """
    asked = [metric] if isinstance(metric, str) else metric
    policy = settings(policy)
    ordered = told_apart(
        read_many(
            _history(runs, store) or runs,
            metrics=asked,
            policy=policy,
            select=select,
            store=store,
            importer=importer,
            options=options,
        )
    )
    if len(ordered) < 2:
        raise OloproofError(
            "a trend needs two runs or more. Give them oldest first, or give a stored name. Each "
            f"import of one file with {option('names')} adds to that name's history."
        )
    suite = Suite(ordered)
    names = list(dict.fromkeys(criterion_named(name, ordered) for name in asked))
    scored = [{name for name, c in run.criteria.items() if c.judges} for run in ordered]
    rare = [n for n in names or criteria_in(ordered) if sum(n in own for own in scored) < 2]
    if not (names := [name for name in names or criteria_in(ordered) if name not in rare]):
        raise OloproofError("no criterion to follow is scored in two runs. Name them alike in all.")
    method, histories = Method(policy.interval), Histories.read(judges)
    metrics, standings, guaranteed = [], [], True
    for name in names:
        follower = Follower(suite, name, policy, method)
        metrics.append(follower.describe())
        standings += [judge_of(one, histories, policy) for one in dict.fromkeys(follower.criteria)]
        guaranteed &= follower.guaranteed
    return Trend(
        confidence_level=policy.confidence_level,
        method=method.plugin.name,
        guaranteed=guaranteed,
        runs=[TrendRun(id=run.id, name=run.name) for run in ordered],
        metrics=metrics,
        judges=standings,
        notes=[*not_followed(rare), *input_notes(ordered, policy, suite.case_ids)],
    )


def _history(given: Many, store: StoreLike | None) -> list[Run]:
    """The imports under a name, if that is all that was given."""
    name = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    if not isinstance(name, str) or os.path.isfile(name):  # noqa: PTH113 (A name may be any text.)
        return []
    stored, runs = RunStore.of(store), []
    for number, info in enumerate(history := stored.history(name), 1):
        PROGRESS.info("Loading run %d of %d...", number, len(history))
        runs.append(stored.load(info))
    return runs
