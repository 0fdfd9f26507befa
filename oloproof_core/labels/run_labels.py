"""One run's labels on one criterion, as arrays over the cases of a comparison."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Indices, Mask
from oloproof_core.judges.evaluator import score_served
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import Histories
from oloproof_core.labels.subject import Subject
from oloproof_core.policy.direction import direction
from oloproof_core.scores.run import Run


class Said(NamedTuple):
    """For each case of the comparison, the lowest and highest label that it has; NaN for none."""

    lows: Floats
    highs: Floats
    judged_lows: Floats
    judged_highs: Floats
    """The judge's value for the try that each of those labels is about."""

    def end(self, highest: bool) -> tuple[Floats, Floats]:
        """The lowest or highest labels, with the judge's values."""
        return (self.highs, self.judged_highs) if highest else (self.lows, self.judged_lows)

    @property
    def agreed(self) -> Floats:
        """NaN where its labels differ."""
        return np.where(self.lows == self.highs, self.lows, np.nan)

    def otherwise(self, other: "Said") -> "Said":
        """These labels, and the other's on the cases that have none."""
        return Said(*np.where(np.isnan(self.lows), other, self))


class RunLabels:
    """One run's labels, and those of its twins: runs with the same rows for the criterion.

    A run that was pooled into this one is a twin too, and so is an earlier stage of it. A twin's
    labels count against, and never for. So do verdicts given on the score that a verdict serves.
    """

    def __init__(
        self,
        subject: Subject,
        histories: Histories,
        case_ids: pl.Series,
        beside: Sequence[Run],
        earlier_stages: Sequence[Mask] = (),
    ) -> None:
        self.subject, self.id, self._histories = subject, subject.run.id, histories
        self.history = histories.in_any_spelling(subject.evaluator)
        self._case_ids, self._beside, self._earlier_stages = case_ids, beside, earlier_stages
        self._said, self.sampled = cache(self._read), cache(self._sampled)
        self.reached = cache(self._reached)

    @cached_property
    def twins(self) -> tuple[str, ...]:
        """The ids of those whose labels are not all on this run too."""
        votes = self.history.votes
        return tuple(
            run_id
            for run_id, judged in votes.judged.items()
            if run_id != self.id
            and self._has_same_rows(run_id)
            and any(
                votes.labels((run_id, case)) != votes.labels((self.id, case)) for case in judged
            )
        )

    def at_hand(
        self, apart: Collection[str] = (), *, break_ties: bool = True, verdicts: bool = False
    ) -> Said:
        """Its own labels with all that may count against it, but for those of the runs `apart`.

        A twin may be another system, so the run's own label on a case stands. A pooled part is
        other tries of this one, so its labels always count.
        """
        twins = [twin for twin in self.twins if twin not in apart]
        parts = [twin for twin in twins if self._is_pooled_part(twin)]
        said = self.said(self.id, *parts, break_ties=break_ties, verdicts=verdicts)
        if len(parts) < len(twins):
            said = said.otherwise(self.said(*twins, break_ties=break_ties, verdicts=verdicts))
        if score := self._score:
            lows, highs, *_ = score.at_hand(apart, break_ties=break_ties, verdicts=True)
            said = said.otherwise(Said(lows, highs, *np.full((2, len(lows)), np.nan)))
        return said

    @property
    def has_any(self) -> bool:
        """Whether any run has labels that could be read for this one."""
        return bool(self.history.votes) or bool(self._score and self._score.has_any)

    def sampled_at_hand(self, apart: Collection[str] = ()) -> Mask:
        """The cases in a sample of any of those labels."""
        sampled = self.sampled(self.id, *(twin for twin in self.twins if twin not in apart))
        return sampled | self._score.sampled_at_hand(apart) if self._score else sampled

    @cached_property
    def borrowed(self) -> Mask:
        """The cases labelled only under another name, which may have been another system's."""
        votes, name = self.history.votes, self.subject.run.name
        cases = votes.judged.get(self.id, {})
        if not cases or not self.subject.is_uniform:
            return self._mask([])
        return self._mask([c for c in cases if not votes.is_labelled_as((self.id, c), name)])

    @cached_property
    def _score(self) -> "RunLabels | None":
        run, verdict = self.subject.run, self.subject.criterion
        if not (score := score_served(verdict, run.criteria)) or direction(verdict) == "lower":
            return None
        beside = [other for other in self._beside if score.name in other.criteria]
        subject = Subject(run, score.name)
        return RunLabels(subject, self._histories, self._case_ids, beside, self._earlier_stages)

    def _is_pooled_part(self, run_id: str) -> bool:
        parts = self.subject.parts
        return run_id in parts or self.history.votes.rows.get(run_id) in parts.values()

    @cached_property
    def _parts(self) -> set[str]:
        stages = (
            self.subject.hash_of_cases(self._case_ids.filter(m)) for m in self._earlier_stages
        )
        return {*self.subject.parts.values(), *stages}

    def _has_same_rows(self, run_id: str) -> bool:
        subject, votes = self.subject, self.history.votes
        if run_id in subject.parts or votes.rows.get(run_id) in self._parts:
            return True
        if at_hand := [run for run in self._beside if run.id == run_id]:
            return Subject(at_hand[0], subject.name).rows_hash == subject.rows_hash
        if run_id in votes.rows:
            return votes.rows[run_id] == subject.rows_hash
        # Format 1 has only the judge's values on the labelled cases. Another run could share
        # those, so they serve only until this run has labels of its own.
        judged = votes.judged[run_id]
        values = {case: one.judge for case, one in subject.tries(list(judged)).items()}
        return self.id not in votes.judged and values == judged

    def said(self, *run_ids: str, break_ties: bool = True, verdicts: bool = False) -> Said:
        """The labels on these runs. `verdicts` reads a score's passes and fails instead."""
        return self._said(run_ids, break_ties or len(self.history.votes.people) < 2, verdicts)

    def _read(self, run_ids: Sequence[str], break_ties: bool, verdicts: bool) -> Said:
        votes, scores = self.history.votes, self.subject.criterion.kind == "score" and not verdicts
        given = [
            (case, value, judge)
            for run_id in run_ids
            for case, judge in votes.judged.get(run_id, {}).items()
            for label in votes.labels((run_id, case), break_ties=break_ties)
            if (value := label.score if scores else label.choice) is not None
        ]
        found, places = self._places([one[0] for one in given])
        values, judged = (np.array([one[n] for one in given], float)[found] for n in (1, 2))
        said = Said(*np.full((4, len(self._case_ids)), np.nan))
        np.fmin.at(said.lows, places, values)
        np.fmax.at(said.highs, places, values)
        for labels, of_judge in (said.end(False), said.end(True)):
            is_end = labels[places] == values
            of_judge[places[is_end]] = judged[is_end]
        return said

    def _sampled(self, *run_ids: str) -> Mask:
        return self.cases_of(self.history.samples_on(*run_ids))

    def cases_of(self, samples: Sequence[Sampled]) -> Mask:
        """The cases that these samples name."""
        return self._mask([case for sample in samples for case in sample.cases])

    def _reached(self, run_id: str) -> Mask:
        """The cases that the run's samples take in, or would have if it did not lack them."""
        samples, rank = self.history.samples_on(run_id), self.history.evaluator.rank
        if not samples or max(len(s.cases) for s in samples) >= len(self.subject.case_ids):
            return np.ones(len(self._case_ids), bool)
        reached = np.zeros(len(self._case_ids), bool)
        if heads := [sample for sample in samples if not sample.attested]:
            last = max(rank(sample.cases[-1]) for sample in heads)
            reached = np.fromiter((rank(case) <= last for case in self._case_ids), bool)
        if attested := [sample for sample in samples if sample.attested]:
            reached |= self.cases_of(attested) | self._lacking(attested)
        return reached

    def _lacking(self, attested: Sequence[Sampled]) -> Mask:
        """Of the cases that the run lacks: a like share, and any sampled in the other run."""
        lacks, rank = ~self._mask(self.subject.case_ids), self.history.evaluator.rank
        share = max(len(sample.cases) / sample.out_of for sample in attested)
        drawn = [
            c for c in self._case_ids.filter(lacks) if int.from_bytes(rank(c)) < share * 2**256
        ]
        return lacks & (self._mask(drawn) | self.sampled(*(run.id for run in self._beside)))

    def labelled(self) -> Mask:
        """The cases with a label on this run, a tied one included."""
        return self._mask(list(self.history.votes.judged.get(self.id, ())))

    def _mask(self, cases: list[str]) -> Mask:
        mask = np.zeros(len(self._case_ids), bool)
        mask[self._places(cases)[1]] = True
        return mask

    def _places(self, cases: list[str]) -> tuple[Mask, Indices]:
        wanted, ids = pl.Series(cases, dtype=pl.String), self._case_ids
        places = ids.search_sorted(wanted).clip(upper_bound=len(ids) - 1)
        found = (ids.gather(places) == wanted).to_numpy()
        return found, places.to_numpy().astype(np.intp)[found]
