"""`next_cases`: which cases a candidate should run next, under a policy with stages."""

from collections.abc import Sequence

import numpy as np

from oloproof_core.api.inputs import Side, read_runs
from oloproof_core.errors import OloproofError
from oloproof_core.gate.context import Context
from oloproof_core.gate.decide import decide, is_settled
from oloproof_core.interface import option
from oloproof_core.judges.file import DEFAULT_JUDGES, JudgesFile
from oloproof_core.judges.history import Histories
from oloproof_core.pairing.align import Pairing
from oloproof_core.policy.settings import Policy, PolicyLike, load_policies
from oloproof_core.scores.hashes import is_hashed_id
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.run import Run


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
    for settings in policies:
        if not settings.stages:
            raise settings.error((), "it has no stages. Add such as `stages: [60, 125, 250]`.")
    check_stages(policies, runs * 2, attempt)
    if any(map(is_hashed_id, runs[0].case_ids)):
        raise OloproofError(
            f"{runs[0].origin}: it has hashed ids, which no harness could run. Name the cases, or "
            f"pick their id with {option('case_id', 'KEY')}."
        )
    if len(runs) == 1:
        pairings = [
            Pairing(runs, settings.model_copy(update={"rules": (), "metrics": {}}))
            for settings in policies
        ]
    else:
        histories = Histories.read(judges)
        contexts = [Context(runs, settings, histories, attempt) for settings in policies]
        verdicts = [verdict for context in contexts for verdict in decide(context)]
        open_contexts = {verdict.context for verdict in verdicts if verdict.awaits_cases}
        if is_settled(verdicts):
            # A batch that was cut short is finished first, unless a rule has already failed.
            failed = any(verdict.blocks and verdict.alone.state == "FAIL" for verdict in verdicts)
            undecided = (v.context for v in verdicts if v.alone.state == "INSUFFICIENT_EVIDENCE")
            open_contexts = set() if failed else set(undecided)
        pairings = [context.pairing for context in contexts if context in open_contexts]
    return list(dict.fromkeys(case for pairing in pairings for case in _next(pairing, attempt)))


def check_stages(policies: Sequence[Policy], runs: Sequence[Run], attempt: str | None) -> None:
    """Stages need an attempt and two runs, and an attempt needs stages."""
    staged = next((policy for policy in policies if policy.stages), None)
    if staged is None and attempt is not None:
        raise OloproofError(f"{option('attempt')} is for a policy with `stages`. Leave it out.")
    if staged and not (attempt or "").strip():
        problem = f"stages need {option('attempt', 'ID')}, such as the commit, to set their order."
        raise staged.error(("stages",), problem)
    if staged and len(runs) == 1:
        raise staged.error(("stages",), "stages need a baseline and a candidate.")


def _next(pairing: Pairing, attempt: str) -> list[str]:
    """The rest of a stage that was barely begun, or else the next one.

    A few cases that never come back, because they crash, must not keep a loop going for ever.
    """
    stages = pairing.stages(attempt)
    done = np.zeros(len(pairing.case_ids), bool)
    if len(pairing.runs) == 2:
        done = pairing.case_ids.is_in(pairing.runs[1].case_ids.implode()).to_numpy()
    barely_begun = done[stages.of_case == stages.reached].mean() <= 0.5
    target = stages.reached + (not barely_begun)
    if target > stages.last:
        return []
    return pairing.case_ids.filter(
        (stages.of_case >= 0) & (stages.of_case <= target) & ~done
    ).to_list()
