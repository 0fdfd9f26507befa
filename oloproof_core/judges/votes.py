"""What each person said of each answer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from oloproof_core.judges.label import BLANK, Answer, Label, majority

if TYPE_CHECKING:
    from oloproof_core.judges.events import Labelled, LabelledMany

_Voter: TypeAlias = tuple[str, str]
"""The name that the run was labelled under, empty for its first, and the person's in lower case."""


class Votes:
    """Each person's last label on each answer, kept apart for each name that its run has had."""

    def __init__(self) -> None:
        self.judged: dict[str, dict[str, float | None]] = {}
        """For each run, the judge's value on each labelled case."""
        self.rows: dict[str, str] = {}
        """For each run, the hash of its rows. Format 1 has none."""
        self.people: dict[str, str] = {}
        """Each labeller's name as first written, by its lower case, the earliest first."""
        self._votes: dict[Answer, dict[_Voter, Label]] = {}
        self._standing: dict[Answer, Label] = {}
        self._first_names: dict[str, str] = {}
        self.has_other_names = False
        """Whether any run was labelled under more than one name."""

    def __len__(self) -> int:
        return len(self._votes)

    def __contains__(self, answer: Answer) -> bool:
        return answer in self._votes

    def unlabelled(self, answers: Iterable[Answer]) -> set[Answer]:
        """Those of these that nobody has labelled."""
        return set(answers).difference(self._votes)

    def add(self, event: Labelled | LabelledMany) -> None:
        """A label replaces that person's last one whole, and is then the latest."""
        run = event.run
        if event.run_name:
            self.name_run(run, event.run_name)
        if event.rows:
            self.rows[run] = event.rows
        voter = self._voter(run, event.run_name, event.by)
        self.has_other_names |= bool(voter[0])
        self.people.setdefault(voter[1], event.by)
        judged = self.judged.setdefault(run, {})
        for case, label, judge in event.given():
            answer, judged[case] = (run, case), judge
            if votes := self._votes.get(answer):
                votes.pop(voter, None)
                votes[voter] = label
                self._standing[answer] = self.labels(answer)[0]
            else:
                self._votes[answer], self._standing[answer] = {voter: label}, label

    def name_run(self, run_id: str, name: str) -> None:
        """Labels in format 1 carry no name, so they belong to the first that their run is given."""
        self._first_names.setdefault(run_id, name)

    def given(self, answer: Answer, run_name: str, by: str) -> Label:
        """The label that a new one from this person would replace."""
        votes = self._votes.get(answer)
        return votes.get(self._voter(answer[0], run_name, by), BLANK) if votes else BLANK

    def is_labelled_as(self, answer: Answer, run_name: str) -> bool:
        """Whether anybody labelled it under this name of its run."""
        own, _ = self._voter(answer[0], run_name, "")
        return any(name == own for name, _ in self._votes.get(answer, ()))

    def by_person(self, answer: Answer) -> dict[str, Label]:
        """What each labeller last said, under any name of the run."""
        return {self.people[who]: said for (_, who), said in self._votes.get(answer, {}).items()}

    def label(self, answer: Answer) -> Label:
        """The label that a judge is measured against."""
        return self._standing.get(answer, BLANK)

    def labels_of(self, answers: Iterable[Answer]) -> dict[Answer, Label]:
        """The same for each of these that has one."""
        standing = self._standing
        return {answer: standing[answer] for answer in answers if answer in standing}

    def labels(self, answer: Answer, *, break_ties: bool = True) -> list[Label]:
        """One for each name of the run. A tie goes to the earliest vote, or else is no verdict."""
        votes = self._votes.get(answer)
        if not votes:
            return []
        if len(votes) == 1:
            return list(votes.values())
        if not self.has_other_names:
            return [majority(tuple(votes.values()), break_ties)]
        return [
            majority(tuple(said for voter, said in votes.items() if voter[0] == name), break_ties)
            for name in sorted({name for name, _ in votes})
        ]

    def count_tied(self, answers: Iterable[Answer]) -> int:
        """How many of these their labellers split evenly on."""
        return sum(map(self.is_tied, answers)) if len(self.people) > 1 else 0

    def is_tied(self, answer: Answer) -> bool:
        """Whether its labellers split evenly."""
        several = len(self._votes.get(answer, ())) > 1
        return several and self.labels(answer) != self.labels(answer, break_ties=False)

    def _voter(self, run_id: str, name: str | None, by: str) -> _Voter:
        is_first = name is None or name == self._first_names.get(run_id, name)
        return "" if is_first else name or "", by.casefold()
