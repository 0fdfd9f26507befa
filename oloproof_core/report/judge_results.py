"""What is reported about a judge."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.leniency import Leniency
from oloproof_core.scores.run import Kind

Status = Literal[
    "validated",
    "deterministic",
    "unchecked",
    "labelled",
    "not_validated",
    "withdrawn",
    "below_policy_bar",
    "retired",
]


class Figure(Model):
    estimate: float | None
    lower: float
    upper: float
    text: str


class Confusion(Model):
    both_pass: int
    judge_only: int = Field(description="The judge passed what people failed.")
    people_only: int = Field(description="The judge failed what people passed.")
    both_fail: int


class Measurement(Model):
    """A judge against people's labels on a random sample."""

    labels: int = Field(description="One for each sampled case or cluster, blanks included.")
    blank: int = Field(description="Left blank or tied, and counted against the judge.")
    unlabelled: int = Field(default=0, description="Those of them that nobody has labelled.")
    changed: int = Field(default=0, description="Changed since the judge was measured on them.")
    look: int
    level: float = Field(description="Of the intervals, two-sided. Each look asks for more.")
    bar: float
    table: Confusion | None = None
    agreement: Figure | None = None
    bias: Figure | None = Field(default=None, description="The judge's pass rate less people's.")
    chance: float | None = Field(default=None, description="The exact test's one-sided p.")
    concordance: Figure | None = None
    pairs: int | None = None
    leniency: Leniency
    shortfalls: list[str] = Field(description="Why it does not validate; empty if it does.")
    summary: str
    advice: str | None = Field(default=None, description="Whether more labels could help.")
    labels_needed: int | None = Field(default=None, description="The sample to ask for next.")

    @property
    def passes(self) -> bool:
        return not self.shortfalls


class CheckedRun(Model):
    id: str
    name: str


def checked_runs(samples: Sequence[Sampled]) -> list[CheckedRun]:
    names = {sample.run: sample.run_name for sample in samples}
    return [CheckedRun(id=run, name=name) for run, name in names.items()]


class JudgeStanding(Model):
    evaluator: str
    criterion: str
    kind: Kind
    judges: list[str]
    status: Status
    summary: str
    labels: int = Field(description="All of its labelled answers, in a sample or not.")
    checked_on: list[CheckedRun]
    by: str | None
    at: datetime | None
    measurement: Measurement | None
    commands: list[str] = Field(description="What to run next.")

    @property
    def trusted(self) -> bool:
        return self.status in ("validated", "deterministic")


class Validation(Model):
    """One attempt to validate."""

    evaluator: str
    criterion: str
    judges: list[str]
    validated: bool
    still_trusted: bool = Field(
        description="It failed on an unfinished sample, so an earlier validation stands."
    )
    checked_on: list[CheckedRun]
    measurement: Measurement | None = Field(description="None where there is no sample yet.")
    commands: list[str]
    also: "Validation | None" = Field(
        default=None, description="The score that these labels serve."
    )


class LabelsImported(Model):
    added: int
    unchanged: int
    blank: int = Field(description="Sampled cases still without a label.")
    outside_sample: int = Field(description="Kept, but not part of a sample, so not validating.")
    evaluators: list[str]
    notes: list[str]
    commands: list[str] = Field(description="What to run next.")
