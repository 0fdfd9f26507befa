"""Turns people's labels and acts into lines of the judges file."""

import getpass
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from oloproof_core.errors import OloproofError
from oloproof_core.interface import option
from oloproof_core.judges.evaluator import Evaluator, score_served
from oloproof_core.judges.events import Defined, Event, Labelled, LabelledMany, Sampled
from oloproof_core.judges.file import Line, appending
from oloproof_core.judges.history import Histories
from oloproof_core.judges.label import BLANK, Label
from oloproof_core.judges.location import JudgesFile
from oloproof_core.labels.sampling import Draw, covered
from oloproof_core.labels.subject import Subject
from oloproof_core.scores.reading import checked_name

# Fewer labels than this take a line each, which a reviewer can read.
_MANY = 1000


class Given(NamedTuple):
    """One person's labels, by case. Without a name, they are those of whoever records them."""

    by: str | None
    labels: Mapping[str, Label]


class Recorder:
    """Adds events in one person's name, leaving out what the file already has."""

    def __init__(self, histories: Histories, added: list[Event], by: str) -> None:
        self.histories, self._added, self.by, self._at = histories, added, by, datetime.now(UTC)

    def add(self, kind: type[Event], evaluator: Evaluator, **fields: Any) -> None:
        """Add an event, after the evaluator's definition if it is the first."""
        if kind is not Defined and evaluator.id not in self.histories.by_id:
            self.add(Defined, evaluator, definition=evaluator)
        event = kind(evaluator=evaluator.id, at=self._at, **{"by": self.by, **fields})
        self._added.append(event)
        self.histories.add(Line(event))

    def changes(self, subject: Subject, given: Given) -> int:
        """How many of this person's labels these would replace with others."""
        earlier = self._earlier(subject, given)
        return sum(earlier[case] not in (BLANK, new) for case, new in given.labels.items())

    def label(self, subject: Subject, batches: Sequence[Given], sample: Draw | None) -> int:
        """Record labels and their sample, or the one that they cover. Count those that are new."""
        added = [self._labels(subject, given) for given in batches]
        labelled = self.histories[subject.evaluator].votes.judged.get(subject.run.id, {})
        draws = [sample] if sample else covered(subject, labelled)
        for draw in draws:
            self._sample(subject, draw)
        if served := score_served(subject.criterion, subject.run.criteria):
            score = Subject(subject.run, served.name)
            for new in added:
                # A verdict is only lent to the score, so it replaces no score that was given.
                earlier = self._earlier(score, new)
                lent = {c: label for c, label in new.labels.items() if earlier[c].score is None}
                self._labels(score, Given(new.by, lent))
            for draw in draws:
                shared = score.tries(draw.cases)
                self._sample(score, draw._replace(cases=[c for c in draw.cases if c in shared]))
        return sum(len(new.labels) for new in added)

    def _earlier(self, subject: Subject, given: Given) -> dict[str, Label]:
        votes, run, by = self.histories[subject.evaluator].votes, subject.run, given.by or self.by
        if run.id not in votes.judged:
            return dict.fromkeys(given.labels, BLANK)
        return {case: votes.given((run.id, case), run.name, by) for case in given.labels}

    def _labels(self, subject: Subject, given: Given) -> Given:
        tries, earlier = subject.tries(list(given.labels)), self._earlier(subject, given)
        new = {c: label for c, label in given.labels.items() if c in tries and label != earlier[c]}
        run, evaluator = subject.run, subject.evaluator
        common = {
            "by": given.by or self.by,
            "run": run.id,
            "run_name": run.name,
            "rows": subject.labelled_rows,
        }
        if len(new) >= _MANY:
            columns = dict(zip(Label._fields, zip(*new.values(), strict=True), strict=True))
            judge = [tries[case].judge for case in new]
            self.add(LabelledMany, evaluator, cases=list(new), judge=judge, **columns, **common)
        else:
            for case, label in new.items():
                own = {"case_id": case, "judge": tries[case].judge, **label._asdict()}
                self.add(Labelled, evaluator, **own, **common)
        return Given(given.by, new)

    def _sample(self, subject: Subject, sample: Draw) -> None:
        history, cases, wanted = self.histories[subject.evaluator], sample.cases, set(sample.cases)
        earlier = history.samples + (history.samples_past_gap if sample.past_gap else [])
        earlier = [one for one in earlier if one.attested or not sample.attested]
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
            rubrics={case: subject.rubrics[case] for case in cases if case in subject.rubrics},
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
