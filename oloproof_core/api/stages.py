"""`next_cases`: which cases a candidate should run next, under a policy with stages."""

from collections.abc import Sequence

import numpy as np

from oloproof_core.api.inputs import Side, read_runs
from oloproof_core.errors import OloproofError
from oloproof_core.gate.context import Context
from oloproof_core.gate.decide import decide, has_failed
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.pairing.align import Pairing, suite
from oloproof_core.policy.settings import PolicyLike, check_attempt, load_policies
from oloproof_core.scores.hashes import is_hashed_id
from oloproof_core.scores.imported import ImportOptions

_LONG_STRETCH = 10


def next_cases(
    baseline: Side,
    candidate: Side | None = None,
    *,
    policy: PolicyLike | Sequence[PolicyLike],
    attempt: str,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
) -> list[str]:
    """The ids to run next. There are none once the gate is settled or the suite is spent.

    `candidate` holds the cases run so far, and is left out at the start.
    """
    policies = load_policies(policy)
    runs = read_runs(
        baseline, candidate, importer=importer, options=options, select=select, policy=policies
    )
    if not any(settings.stages for settings in policies):
        raise policies[0].error((), "it has no stages. Add such as `stages: [60, 125, 250]`.")
    check_attempt(policies, attempt)
    if any(map(is_hashed_id, runs[0].case_ids)):
        raise OloproofError(
            f"{runs[0].origin}: it has hashed ids, which no harness could run. Name the cases, or "
            f"pick their id with {option('case_id', 'KEY')}."
        )
    if len(runs) == 1:
        pairings = [suite(runs, settings) for settings in policies]
    else:
        histories = Histories.read(judges)
        contexts = [Context(runs, settings, histories, attempt) for settings in policies]
        verdicts = [verdict for context in contexts for verdict in decide(context)]
        if has_failed(verdicts):
            return []
        undecided = {
            verdict.context
            for verdict in verdicts
            if verdict.awaits_cases or verdict.alone.state == "INSUFFICIENT_EVIDENCE"
        }
        pairings = [context.pairing for context in contexts if context in undecided]
    return list(dict.fromkeys(case for pairing in pairings for case in _next(pairing, attempt)))


def _next(pairing: Pairing, attempt: str) -> list[str]:
    """The rest of a stage that was cut short, or else the next one.

    Cases that crash and never come back are scattered through the order. Only a long stretch at
    its end was not asked for, and asking for the others again could go on for ever.
    """
    stages = pairing.stages(attempt)
    done = np.zeros(len(pairing.case_ids), bool)
    if len(pairing.runs) == 2:
        done = pairing.case_ids.is_in(pairing.runs[1].case_ids.implode()).to_numpy()
    cut_short = stages.untried >= _LONG_STRETCH or not done.any()
    target = stages.reached + (not cut_short)
    if target > stages.last:
        return []
    return pairing.case_ids.filter(
        (stages.of_case >= 0) & (stages.of_case <= target) & ~done
    ).to_list()
