"""Finds the cases that two runs graded against different rubrics or checks."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from oloproof_core.errors import FAULTS_LISTED, quote, quote_name, refusal
from oloproof_core.pairing.instruments import mismatch
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.hashes import HASHED, HASHED_CHECKS
from oloproof_core.scores.run import Run

_RUBRIC_CHANGED = (
    "a rubric or grading prompt changed, and a reworded rubric is another judge. Score the "
    "baseline again: grade its answers with the candidate's rubrics, and compare that export."
)
_CHECKS_CHANGED = (
    "a check, an expected answer or a grading step was added, removed or edited, so the scores "
    "could move though no answer did. Score the baseline again with the candidate's checks, and "
    "compare that export. Or list these cases under `exclude` in the policy, or put the rule on "
    "a criterion whose checks are the same."
)


def check_same_rubrics(
    runs: Sequence[Run],
    criteria: Iterable[str],
    excluded: Sequence[str] = (),
    policy: Policy | None = None,
) -> None:
    """Refuse runs in which a case's rubric or checks changed.

    The `excluded` cases may change, and so may those that the `policy` excludes from one metric.
    """
    names, metrics = list(criteria), policy.metrics if policy else {}
    spared = {(name, case) for name, metric in metrics.items() for case in metric.exclude}
    for part, problem, fault in [
        (HASHED, _RUBRIC_CHANGED, "another rubric"),
        (HASHED_CHECKS, _CHECKS_CHANGED, "other checks"),
    ]:
        found = _changed(runs, names, excluded, part)
        if changed := [each for each in found if each not in spared]:
            faults = [
                f"case {quote(case)} of {quote_name(criterion)} has {fault}."
                for criterion, case in changed[:FAULTS_LISTED]
            ]
            raise mismatch(runs, f"{problem}\n{refusal(faults, len(changed))}")


def criteria_to_compare(runs: Sequence[Run], policy: Policy) -> set[str]:
    """The criteria that every run has, less those that may be set aside for a change of checks.

    One stays, and so is refused, if a rule compares it, its rubric changed too, or none is left.
    """
    shared = runs[0].criteria.keys() & runs[-1].criteria.keys()
    unruled = shared - {rule.metric for rule in policy.rules if rule.compares}
    aside = {name for name, _ in _changed(runs, list(unruled), policy.exclude, HASHED_CHECKS)}
    aside -= {name for name, _ in _changed(runs, list(aside), policy.exclude, HASHED)}
    return shared if aside == shared and not policy.rules else shared - aside


def _changed(
    runs: Sequence[Run], criteria: list[str], excluded: Sequence[str], part: str
) -> list[tuple[str, str]]:
    """Each criterion and case whose hash differs. Only one that both runs state can show that."""
    if len(runs) == 1 or not criteria or any(run.rubrics is None for run in runs):
        return []
    first, last = (_hashes_by_case(run, criteria, part) for run in runs)
    return (
        first.join(last, on=["criterion", "case"])
        .filter(~pl.col("case").is_in(list(excluded)), pl.col("hash") != pl.col("hash_right"))
        .select("criterion", "case")
        .sort("criterion", "case")
        .collect()
        .rows()
    )


def _hashes_by_case(run: Run, criteria: list[str], part: str) -> pl.LazyFrame:
    sizes = [len(span) for span in run.spans.values()]
    rows = {
        "criterion": pl.Series(list(run.spans)).gather(np.repeat(np.arange(len(sizes)), sizes)),
        "case": run.case_ids.gather(run.rows.case),
        "hash": run.rubrics,
    }
    # A rubric's hash comes first and the checks' last, and either may be absent.
    pattern = f"^{part}" if part == HASHED else f"{part}$"
    return (
        pl.LazyFrame(rows)
        .filter(pl.col("criterion").is_in(criteria))
        .with_columns(pl.col("hash").str.extract(pattern, 0))
        .drop_nulls("hash")
        .group_by("criterion", "case")
        .agg(pl.col("hash").unique().sort())
    )
