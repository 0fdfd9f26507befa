"""What people label: one criterion of one run, and one try at each of its cases."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Mask
from oloproof_core.errors import OloproofError, printable, quote, quote_name, suggest
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.pairing.pooling import parts_of
from oloproof_core.scores.hashes import HASHED
from oloproof_core.scores.run import Criterion, Run

# A run is uniform if no more than this share of each criterion's rows differ from the others.
_ODD_ROWS = 0.02


class Try(NamedTuple):
    """The try at a case that people label: its first scored one.

    A preference's tries are orders of one pair of answers, so it has their mean and no `repeat`.
    """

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

    @classmethod
    def to_label(cls, run: Run, name: str) -> Self:
        """The same, or an error if there is nothing for people to say of it."""
        subject = cls(run, name)
        if subject.criterion.kind == "amount":
            raise OloproofError(
                f"{quote_name(name)} is an amount. It is measured, and needs no labels."
            )
        return subject

    @property
    def criterion(self) -> Criterion:
        """The criterion as the run has it."""
        return self.run.criteria[self.name]

    @cached_property
    def evaluator(self) -> Evaluator:
        """The evaluator that scored it in this run."""
        return Evaluator.of(self.criterion)

    @cached_property
    def case_ids(self) -> list[str]:
        """The cases that have a row for the criterion."""
        return self.run.case_ids.gather(self.run.cases_of(self.name)).to_list()

    @cached_property
    def is_uniform(self) -> bool:
        """Whether the run's scores are so alike that another system could well have its id."""
        values = (self.run.rows_of(name).value for name in self.run.criteria)
        return all(
            np.unique(own, return_counts=True)[1].max() >= (1 - _ODD_ROWS) * len(own)
            for own in values
        )

    @cached_property
    def rubrics(self) -> dict[str, str]:
        """The hash of each case's rubric, where it has one."""
        if (hashes := self.run.rubrics) is None:
            return {}
        span = self.run.spans[self.name]
        own = hashes[span.start : span.stop].str.extract(f"^{HASHED}", 0)
        cases = self.run.case_ids.gather(self.run.rows_of(self.name).case)
        return dict(pl.DataFrame({"case": cases, "hash": own}).drop_nulls().sort("hash").rows())

    @cached_property
    def rows_hash(self) -> str:
        """The same for any run with these cases and values, whatever its other criteria."""
        return self._hash(slice(None))

    @cached_property
    def parts(self) -> dict[str, str]:
        """The `rows_hash` of each run that was pooled into this one, by its id."""
        return {run_id: self._hash(rows) for run_id, rows in parts_of(self.run, self.name)}

    @property
    def labelled_rows(self) -> str:
        """People label a pooled run's first part, so their labels follow it into other pools."""
        return next(iter(self.parts.values()), self.rows_hash)

    def hash_of_cases(self, case_ids: pl.Series) -> str:
        """The `rows_hash` that a run of only these cases would have."""
        kept = self.run.case_ids.is_in(case_ids.implode()).to_numpy()
        return self._hash(kept[self.run.rows_of(self.name).case])

    def _hash(self, which: Mask | slice) -> str:
        rows = self.run.rows_of(self.name)
        cases = self.run.case_ids.gather(rows.case[which])
        digest = hashlib.sha256(cases.str.join("\0").item().encode())
        digest.update(np.nan_to_num(rows.value[which], nan=np.inf).astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    def tries(self, case_ids: Sequence[str]) -> dict[str, Try]:
        """The try to label, for each of these cases that has a row for the criterion."""
        known = self._looked_up
        if new := [case for case in case_ids if case not in known]:
            known.update(self._look_up(new))
        return {case: known[case] for case in case_ids if case in known}

    @cached_property
    def _looked_up(self) -> dict[str, Try]:
        """An import asks about the same cases at each of its steps."""
        return {}

    def _look_up(self, case_ids: Sequence[str]) -> dict[str, Try]:
        run, rows = self.run, self.run.rows_of(self.name)
        wanted = pl.Series(case_ids, dtype=pl.String)
        positions = run.case_ids.search_sorted(wanted).clip(upper_bound=len(run.case_ids) - 1)
        positions = positions.filter(run.case_ids.gather(positions) == wanted)
        found = np.flatnonzero(np.isin(rows.case, positions.to_numpy()))
        # Later entries win: unscored tries first, then scored ones from last to first.
        found = found[::-1][np.argsort(rows.judge[found][::-1] >= 0, kind="stable")]
        repeats, one_try = run.repeats, cache(Try)
        if self.criterion.kind == "preference":
            scored = rows.judge >= 0
            totals, orders = (
                np.bincount(rows.case, w) for w in (np.nan_to_num(rows.value), scored)
            )
            rows = rows._replace(value=(totals / np.maximum(orders, 1))[rows.case])
            repeats = ("",) * len(repeats)
        return {
            case: one_try(None if judge < 0 else value, repeats[repeat], cluster)
            for case, cluster, repeat, judge, value in zip(
                run.case_ids.gather(rows.case[found]).to_list(),
                run.clusters.gather(rows.case[found]).to_list(),
                *(column[found].tolist() for column in rows[1:]),
                strict=True,
            )
        }
