"""The sentences of a plan, beyond the advice that a report gives too."""

from collections.abc import Sequence

from oloproof_core.errors import counted
from oloproof_core.gate.rehearsal import TriesNeeded
from oloproof_core.interface import option
from oloproof_core.scores.run import Criterion
from oloproof_core.wording.figures import Units

NO_PILOT = (
    "With no pilot, every case is taken to be as flaky as that pass rate allows. Most suites are "
    "steadier, and need less. Plan again from two real runs."
)
NO_PLAN_FOR_STATISTIC = (
    "The change in a quantile cannot be planned. It needs many more cases than a limit on the "
    "candidate's own quantile does."
)


def tries_advice(
    found: TriesNeeded, criterion: Criterion, cases: int, power: float, *, guessed: bool
) -> str:
    """The tries that catch a drop of each shape, or why none do."""
    if found.drop <= 0:
        return "The baseline has nothing to lose, so there is no drop to catch."
    size = Units.of(criterion, change=True).amount(found.drop).removeprefix("+")
    aim = f"a loss of {size} on {counted(cases, 'case')} {100 * power:.10g}% of the time"
    most = _tries(found.most_tried)
    if found.too_noisy:
        text = f"Even with {most} a side, noise would often fail an unchanged system. Loosen it."
    elif not (found.spread or found.broken):
        text = f"Even {most} a side would not catch {aim}. Add cases, or tighten the rule."
    elif found.spread == found.broken:
        text = f"To catch {aim}, run {_tries(found.spread)} a side."
    else:
        shapes = {
            "a few cases break outright": found.broken,
            "every case slips a little": found.spread,
        }
        runs = ", or ".join(f"{_tries(k)} a side if {how}" for how, k in shapes.items() if k)
        text = f"To catch {aim}, run {runs}."
        text += "".join(f" It may miss one where {how}." for how, k in shapes.items() if not k)
    if guessed:
        text += " That takes every case to be flaky; a second run would show if fewer tries do."
    return text


def needs_both_runs(rules: Sequence[str]) -> str:
    """For rules that a single run cannot plan."""
    return f"Not planned, for want of a candidate: {', '.join(rules)}."


def fresh_sample(method: str) -> str:
    """Why a planned sample is not a top-up."""
    return (
        f"Draw the sample afresh: topping up an undecided one and looking again doubles {method}'s "
        "false passes. To keep adding cases, set `stages` from the start."
    )


def try_stages(stages: Sequence[int], waiting: Sequence[str]) -> str:
    """Stages that suit the suite, and the rules that keep a pass waiting."""
    text = f"To stop paying for cases once the verdict is in, set `stages: {list(stages)}`."
    if waiting:
        text += f" It could only fail early, since these need every case: {', '.join(waiting)}."
    return text


def under_stages(level: float, *, partly_run: bool) -> str:
    """What the figures mean for a policy with stages."""
    text = (
        f"These figures are for the last stage, whose level is {100 * level:.10g}%. "
        "A clear result settles sooner."
    )
    if partly_run:
        text += f" If the candidate stopped at a stage, give its {option('attempt', 'ID')}."
    return text


def _tries(count: int | None) -> str:
    return counted(count or 0, "try", "tries")
