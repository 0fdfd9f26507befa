"""Turns people's labels and acts into lines of the judges file."""

import getpass
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from oloproof_core.errors import OloproofError
from oloproof_core.interface import option
from oloproof_core.judges.evaluator import Evaluator, score_served
from oloproof_core.judges.events import Defined, Event, Labelled, Sampled
from oloproof_core.judges.file import JudgesFile, Line, appending
from oloproof_core.judges.history import Histories
from oloproof_core.judges.votes import BLANK, Label
from oloproof_core.labels.sampling import Draw, covered
from oloproof_core.labels.subject import Subject
from oloproof_core.scores.reading import checked_name


class Recorder:
    """Adds one person's events, leaving out what the file already has."""

    def __init__(self, histories: Histories, added: list[Event], by: str) -> None:
        self.histories, self._added, self._by, self._at = histories, added, by, datetime.now(UTC)

    def add(self, kind: type[Event], evaluator: Evaluator, **fields: Any) -> None:
        """Add an event, after the evaluator's definition if it is the first."""
        if kind is not Defined and evaluator.id not in self.histories.by_id:
            self.add(Defined, evaluator, definition=evaluator)
        event = kind(evaluator=evaluator.id, by=self._by, at=self._at, **fields)
        self._added.append(event)
        self.histories.add(Line(event))

    def given(self, subject: Subject, case: str) -> Label:
        """This person's label on a case."""
        votes = self.histories[subject.evaluator].votes
        return votes.given((subject.run.id, case), subject.run.name, self._by)

    def changes(self, subject: Subject, labels: Mapping[str, Label]) -> int:
        """How many of this person's labels these would replace with others."""
        return sum(self.given(subject, case) not in (BLANK, new) for case, new in labels.items())

    def label(self, subject: Subject, labels: Mapping[str, Label], sample: Draw | None) -> int:
        """Record labels and their sample, or the one that they cover. Count those that are new."""
        new = self._labels(subject, labels)
        labelled = self.histories[subject.evaluator].votes.judged.get(subject.run.id, {})
        draws = [sample] if sample else covered(subject, labelled)
        for draw in draws:
            self._sample(subject, draw)
        if served := score_served(subject.criterion, subject.run.criteria):
            score = Subject(subject.run, served.name)
            # A verdict is only lent to the score, so it does not replace a score that was given.
            self._labels(score, {c: new[c] for c in new if self.given(score, c).score is None})
            for draw in draws:
                shared = score.tries(draw.cases)
                self._sample(score, draw._replace(cases=[c for c in draw.cases if c in shared]))
        return len(new)

    def _labels(self, subject: Subject, labels: Mapping[str, Label]) -> dict[str, Label]:
        tries = subject.tries(list(labels))
        new = {
            c: label
            for c, label in labels.items()
            if c in tries and label != self.given(subject, c)
        }
        for case, label in new.items():
            self.add(
                Labelled,
                subject.evaluator,
                run=subject.run.id,
                run_name=subject.run.name,
                rows=subject.labelled_rows,
                case_id=case,
                judge=tries[case].judge,
                **label._asdict(),
            )
        return new

    def _sample(self, subject: Subject, sample: Draw) -> None:
        history, cases, wanted = self.histories[subject.evaluator], sample.cases, set(sample.cases)
        earlier = history.samples + (history.samples_past_gap if sample.past_gap else [])
        if not cases or any(s.run == subject.run.id and wanted.issubset(s.cases) for s in earlier):
            return
        tries = subject.tries(cases)
        self.add(
            Sampled,
            subject.evaluator,
            run=subject.run.id,
            run_name=subject.run.name,
            better=subject.criterion.better,
            unscored=[case for case in cases if tries[case].judge is None],
            clusters={case: tries[case].cluster for case in cases if tries[case].cluster},
            **sample._asdict(),
        )


@contextmanager
def recording(judges: JudgesFile, by: str | None) -> Iterator[Recorder]:
    """All that is recorded within the block is kept, or none. `by` defaults to the login name."""
    with appending(judges) as (known, added):
        yield Recorder(Histories(known), added, _name(by))


def _name(by: str | None) -> str:
    try:
        name = getpass.getuser() if by is None else by
    except (KeyError, OSError):
        problem = f"this account has no login name. Give yours with {option('by', 'NAME')}."
        raise OloproofError(problem) from None
    if name == "YOUR_NAME":
        raise OloproofError("put your own name in place of YOUR_NAME.")
    return checked_name(name, f"the name in {option('by')}")
