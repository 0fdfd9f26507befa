"""What is said of a judge, of a finding against people's labels, and of an import of labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oloproof_core.errors import counted
from oloproof_core.judges.label import Label, choice_of
from oloproof_core.judges.standing import Standing
from oloproof_core.scores.columns import PREFERENCES
from oloproof_core.scores.run import Kind
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

if TYPE_CHECKING:
    from oloproof_core.judges.events import Attempted, Retired, Sampled
    from oloproof_core.judges.finding import Finding, Flaw, Shortfall
    from oloproof_core.labels.disagreement import Pair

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
    if found.failures is None:
        pairs = counted(len(found.outcomes), "pair")
        return f"prefers the answer that people preferred in {main} of {pairs} from {cases}"
    caught, failures = found.failures
    return (
        f"agrees with people on {main} of {cases}, "
        f"and caught {caught:,} of their {counted(failures, 'failure')}"
    )


def bias_text(found: Finding, shown: Estimate) -> str:
    """A bias in the criterion's own units."""
    if found.cells is None:
        return Units(rate=False, change=True, width=found.width).interval(shown)
    return rate(shown, found.look.bars.bias, change=True)


def established_bias(found: Finding) -> str | None:
    """What a judge does whose bias is beyond doubt, to follow the word "it"."""
    if (bias := found.bias) is None or bias.lower <= 0 <= bias.upper:
        return None
    up = bias.lower > 0
    if found.cells is None:
        habit = f"scores {'higher' if up else 'lower'}"
    elif found.table is None:
        habit = f"favours the {'candidate' if up else 'baseline'} more"
    elif found.look.better == "higher":
        habit = f"passes {'more' if up else 'fewer'} answers"
    else:
        habit = f"says true of {'more' if up else 'fewer'} answers"
    return f"{habit} than people do: {bias_text(found, bias)}"


def attesters(samples: Sequence[Sampled]) -> list[str]:
    """The people on whose word labels are a random sample."""
    return list(dict.fromkeys(sample.by for sample in samples if sample.attested))


def on_whose_word(names: Sequence[str]) -> str:
    """Empty if the sample was drawn here."""
    return f"The labels are a random sample on the word of {' and '.join(names)}." * bool(names)


def caveats(found: Finding, samples: Sequence[Sampled]) -> list[str]:
    """What to know when reading a measurement's figures."""
    look, changed = found.look, counted(found.changed, "label")
    stricter = f", raised because this is look {look.number}" * (look.number > 1)
    said = [
        f"Each [range] holds the truth with {100 * look.level:.6g}% confidence{stricter}.",
        on_whose_word(attesters(samples)),
        f"Labellers tied on {counted(found.tied, 'case')}. The earliest label stood."
        * bool(found.tied),
        f"{changed} changed after the judge was measured. A change never counts for it."
        * bool(found.changed),
    ]
    return [sentence for sentence in said if sentence]


def labellers_summary(agreement: float, pairs: Sequence[Pair]) -> str:
    """Each pair is named where there are few."""
    each = "; ".join(f"{p.first} and {p.second} on {p.agreed:,} of {p.cases:,}" for p in pairs[:7])
    detail = f": {each}" if len(pairs) < 7 else f", over {len(pairs):,} pairs of them"
    return f"Labellers agree with each other {agreement:.1%} of the time{detail}."


def label_text(label: Label) -> str:
    """A label in the words that it was given in."""
    verdict = None if label.passed is None else value_text(label.passed, "pass_fail")
    score = None if label.score is None else value_text(label.score, "score")
    return " ".join(filter(None, [verdict, score, label.preferred]))


def value_text(value: float, kind: Kind) -> str:
    """A judge's value in the words of a label."""
    if kind == "preference":
        return next(word for word, number in PREFERENCES.items() if number == choice_of(value))
    return f"{value:g}" if kind == "score" else "pass" if value else "fail"


def shortfalls(found: Finding) -> list[str]:
    """A sentence for each bar that it does not meet."""
    bars, figure = found.look.bars, "pass rate" if found.table else "wins less losses"
    sentences: dict[Shortfall, str] = {
        "agreement": f"Its agreement with people could be below the bar of {100 * found.bar:g}%.",
        "bias": f"Its {figure} could differ from people's by over "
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
        said = [measured, on_whose_word(attesters(judge.samples))]
        why = " ".join(filter(None, [*said, *shortfalls(found), remedy(found)]))
    labels = counted(len(judge.history.votes), "label")
    tried = " The last attempt failed, and labels were added since." * bool(judge.history.looks)
    return {
        "deterministic": "An amount, which needs no judge."
        if judge.criterion.kind == "amount"
        else "Scored by code, so it needs no validation.",
        "unchecked": "Not checked against people."
        + " If code scored it, set `deterministic: true` for it under `metrics` in a policy."
        * (not judge.criterion.names_a_judge),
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
    *,
    attested_by: str | None,
    replaced: int,
    under_other_name: int,
    other_rows: int,
    other_columns: int,
) -> list[str]:
    """What an import of labels changed or left out."""
    notes = (
        (
            attested_by,
            f"On the word of {attested_by}, these cases were drawn at random, and were not "
            "used to choose or tune this judge.",
        ),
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
