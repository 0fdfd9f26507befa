"""Draws the blind sample, and turns people's labels into events for the record."""

import getpass
import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from oloproof_core.errors import OloproofError, printable, quote, suggest
from oloproof_core.judges.evaluator import Evaluator, score_served
from oloproof_core.judges.events import Defined, Event, Labelled, Sampled
from oloproof_core.judges.history import BLANK, Histories, Label
from oloproof_core.scores.reading import checked_name
from oloproof_core.scores.run import Criterion, Run


class Try(NamedTuple):
    """The try at a case that people label: its first scored one."""

    judge: float | None
    repeat: str
    cluster: str


@dataclass(frozen=True, eq=False)
class Subject:
    """One criterion of one run, as something to label."""

    run: Run
    name: str

    def __post_init__(self) -> None:
        if self.name not in self.run.criteria:
            raise OloproofError(
                f"the run {printable(self.run.name)} has no criterion {quote(self.name)}. "
                + suggest(self.name, self.run.criteria)
            )

    @property
    def criterion(self) -> Criterion:
        return self.run.criteria[self.name]

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator.of(self.criterion)

    @cached_property
    def case_ids(self) -> list[str]:
        return self.run.case_ids.gather(self.run.cases_of(self.name)).to_list()

    def tries(self, case_ids: Sequence[str]) -> dict[str, Try]:
        """Of those of these cases that the criterion has."""
        run, rows = self.run, self.run.rows_of(self.name)
        wanted = pl.Series(case_ids, dtype=pl.String)
        positions = run.case_ids.search_sorted(wanted).clip(upper_bound=len(run.case_ids) - 1)
        positions = positions.filter(run.case_ids.gather(positions) == wanted)
        found = np.flatnonzero(np.isin(rows.case, positions.to_numpy()))
        # Later entries win: unscored tries first, then scored ones from last to first.
        found = found[::-1][np.argsort(rows.judge[found][::-1] >= 0, kind="stable")]
        return {
            case: Try(None if judge < 0 else value, run.repeats[repeat], cluster)
            for case, cluster, repeat, judge, value in zip(
                run.case_ids.gather(rows.case[found]),
                run.clusters.gather(rows.case[found]),
                *(column[found].tolist() for column in rows[1:]),
                strict=True,
            )
        }


class Draw(NamedTuple):
    cases: list[str]
    out_of: int


def head(subjects: Sequence[Subject], size: int) -> Draw:
    """The first cases in the sampling order, among those that all the subjects have."""
    first, last = subjects[0], subjects[-1]
    if first.evaluator.instruments != last.evaluator.instruments:
        raise OloproofError(
            f"the runs have different judges for {quote(first.name)}. Label each by itself."
        )
    shared = first.case_ids
    if shared != last.case_ids:
        shared = list(set(shared).intersection(last.case_ids))
    if not shared:
        raise OloproofError("the runs have no case in common. Label each by itself.")
    return Draw(heapq.nsmallest(size, shared, key=first.evaluator.rank), len(shared))


def signature(by: str | None) -> dict[str, Any]:
    """Who and when, for an event."""
    try:
        name = getpass.getuser() if by is None else by
    except (KeyError, OSError):
        raise OloproofError("this account has no login name. Give yours with --by.") from None
    if name == "YOUR_NAME":
        raise OloproofError("put your own name in place of YOUR_NAME after --by.")
    return {"by": checked_name(name, "the name after --by"), "at": datetime.now(UTC)}


class Additions:
    """Collects the events that new labels amount to, leaving out what the record already has."""

    def __init__(self, known: Sequence[Event], added: list[Event], by: str | None) -> None:
        self.histories, self._added, self._signature = Histories(known), added, signature(by)

    def add(self, kind: type[Event], evaluator: Evaluator, **fields: Any) -> None:
        if kind is not Defined and evaluator.id not in self.histories.by_id:
            self.add(Defined, evaluator, definition=evaluator)
        event = kind(evaluator=evaluator.id, **self._signature, **fields)
        self._added.append(event)
        self.histories.add(event)

    def label(self, subject: Subject, labels: Mapping[str, Label], sample: Draw | None) -> int:
        """Record labels and their sample, and count those that are new.

        Without a sample, the labels form one as far as they cover the order without a gap.
        """
        new = self._labels(subject, labels)
        sample = sample or self._covered(subject)
        self._sample(subject, sample)
        if served := score_served(subject.criterion, subject.run.criteria):
            score = Subject(subject.run, served.name)
            self._labels(score, new)
            shared = score.tries(sample.cases)
            self._sample(score, sample._replace(cases=[c for c in sample.cases if c in shared]))
        return len(new)

    def _labels(self, subject: Subject, labels: Mapping[str, Label]) -> dict[str, Label]:
        run_id, evaluator, new = subject.run.id, subject.evaluator, {}
        votes, tries = self.histories[evaluator].votes, subject.tries(list(labels))
        for case, (passed, score) in labels.items():
            before = votes.get((run_id, case), {}).get(self._signature["by"], BLANK)
            now = Label(
                before.passed if passed is None else passed,
                before.score if score is None else score,
            )
            if now != before and case in tries:
                new[case] = now
                judge = tries[case].judge
                self.add(
                    Labelled, evaluator, run=run_id, case_id=case, judge=judge, **now._asdict()
                )
        return new

    def _covered(self, subject: Subject) -> Draw:
        votes, run_id = self.histories[subject.evaluator].votes, subject.run.id
        unscored = int((subject.run.rows_of(subject.name).judge < 0).sum())
        order, out_of = head([subject], len(votes) + unscored)
        tries = subject.tries(order)
        covered = list(takewhile(lambda c: (run_id, c) in votes or tries[c].judge is None, order))
        while covered and (run_id, covered[-1]) not in votes:
            covered.pop()
        return Draw(covered, out_of)

    def _sample(self, subject: Subject, sample: Draw) -> None:
        cases, wanted = sample.cases, set(sample.cases)
        earlier = self.histories[subject.evaluator].samples_on(subject.run.id)
        if not cases or any(wanted.issubset(other.cases) for other in reversed(earlier)):
            return
        tries = subject.tries(cases)
        self.add(
            Sampled,
            subject.evaluator,
            run=subject.run.id,
            run_name=subject.run.name,
            better=subject.criterion.better,
            out_of=sample.out_of,
            cases=cases,
            unscored=[case for case in cases if tries[case].judge is None],
            clusters={case: tries[case].cluster for case in cases if tries[case].cluster},
        )
