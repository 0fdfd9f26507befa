"""Replays the judges file into what is known of each evaluator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple, Self, TypeAlias

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Attempted, Defined, Event, Labelled, Retired, Sampled
from oloproof_core.judges.record import JudgesFile, read_events

Answer: TypeAlias = tuple[str, str]
"""A run's id and a case's: one output that people and the judge both saw."""


class Label(NamedTuple):
    passed: bool | None = None
    score: float | None = None


BLANK = Label()


@dataclass
class History:
    evaluator: Evaluator
    samples: list[Sampled] = field(default_factory=list)
    votes: dict[Answer, dict[str, Label]] = field(default_factory=dict)
    """Each labeller's latest word."""
    judged: dict[Answer, float | None] = field(default_factory=dict)
    first_measured: dict[Answer, Label] = field(default_factory=dict)
    """Each label as it stood when the judge was first measured on it."""
    looks: int = 0
    labelled_since_attempt: bool = False
    attempt: Attempted | None = None
    validation: Attempted | None = None
    retirement: Retired | None = None
    _answers_looked_at: int = 0
    _samples_validated: int = 0

    def add(self, event: Event) -> None:
        if isinstance(event, Labelled | Sampled | Attempted):
            self.labelled_since_attempt = not isinstance(event, Attempted)
        if isinstance(event, Labelled):
            self.votes.setdefault((event.run, event.case_id), {})[event.by] = Label(
                event.passed, event.score
            )
            self.judged[event.run, event.case_id] = event.judge
        elif isinstance(event, Sampled):
            self.samples.append(event)
        elif isinstance(event, Retired):
            self.retirement, self.validation = event, None
        elif isinstance(event, Attempted):
            self.looks, self.attempt = self.next_look, event
            answers = set(answers_of(self.samples))
            self._answers_looked_at = len(answers)
            for answer in (answers & self.votes.keys()) - self.first_measured.keys():
                self.first_measured[answer] = self.label(answer)
            # After a merge, a later line may be the earlier act.
            if event.validated and not (self.retirement and self.retirement.at > event.at):
                self.validation, self.retirement = event, None
                self._samples_validated = len(self.samples)

    @property
    def next_look(self) -> int:
        """The look that an attempt now would be. Filling in blanks is not a new one."""
        return self.looks + (len(set(answers_of(self.samples))) > self._answers_looked_at)

    @property
    def settled_samples(self) -> list[Sampled]:
        """Those that a validation rests on, and later ones once they are complete."""
        return [
            sample
            for index, sample in enumerate(self.samples)
            if index < self._samples_validated or all(a in self.votes for a in answers_of([sample]))
        ]

    def samples_on(self, run_id: str) -> list[Sampled]:
        return [sample for sample in self.samples if sample.run == run_id]

    def label(self, answer: Answer) -> Label:
        """The labellers' majority verdict and median score. A tie is no verdict."""
        votes = list(self.votes.get(answer, {}).values())
        if len(votes) < 2:
            return votes[0] if votes else BLANK
        lead = sum(1 if vote.passed else -1 for vote in votes if vote.passed is not None)
        scores = [vote.score for vote in votes if vote.score is not None]
        return Label(lead > 0 if lead else None, median(scores) if scores else None)


def answers_of(samples: Sequence[Sampled]) -> Iterator[Answer]:
    """The sampled answers that the judge scored, since only those can check it."""
    for sample in samples:
        unscored = set(sample.unscored)
        yield from ((sample.run, case) for case in sample.cases if case not in unscored)


class Histories:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.by_id: dict[str, History] = {}
        for event in events:
            self.add(event)

    @classmethod
    def read(cls, path: JudgesFile | None) -> Self:
        return cls(() if path is None else read_events(path))

    def add(self, event: Event) -> None:
        if isinstance(event, Defined):
            self.by_id.setdefault(event.evaluator, History(event.definition))
        self.by_id[event.evaluator].add(event)

    def __getitem__(self, evaluator: Evaluator) -> History:
        return self.by_id.get(evaluator.id) or History(evaluator)
