"""What each person said of each answer, and the label that their votes amount to."""

from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from oloproof_core.judges.events import Answer, Labelled


class Label(NamedTuple):
    """A verdict, a score or both."""

    passed: bool | None = None
    score: float | None = None


BLANK = Label()


class Votes:
    """Each person's last label on each answer, kept apart for each name that its run has had."""

    def __init__(self) -> None:
        self.judged: dict[str, dict[str, float | None]] = {}
        """For each run, the judge's value on each labelled case."""
        self.rows: dict[str, str] = {}
        """For each run, the hash of its rows. Format 1 has none."""
        self._votes: dict[Answer, dict[str, dict[str, Label]]] = {}
        self._first_names: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._votes)

    def __contains__(self, answer: Answer) -> bool:
        return answer in self._votes

    def add(self, event: Labelled) -> None:
        """A label replaces that person's last one whole, and is then the latest."""
        if event.run_name:
            self.name_run(event.run, event.run_name)
        if event.rows:
            self.rows[event.run] = event.rows
        by_name = self._votes.setdefault((event.run, event.case_id), {})
        by_person = by_name.setdefault(self._name_key(event.run, event.run_name), {})
        by_person.pop(event.by.casefold(), None)
        by_person[event.by.casefold()] = Label(event.passed, event.score)
        self.judged.setdefault(event.run, {})[event.case_id] = event.judge

    def name_run(self, run_id: str, name: str) -> None:
        """Labels in format 1 carry no name, so they belong to the first that their run is given."""
        self._first_names.setdefault(run_id, name)

    def given(self, answer: Answer, run_name: str, by: str) -> Label:
        """The label that a new one from this person would replace."""
        by_person = self._votes.get(answer, {}).get(self._name_key(answer[0], run_name), {})
        return by_person.get(by.casefold(), BLANK)

    def label(self, answer: Answer) -> Label:
        """The label that a judge is measured against."""
        return next(iter(self.labels(answer)), BLANK)

    def labels(self, answer: Answer, *, break_ties: bool = True) -> list[Label]:
        """One for each name of the run. A tie goes to the earliest vote, or else is no verdict."""
        by_name = self._votes.get(answer, {})
        return [_majority(by_person.values(), break_ties) for by_person in by_name.values()]

    def is_tied(self, answer: Answer) -> bool:
        """Whether as many people passed the answer as failed it."""
        return self.labels(answer) != self.labels(answer, break_ties=False)

    def _name_key(self, run_id: str, name: str | None) -> str:
        return "" if name is None or name == self._first_names.get(run_id, name) else name


def _majority(votes: Collection[Label], break_ties: bool) -> Label:
    if len(votes) == 1:
        return next(iter(votes))
    verdicts = [vote.passed for vote in votes if vote.passed is not None]
    scores = [vote.score for vote in votes if vote.score is not None]
    lead = 2 * sum(verdicts) - len(verdicts)
    on_tie = verdicts[0] if verdicts and break_ties else None
    return Label(lead > 0 if lead else on_tie, median(scores) if scores else None)
