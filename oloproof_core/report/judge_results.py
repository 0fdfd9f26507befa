"""What is reported about a judge."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.interface import Step
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.standing import TRUSTED, Status
from oloproof_core.scores.run import Kind


class Figure(Model):
    """An estimate with its interval, and both as text."""

    estimate: float | None
    lower: float
    upper: float
    text: str


class Confusion(Model):
    """Cases by the judge's verdict and people's. `pass` is true, whichever way is better."""

    both_pass: int
    judge_only: int = Field(description="The judge passed what people failed.")
    people_only: int = Field(description="The judge failed what people passed.")
    both_fail: int


class Measurement(Model):
    """A judge against people's labels on a random sample."""

    labels: int = Field(description="One for each sampled case or cluster, blanks included.")
    blank: int = Field(description="Left blank, and counted against the judge.")
    unlabelled: int = Field(default=0, description="The same as `blank`.")
    tied: int = Field(default=0, description="Labellers tied, so the earliest label stood.")
    changed: int = Field(default=0, description="Changed since the judge was measured on them.")
    look: int
    level: float = Field(description="Of the intervals, two-sided. Each look asks for more.")
    bar: float
    table: Confusion | None = None
    agreement: Figure | None = None
    preferences: dict[str, dict[str, int]] | None = Field(
        default=None, description="Cases by the judge's preference, and then by people's."
    )
    kappa: float | None = Field(default=None, description="Cohen's: 0 is chance and 1 is perfect.")
    bias: Figure | None = Field(default=None, description="The judge's mean less people's.")
    established_bias: str | None = Field(
        default=None, description="What the judge does, if its bias's interval leaves out zero."
    )
    attested_by: list[str] = Field(
        default_factory=list, description="On whose word labels are a random sample."
    )
    caveats: list[str] = Field(default_factory=list, description="To show beside the figures.")
    chance: float | None = Field(default=None, description="The exact test's one-sided p.")
    failures: int | None = Field(default=None, description="Bad outcomes that people found.")
    failures_caught: int | None = Field(default=None, description="Those that the judge found too.")
    sharpness: Figure | None = Field(
        default=None, description="The share of a true change that its verdicts show."
    )
    concordance: Figure | None = None
    pairs: int | None = None
    leniency: Leniency
    shortfalls: list[str] = Field(description="Why it does not validate; empty if it does.")
    summary: str
    advice: str | None = Field(default=None, description="Whether more labels could help.")
    labels_needed: int | None = Field(default=None, description="The sample to ask for next.")

    @property
    def passes(self) -> bool:
        """Whether it meets every bar."""
        return not self.shortfalls


class PeoplesFigure(Figure):
    """What people would make of a run, or of the change, going by the labelled sample."""

    of: Literal["baseline", "candidate", "run", "change"]
    labels: int
    blank: int = Field(description="Sampled cases without a label, taken at their worst.")
    method: Literal["melded", "labels_alone"] = Field(
        description="`melded` uses the judge's verdicts on the other cases too. It decides nothing."
    )
    judge: str = Field(description="The judge's own figure, as text.")


class CheckedRun(Model):
    """A run whose labels a judge was measured on."""

    id: str
    name: str


class JudgeStanding(Model):
    """Where a judge stands."""

    evaluator: str
    criterion: str
    kind: Kind
    judges: list[str]
    status: Status
    summary: str
    labels: int = Field(description="All of its labelled answers, in a sample or not.")
    unlabelled: int = Field(default=0, description="Sampled answers that are still blank.")
    checked_on: list[CheckedRun]
    by: str | None
    at: datetime | None
    measurement: Measurement | None
    steps: list[Step] = Field(default_factory=list, description="What to do next.")
    commands: list[str] = Field(description="The steps as shell commands.")

    @property
    def trusted(self) -> bool:
        """Whether rules may decide on its values."""
        return self.status in TRUSTED
