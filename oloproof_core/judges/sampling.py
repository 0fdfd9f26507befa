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


def head(subjects: Sequence[Subject], size: int) -> list[str]:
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
    return heapq.nsmallest(size, shared, key=first.evaluator.rank)


def signature(by: str | None) -> dict[str, Any]:
    """Who and when, for an event."""
    name = getpass.getuser() if by is None else by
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

    def label(
        self, subject: Subject, labels: Mapping[str, Label], sample: Sequence[str] | None
    ) -> int:
        """Record labels and their sample, and count those that are new.

        Without a sample, the labels form one as far as they cover the order without a gap.
        """
        run, evaluator = subject.run, subject.evaluator
        tries = subject.tries([*labels, *(sample or ())])
        new = 0
        for case, label in labels.items():
            votes = self.histories[evaluator].votes.get((run.id, case), {})
            before = votes.get(self._signature["by"], BLANK)
            now = Label(
                *(old if value is None else value for old, value in zip(before, label, strict=True))
            )
            if now != before and case in tries:
                new += 1
                self.add(
                    Labelled,
                    evaluator,
                    run=run.id,
                    case_id=case,
                    judge=tries[case].judge,
                    **now._asdict(),
                )
        self._sample(
            subject,
            [case for case in sample if case in tries] if sample else self._covered(subject),
        )
        if score := score_served(subject.criterion, run.criteria):
            self.label(Subject(run, score.name), labels, sample)
        return new

    def _covered(self, subject: Subject) -> list[str]:
        votes, run_id = self.histories[subject.evaluator].votes, subject.run.id
        unscored = int((subject.run.rows_of(subject.name).judge < 0).sum())
        order = head([subject], len(votes) + unscored)
        tries = subject.tries(order)
        covered = list(takewhile(lambda c: (run_id, c) in votes or tries[c].judge is None, order))
        while covered and (run_id, covered[-1]) not in votes:
            covered.pop()
        return covered

    def _sample(self, subject: Subject, cases: list[str]) -> None:
        earlier = self.histories[subject.evaluator].samples_on(subject.run.id)
        if not cases or any(set(cases) <= set(sample.cases) for sample in earlier):
            return
        tries = subject.tries(cases)
        self.add(
            Sampled,
            subject.evaluator,
            run=subject.run.id,
            run_name=subject.run.name,
            better=subject.criterion.better,
            cases=cases,
            unscored=[case for case in cases if tries[case].judge is None],
            clusters={case: tries[case].cluster for case in cases if tries[case].cluster},
        )
