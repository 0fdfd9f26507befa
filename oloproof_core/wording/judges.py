"""What is said of a judge, of a finding against people's labels, and of an import of labels."""

from collections.abc import Sequence

from oloproof_core.errors import counted
from oloproof_core.judges.events import Attempted, Retired
from oloproof_core.judges.finding import Finding, Flaw, Shortfall
from oloproof_core.judges.standing import Standing
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

_FLAWS: dict[Flaw | None, str] = {
    "below_bar": "its measured figure is itself no better than the bar",
    "biased": "its measured bias is itself past the bar",
    "blind": "it passes bad answers as readily as good ones",
    "misses_failures": "it misses too many of the failures",
    "fails_at_best": "it would fall short even if people agreed with it on every blank",
}


def rate(shown: Estimate, bar: float | None = None, *, change: bool = False) -> str:
    """A share with its interval, to enough digits to tell it from its bar."""
    return Units(rate=True, change=change).interval(shown, [bar, bar and -bar])


def finding_summary(found: Finding) -> str:
    """What the judge does, to follow the word "it"."""
    main, cases = rate(found.main, found.bar), counted(found.labels, "case")
    if found.table is None:
        pairs = counted(len(found.outcomes), "pair")
        return f"prefers the answer that people preferred in {main} of {pairs} from {cases}"
    caught, failures = found.table.failures(found.look.better)
    return (
        f"agrees with people on {main} of {cases}, "
        f"and caught {caught:,} of their {counted(failures, 'failure')}"
    )


def shortfalls(found: Finding) -> list[str]:
    """A sentence for each bar that it does not meet."""
    bars = found.look.bars
    sentences: dict[Shortfall, str] = {
        "agreement": f"Its agreement with people could be below the bar of {100 * found.bar:g}%.",
        "bias": "Its pass rate could differ from people's by over "
        f"{100 * (bars.bias or 0):g} points.",
        "chance": "It is not shown to tell good answers from bad better than chance.",
        "failures_caught": f"It caught under {100 * bars.failures_caught:g}% of people's failures"
        + (", taking each blank for one that it missed." if found.blank else "."),
        "concordance": "The chance that it scores a good answer better than a bad one could be "
        f"below the bar of {100 * found.bar:g}% (a coin manages 50%).",
        "no_pairs": "The sample lacks either a good answer or a bad one to compare.",
    }
    return [sentences[shortfall] for shortfall in found.shortfalls]


def remedy(found: Finding) -> str | None:
    """Whether more labels could help."""
    if found.remedy is None:
        return None
    action, flaw, needed, available = found.remedy
    if action == "label_blanks":
        blanks = counted(found.blank, "sampled case")
        return f"{blanks} left blank counted against the judge. Label those first."
    if action == "improve_judge":
        return f"More labels are unlikely to help: {_FLAWS[flaw]}. Improve the judge."
    if needed <= available:
        return f"More labels could help: extend the sample to about {needed:,} cases."
    wanted = f"More labels could help, but it may take about {needed:,} cases"
    if action == "extend_sample":
        return f"{wanted}, and this run has {available:,}."
    return f"{wanted}, and this run's are all labelled. Label a run with more."


def standing_summary(judge: Standing, act: Attempted | Retired | None, runs: Sequence[str]) -> str:
    """Where a judge stands, by whose act, and on the labels of which runs."""
    signed = f"by {act.by} on {act.at:%Y-%m-%d}" if act else ""
    why = ""
    if found := judge.finding:
        measured = f"On {' and '.join(runs[-4:])}, it {finding_summary(found)}."
        why = " ".join([measured, *shortfalls(found), remedy(found) or ""])
    labels = counted(len(judge.history.votes), "label")
    tried = " The last attempt failed, and labels were added since." * bool(judge.history.looks)
    return {
        "deterministic": "Scored by code, so it needs no validation.",
        "unchecked": "Not checked against people.",
        "labelled": f"Not validated yet, though it has {labels}.{tried}",
        "validated": f"Validated {signed}. {why}",
        "not_validated": f"Not validated. {why}",
        "withdrawn": f"No longer validated, given later labels. {why}",
        "below_policy_bar": f"Validated {signed}, but not to this policy's bar. {why}",
        "retired": f"Retired {signed}, until someone validates it again.",
    }[judge.status].strip()


def retired_too(criterion: str) -> str:
    """Said when one retirement ends the trust in a second evaluator."""
    return f"So is {criterion}, which the same labels check."


def import_notes(
    *, replaced: int, under_other_name: int, other_rows: int, other_columns: int
) -> list[str]:
    """What an import of labels changed or left out."""
    notes = (
        (replaced, f"{counted(replaced, 'earlier label')} by the same person replaced."),
        (
            under_other_name,
            f"A run with the same scores and another name has other labels on "
            f"{counted(under_other_name, 'case')}. Both are kept, and a gate takes the worse.",
        ),
        (other_rows, f"{counted(other_rows, 'row')} for other criteria not read."),
        (other_columns, f"{counted(other_columns, 'other column')} not read or kept."),
    )
    return [note for number, note in notes if number]
