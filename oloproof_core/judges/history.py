"""Replays the judges file into what is known of each evaluator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple, Self, TypeAlias

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import (
    Answer,
    Attempted,
    Defined,
    Event,
    Labelled,
    Retired,
    Sampled,
)
from oloproof_core.judges.record import JudgesFile, read_events


class Label(NamedTuple):
    passed: bool | None = None
    score: float | None = None


BLANK = Label()
Labels: TypeAlias = dict[Answer, Label]


class Grounds(NamedTuple):
    """An attempt that validated, and what it rested on."""

    attempt: Attempted
    samples: Sequence[Sampled]
    look: int


@dataclass
class History:
    evaluator: Evaluator
    samples: list[Sampled] = field(default_factory=list)
    votes: dict[Answer, dict[str, Label]] = field(default_factory=dict)
    """Each labeller's latest word."""
    judged: dict[Answer, float | None] = field(default_factory=dict)
    first_measured: Labels = field(default_factory=dict)
    """Each label as it stood when the judge was first measured on it."""
    revisions: list[Labels] = field(default_factory=list)
    """For later attempts, the labels that differed from those."""
    looks: int = 0
    labelled_since_attempt: bool = False
    attempt: Attempted | None = None
    validation: Grounds | None = None
    retirement: Retired | None = None
    _by_run: dict[str, list[Sampled]] = field(default_factory=dict)
    _sampled: set[Answer] = field(default_factory=set)
    _unlabelled: dict[str, set[Answer]] = field(default_factory=dict)
    _unmeasured: set[Answer] = field(default_factory=set)
    _answers_looked_at: int = 0

    def add(self, event: Event) -> None:
        if isinstance(event, Labelled):
            self._add_label(event)
        elif isinstance(event, Sampled):
            self._add_sample(event)
        elif isinstance(event, Attempted):
            self._add_attempt(event)
        elif isinstance(event, Retired):
            self.retirement, self.validation = event, None

    @property
    def next_look(self) -> int:
        """The look that an attempt now would be. Filling in blanks is not a new one."""
        return max(self.looks + (len(self._sampled) > self._answers_looked_at), 1)

    @property
    def settled_samples(self) -> list[Sampled]:
        """Those that a validation rests on, and later ones once they are complete."""
        relied_on = len(self.validation.samples) if self.validation else 0
        later = self.samples[relied_on:]
        return [*self.samples[:relied_on], *filter(self.is_complete, later)]

    def is_complete(self, sample: Sampled) -> bool:
        return self.unlabelled_on(sample.run).isdisjoint(sample.answers())

    def samples_on(self, run_id: str) -> list[Sampled]:
        return self._by_run.get(run_id, [])

    def unlabelled_on(self, run_id: str) -> set[Answer]:
        return self._unlabelled.get(run_id, set())

    def label(self, answer: Answer) -> Label:
        """The labellers' majority verdict and median score. A tie is no verdict."""
        votes = list(self.votes.get(answer, {}).values())
        if len(votes) < 2:
            return votes[0] if votes else BLANK
        lead = sum(1 if vote.passed else -1 for vote in votes if vote.passed is not None)
        scores = [vote.score for vote in votes if vote.score is not None]
        return Label(lead > 0 if lead else None, median(scores) if scores else None)

    def _add_label(self, event: Labelled) -> None:
        answer = event.run, event.case_id
        votes, unlabelled = self.votes.setdefault(answer, {}), self.unlabelled_on(event.run)
        # Every gate measures a validated judge on its complete samples, and leaves no line here.
        if self.validation and event.by in votes and answer in self._sampled and not unlabelled:
            self.first_measured.setdefault(answer, self.label(answer))
        votes[event.by] = Label(event.passed, event.score)
        self.judged[answer] = event.judge
        unlabelled.discard(answer)
        if answer in self._sampled:
            self._unmeasured.add(answer)
            self.labelled_since_attempt = True

    def _add_sample(self, sample: Sampled) -> None:
        self.samples.append(sample)
        self._by_run.setdefault(sample.run, []).append(sample)
        unlabelled = self._unlabelled.setdefault(sample.run, set())
        for answer in set(sample.answers()) - self._sampled:
            self._sampled.add(answer)
            (self._unmeasured if answer in self.votes else unlabelled).add(answer)
        self.labelled_since_attempt = True

    def _add_attempt(self, attempt: Attempted) -> None:
        self.attempt, self.labelled_since_attempt = attempt, False
        if not self.samples:
            return
        self.looks, self._answers_looked_at = self.next_look, len(self._sampled)
        revised = {}
        for answer in self._unmeasured:
            label = self.label(answer)
            if self.first_measured.setdefault(answer, label) != label:
                revised[answer] = label
        self._unmeasured = set(revised)
        if revised and revised not in self.revisions[-1:]:
            self.revisions.append(revised)
        # After a merge, a later line may be the earlier act.
        if attempt.validated and not (self.retirement and self.retirement.at > attempt.at):
            self.validation, self.retirement = Grounds(attempt, self.samples[:], self.looks), None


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
