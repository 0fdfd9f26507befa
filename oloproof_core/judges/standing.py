"""Where a judge stands under a policy's bars, recomputed from the record."""

from collections.abc import Mapping, Sequence

from oloproof_core.errors import counted
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import Grounds, Histories, History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.suggestions import HasId, next_commands
from oloproof_core.policy.settings import Policy
from oloproof_core.report.judge_results import JudgeStanding, Measurement, Status, checked_runs
from oloproof_core.scores.run import Better, Criterion

_Verdict = tuple[Status, Measurement | None, Sequence[Sampled]]


def standing(
    criterion: Criterion,
    histories: Histories,
    policy: Policy,
    runs: Sequence[HasId],
    criteria: Mapping[str, Criterion],
) -> JudgeStanding:
    evaluator = Evaluator.of(criterion)
    history = histories[evaluator]
    status, measured, samples = _status(history, policy, criterion.better, criterion.deterministic)
    act = history.retirement or (
        history.validation.attempt if history.validation else history.attempt
    )
    checked_on = checked_runs(samples)
    on = " and ".join(run.name for run in checked_on[-4:])
    signed = f"by {act.by} on {act.at:%Y-%m-%d}" if act else ""
    found = f"On {on}, it {measured.summary}." if measured else ""
    why = " ".join([found, *measured.shortfalls, measured.advice or ""]) if measured else ""
    labels = counted(len(history.votes), "label")
    tried = " The last attempt failed, and labels were added since." * bool(history.looks)
    summary = {
        "deterministic": "Scored by code, so it needs no validation.",
        "unchecked": "Not checked against people.",
        "labelled": f"Not validated yet, though it has {labels}.{tried}",
        "validated": f"Validated {signed}. {found}",
        "not_validated": f"Not validated. {why}",
        "withdrawn": f"No longer validated, given later labels. {why}",
        "below_policy_bar": f"Validated {signed}, but not to this policy's bar. {why}",
        "retired": f"Retired {signed}, until someone validates it again.",
    }[status].strip()
    commands = []
    if status not in ("deterministic", "validated", "retired"):
        untried = status == "below_policy_bar" and len(samples) < len(history.samples)
        in_the_way = None if untried or not measured or measured.passes else measured
        commands = next_commands(criterion, criteria, histories, runs, in_the_way)
    return JudgeStanding(
        evaluator=evaluator.id,
        criterion=criterion.name,
        kind=criterion.kind,
        judges=[str(judge) for judge in criterion.judges if any(judge)],
        status=status,
        summary=summary,
        labels=len(history.votes),
        checked_on=checked_on,
        by=act.by if act else None,
        at=act.at if act else None,
        measurement=measured,
        commands=commands,
    )


def _status(
    history: History, policy: Policy, better: Better | None, deterministic: bool
) -> _Verdict:
    if history.retirement:
        return "retired", None, ()
    if deterministic:
        return "deterministic", None, ()
    if not history.samples:
        return "unchecked", None, ()
    if history.validation:
        return _recomputed(history, history.validation, policy, better)
    # Figures on labels that no attempt has paid for would be a free look.
    if history.attempt is None or history.labelled_since_attempt:
        return "labelled", None, ()
    last = history.attempt
    measured = measure(history, history.samples, last.bars, last.better, history.looks)
    return "not_validated", measured, history.samples


def _recomputed(
    history: History, grounds: Grounds, policy: Policy, better: Better | None
) -> _Verdict:
    """Later labels can undo a validation, but only an attempt, which spends a look, earns one."""
    attempt, settled, bars = grounds.attempt, history.settled_samples, bars_of(policy)
    looks = [(grounds.samples, grounds.look)]
    if len(settled) > len(grounds.samples):
        looks.append((settled, history.looks))
    for samples, look in looks:
        measured = measure(history, samples, bars, better, look)
        if not measured.passes:
            stands = measure(history, samples, attempt.bars, attempt.better, look).passes
            return "below_policy_bar" if stands else "withdrawn", measured, samples
    return "validated", measured, settled
