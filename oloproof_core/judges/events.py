"""The lines of the judges file, in format 2. Fields that format 1 lacks have defaults."""

from collections.abc import Iterator, Sized
from datetime import datetime
from functools import cache
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AwareDatetime, Field, model_validator

from oloproof_core._util.model import Model
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.label import Answer, Label, Preferred
from oloproof_core.scores.run import Better

FORMAT_VERSION = 2


class Bars(Model):
    """What a judge must reach, and how its labels are counted."""

    confidence_level: float
    agreement: float
    concordance: float
    bias: float | None
    cluster_by: str | None
    failures_caught: float = 0.0


class _Event(Model):
    version: Literal[1, 2] = 2
    event: str
    evaluator: str
    by: str
    at: Annotated[datetime, AwareDatetime]
    merges: tuple[str, ...] = ()
    """On the first line after a merge: the checks of the other branches' last lines."""


class Defined(_Event):
    """An evaluator's first line."""

    event: Literal["evaluator"] = "evaluator"
    definition: Evaluator


class Sampled(_Event):
    """A random sample of one run's cases. It holds no verdict, so labelling stays blind."""

    event: Literal["sample"] = "sample"
    run: str
    run_name: str
    better: Better | None
    out_of: int
    """The number of cases that it was drawn from."""
    cases: list[str] = Field(min_length=1)
    unscored: list[str]
    clusters: dict[str, str]
    past_gap: bool = False
    """It reaches past the gap that ends a team's own sample, so it can only withdraw trust."""
    attested: bool = False
    """It is random on the word of `by`. Otherwise it is a head of the sampling order."""
    rubrics: dict[str, str] = Field(default_factory=dict)
    """The hash of the rubric that each case was judged by, where the run states one."""

    def answers(self) -> list[Answer]:
        """Those that the judge scored, since only they can check it."""
        run, unscored = self.run, set(self.unscored)
        return [(run, case) for case in self.cases if case not in unscored]


class Labelled(_Event):
    """One person's label on one answer."""

    event: Literal["label"] = "label"
    run: str
    case_id: str
    passed: bool | None = None
    score: float | None = None
    preferred: Preferred | None = None
    judge: float | None
    """The judge's value: 1 or 0 for a verdict, and the mean over the orders for a preference."""
    run_name: str | None = None
    """Two systems that scored alike share a run id, and only their names tell them apart."""
    rows: str | None = None
    """A hash of the run's rows for this criterion, which outlasts a change to its other rows."""

    def given(self) -> Iterator[tuple[str, Label, float | None]]:
        """The case, its label and the judge's value."""
        yield self.case_id, Label(self.passed, self.score, self.preferred), self.judge


class LabelledMany(_Event):
    """Many of one person's labels on one run, as lists. A line for each would be slow to read."""

    event: Literal["labels"] = "labels"
    run: str
    run_name: str
    rows: str
    cases: list[str] = Field(min_length=1)
    passed: list[bool | None]
    score: list[float | None]
    preferred: list[Preferred | None]
    judge: list[float | None]

    @model_validator(mode="after")
    def _lists_line_up(self) -> Self:
        lists: list[Sized] = [self.passed, self.score, self.preferred, self.judge]
        if any(len(one) != len(self.cases) for one in lists):
            raise ValueError("the lists differ in length")
        return self

    def given(self) -> Iterator[tuple[str, Label, float | None]]:
        """Each case, its label and the judge's value."""
        labels = map(cache(Label), self.passed, self.score, self.preferred)
        return zip(self.cases, labels, self.judge, strict=True)


class Attempted(_Event):
    """An attempt to validate, whether or not it did."""

    event: Literal["validation"] = "validation"
    validated: bool
    bars: Bars
    better: Better | None
    summary: str
    """For whoever reviews the file. Gates recompute from the labels."""


class Retired(_Event):
    """The end of trust in a judge, until an attempt that knows of this line validates it."""

    event: Literal["retirement"] = "retirement"
    along_with: str | None = None
    """The evaluator that was retired by name, if it was another."""


Event: TypeAlias = Defined | Sampled | Labelled | LabelledMany | Attempted | Retired
