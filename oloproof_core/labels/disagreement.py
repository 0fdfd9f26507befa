"""Where labellers differ from each other, and where a judge differs from them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from oloproof_core.judges.history import History
from oloproof_core.judges.label import SCORES_APART, Answer, Label, choice_of
from oloproof_core.labels.subject import Subject


class Pair(NamedTuple):
    """Two labellers, on the answers that both labelled."""

    first: str
    second: str
    cases: int
    agreed: int


class Disputed(NamedTuple):
    """A case on which somebody differs."""

    case_id: str
    said: Mapping[str, Label]
    labellers_differ: bool
    tied: bool
    judge_differs: bool
    judge: float | None
    """None until the judge has been measured on this label."""


def pairs_of_labellers(history: History, answers: Iterable[Answer]) -> list[Pair]:
    """How often each two people agree."""
    votes, width = history.votes, history.evaluator.high - history.evaluator.low
    if len(votes.people) < 2:
        return []
    tally = Counter[tuple[str, str, bool | None]]()
    for said, count in Counter(tuple(votes.by_person(a).items()) for a in set(answers)).items():
        for (first, one), (second, other) in combinations(sorted(said, key=lambda s: s[0]), 2):
            tally[first, second, one.differs(other, width)] += count
    return [
        Pair(*names, tally[*names, False] + tally[*names, True], tally[*names, False])
        for names in sorted({key[:2] for key in tally if key[2] is not None})
    ]


def disputed(subject: Subject, history: History) -> tuple[list[Disputed], int]:
    """The run's disputed cases in sampling order, and how many labels are not yet measured.

    Showing the judge's value beside a label that is not yet measured would invite a change to it.
    """
    votes, run, width = history.votes, subject.run.id, subject.criterion.width
    judged = votes.judged.get(run, {})
    scored = {case: value for case, value in judged.items() if value is not None}
    measured = {c: value for c, value in scored.items() if (run, c) in history.first_measured}
    wrong = _judge_differs(subject, measured, {c: votes.label((run, c)) for c in measured})
    found = []
    for case in judged if len(votes.people) > 1 else wrong:
        said = votes.by_person((run, case))
        split = any(a.differs(b, width) for a, b in combinations(set(said.values()), 2))
        if split or case in wrong:
            tied = votes.is_tied((run, case))
            found.append(Disputed(case, said, split, tied, case in wrong, measured.get(case)))
    found.sort(key=lambda one: subject.evaluator.rank(one.case_id))
    return found, len(scored) - len(measured)


def _judge_differs(
    subject: Subject, judged: Mapping[str, float], labels: Mapping[str, Label]
) -> set[str]:
    criterion = subject.criterion
    if criterion.kind != "score":
        return {case for case, value in judged.items() if choice_of(value) != labels[case].choice}
    far = SCORES_APART * criterion.width
    wrong = {
        c
        for c, (_, score, _) in labels.items()
        if score is not None and abs(score - judged[c]) > far
    }
    # Against verdicts, a judge that agreed would give the failures its worst scores.
    sign = -1 if criterion.better == "lower" else 1
    verdicts = {c: passed for c, (passed, score, _) in labels.items() if score is None}
    ranked = sorted(sign * judged[case] for case in verdicts)
    if 0 < (failed := sum(not passed for passed in verdicts.values())) < len(ranked):
        wrong |= {
            case
            for case, passed in verdicts.items()
            if (
                sign * judged[case] < ranked[failed]
                if passed
                else sign * judged[case] > ranked[failed - 1]
            )
        }
    return wrong
