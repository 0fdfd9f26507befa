"""The lines of the judges file, format version 1."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field

from oloproof_core._util.model import Model
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.scores.run import Better

FORMAT_VERSION = 1

Answer: TypeAlias = tuple[str, str]
"""A run's id and a case's: one output that people and the judge both saw."""


class Bars(Model):
    """What a judge must reach, and how its labels are counted."""

    confidence_level: float
    agreement: float
    concordance: float
    bias: float | None
    cluster_by: str | None


class _Event(Model):
    version: Literal[1] = 1
    event: str
    evaluator: str
    by: str
    at: Annotated[datetime, AwareDatetime]


class Defined(_Event):
    event: Literal["evaluator"] = "evaluator"
    definition: Evaluator


class Sampled(_Event):
    """A head of the sampling order on one run. It holds no verdict, so labelling stays blind."""

    event: Literal["sample"] = "sample"
    run: str
    run_name: str
    better: Better | None
    out_of: int
    """The number of cases that it was drawn from."""
    cases: list[str] = Field(min_length=1)
    unscored: list[str]
    clusters: dict[str, str]

    def answers(self) -> Iterator[Answer]:
        """Those that the judge scored, since only they can check it."""
        unscored = set(self.unscored)
        return ((self.run, case) for case in self.cases if case not in unscored)


class Labelled(_Event):
    event: Literal["label"] = "label"
    run: str
    case_id: str
    passed: bool | None = None
    score: float | None = None
    judge: float | None
    """The judge's value for the case; 1 or 0 for a verdict."""


class Attempted(_Event):
    event: Literal["validation"] = "validation"
    validated: bool
    bars: Bars
    better: Better | None
    summary: str
    """For whoever reviews the file. Gates recompute from the labels."""


class Retired(_Event):
    event: Literal["retirement"] = "retirement"


Event: TypeAlias = Defined | Sampled | Labelled | Attempted | Retired
