"""How far a sample has come, as one labeller sees it. Nothing here shows the judge's values."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from oloproof_core.judges.history import History
from oloproof_core.judges.label import BLANK, Label
from oloproof_core.labels.sheet import ToLabel


class OpenSample(NamedTuple):
    """A sample that was begun, whose blanks count against the judge in a validation."""

    size: int
    blank: int


class Progress(NamedTuple):
    """One labeller's view of a sample. Each list is in the order to offer it to them."""

    own: dict[ToLabel, Label]
    """What this person has said."""
    pending: list[ToLabel]
    """Nobody has labelled these. Each person gets them in another order, which shares them out."""
    second_opinions: list[ToLabel]
    """Only other people have labelled these."""
    ties: list[ToLabel]
    """Those of them on which the others split evenly."""
    larger: OpenSample | None
    """The largest unfinished sample of these runs that reaches past this one."""

    @property
    def not_own(self) -> list[ToLabel]:
        """All that is left for someone who gives a second opinion, ties first."""
        return list(dict.fromkeys([*self.ties, *self.second_opinions, *self.pending]))


def progress(
    answers: Sequence[ToLabel], histories: Mapping[str, History], by: str, uniform: Collection[str]
) -> Progress:
    """`histories` has the history of each run's evaluator, by the run's id.

    The `uniform` runs need labels under their own names.
    """
    votes = {run: history.votes for run, history in histories.items()}
    said = {a: votes[a.run_id].by_person((a.run_id, a.case_id)) for a in answers}
    for a in answers:
        if a.run_id in uniform and not votes[a.run_id].is_labelled_as(
            (a.run_id, a.case_id), a.run_name
        ):
            said[a] = {}
    at_work = {name for people in said.values() for name in people}
    names = (name for one in votes.values() for name in one.people.values() if name in at_work)
    if (person := by.strip().casefold()) != next(names, person).casefold():
        answers = sorted(
            answers, key=lambda a: hashlib.sha256(f"{person}\0{a.case_id}".encode()).digest()
        )
    own = {a: votes[a.run_id].given((a.run_id, a.case_id), a.run_name, person) for a in answers}
    others = [a for a in answers if said[a] and own[a] == BLANK]
    return Progress(
        own={answer: label for answer, label in own.items() if label != BLANK},
        pending=[answer for answer in answers if not said[answer]],
        second_opinions=others,
        ties=[a for a in others if votes[a.run_id].is_tied((a.run_id, a.case_id))],
        larger=_larger(histories, {answer.case_id for answer in answers}),
    )


def _larger(histories: Mapping[str, History], cases: set[str]) -> OpenSample | None:
    begun = (
        OpenSample(len(sample.cases), sum(a not in history.votes for a in sample.answers()))
        for run, history in histories.items()
        for sample in history.samples_on(run)
        if not cases.issuperset(sample.cases)
    )
    return max((sample for sample in begun if sample.blank), default=None)
